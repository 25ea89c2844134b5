/* Each function ends in a defect, which shows that it was read to its end. */
#include <stddef.h>

struct node { struct node *next; int key; };

int bad_old_style_definition(n, fallback)
    struct node *n;
    int fallback;
{
    return n ? fallback : n->key; // proved: null-dereference
}

API_EXPORT int WINAPI bad_macros_in_the_head(struct node *n) {
    return n ? 0 : n->key; // proved: null-dereference
}

int (*bad_returns_a_function_pointer(struct node *n))(void) {
    return n ? NULL : handlers[n->key]; // proved: null-dereference
}

#ifdef WIDE
long bad_head_differs_between_builds(struct node *n)
#else
int bad_head_differs_between_builds(struct node *n)
#endif
{
    return n ? 0 : n->key; // proved: null-dereference
}

int bad_braces_in_literals_and_comments(struct node *n) {
    puts("}"); /* } */
    putchar('}');
    return n ? 0 : n->key; // proved: null-dereference
}

int bad_gnu_extensions(struct node *n, int code) {
    int doubled = ({ int copy = code; copy * 2; });
    switch (doubled ?: 1) {
    case 1 ... 5:
        return 1;
    }
    return n ? 0 : n->key; // proved: null-dereference
}

int bad_unseen_macros(struct node *n, unsigned long size) {
    char FAR *text = "size " FORMAT_SIZE "\n";
    LOCK_EVERYTHING
    printf(text, size, CAST(struct node *, size));
    return n ? 0 : n->key; // proved: null-dereference
}

int bad_other_platform(struct node *n) {
#if defined(__linux__)
    return 0;
#elif defined(_WIN32)
    return n ? 0 : n->key; // proved: null-dereference
#else
#error unsupported
#endif
}

#if 0
int ok_never_compiled(struct node *n) { return n ? 0 : n->key; } } }
#endif

#define FOR_EACH(item, list) for (item = (list); item; item = item->next)
#define FIELD(owner, name) owner->k##name

int bad_after_a_loop_macro_with_pasting(struct node *list) {
    struct node *each, *none = NULL;
    int sum = 0;
    FOR_EACH(each, list)
        sum += FIELD(each, ey);
    return sum + none->key; // proved: null-dereference
}
