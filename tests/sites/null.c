/* What the flow proposes for null-dereference, before any model. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; int key; char *name; };
struct table { struct node *root; int count; };
int ready(void);
void note(const char *text);
void refill(struct table *table);
void locate(struct node **out);
_Noreturn void halt(void);
struct node *current;

int bad_warning_without_a_return(struct node *n) {
    if (!n)
        note("no node");
    return n->key; // site: null-dereference
}

int bad_and_where_or_was_meant(struct node *n) {
    if (!n && n->key) // proved: null-dereference
        return 1;
    return 0;
}

int bad_assigned_null_then_used(void) {
    struct node *n = NULL;
    return n->key; // proved: null-dereference
}

int bad_member_is_tested_then_used(struct table *table) {
    if (table->root == NULL)
        note("empty");
    return table->root->key; // site: null-dereference
}

int ok_member_is_refilled_by_a_callee(struct table *table) {
    if (table->root == NULL)
        refill(table);
    return table->root->key;
}

int ok_global_is_set_by_a_callee(void) {
    if (!current)
        ready();
    return current->key;
}

size_t bad_library_function_dereferences(const char *text) {
    if (text == NULL)
        note("no text");
    return strlen(text); // site: null-dereference
}

int bad_file_may_not_open(const char *path) {
    FILE *file = fopen(path, "r");
    return fclose(file); // site: null-dereference
}

int ok_file_is_checked(const char *path) {
    FILE *file;
    if ((file = fopen(path, "r")) == NULL)
        return -1;
    return fclose(file);
}

int bad_one_case_leaves_it_null(struct node *n, int mode) {
    struct node *chosen = NULL;
    switch (mode) {
    case 1:
        chosen = n;
        break;
    default:
        break;
    }
    return chosen->key; // site: null-dereference
}

int ok_flag_is_set_with_the_pointer(struct node *list, int key) {
    struct node *found = NULL;
    int has_one = 0;
    for (; list; list = list->next)
        if (list->key == key) {
            found = list;
            has_one = 1;
        }
    return has_one ? found->key : 0;
}

int ok_status_is_set_with_the_null(struct node *n) {
    int status = 0;
    if (!n)
        status = -1;
    if (status < 0)
        return status;
    return n->key;
}

int ok_test_is_kept_in_a_variable(struct node *n) {
    int present = n != NULL;
    if (!n)
        note("none");
    return present ? n->key : 0;
}

int ok_count_says_that_one_was_found(struct node *list) {
    struct node *last = NULL;
    int count = 0;
    for (; list; list = list->next) {
        last = list;
        count++;
    }
    return count > 0 ? last->key : 0;
}

int ok_fixed_loop_runs(struct node **nodes) {
    struct node *last = NULL;
    for (int i = 0; i < 4; i++)
        last = nodes[i];
    return last->key;
}

int ok_filled_through_its_address(void) {
    struct node *n = NULL;
    locate(&n);
    return n->key;
}

int ok_declared_never_to_return(struct node *n) {
    if (!n)
        halt();
    return n->key;
}

static void complain(const char *why) { fputs(why, stderr); exit(1); }
static void complain_twice(const char *why) { note(why); complain(why); }

int ok_helper_ends_through_another(struct node *n) {
    if (!n)
        complain_twice("no node");
    return n->key;
}

#define CHECKED(condition) do { if (!(condition)) return -1; } while (0)

int ok_macro_returns(struct node *n) {
    if (!n)
        note("none");
    CHECKED(n);
    return n->key;
}

#ifdef DEBUG
#define DEBUGASSERT(condition) assert(condition)
#else
#define DEBUGASSERT(condition) do { } while (0)
#endif

int ok_asserted_in_one_build(struct node *list) {
    while (list && list->key)
        list = list->next;
    DEBUGASSERT(list);
    return list->key;
}

int ok_unseen_assertions_hold(struct node *a, struct node *b, struct node *c) {
    if (!a || !b || !c)
        note("missing");
    ASSERT_NE(a, NULL);
    BUG_ON(!b);
    g_return_val_if_fail(c != NULL, 0);
    return a->key + b->key + c->key;
}

int ok_assume_builtin(struct node *n) {
    if (!n)
        note("none");
    __builtin_assume(n != NULL);
    return n->key;
}

int ok_unreachable_builtin(struct node *n) {
    if (!n)
        __builtin_unreachable();
    return n->key;
}

int ok_fatal_message(struct node *n) {
    if (!n)
        message(LEVEL_FATAL, "no node");
    return n->key;
}

int bad_test_inside_a_hint(struct node *n) {
    if (unlikely(!n))
        note("none");
    return n->key; // site: null-dereference
}

int *ok_address_of_a_member_is_only_kept(struct node *n) {
    int *key;
    if (!n)
        note("none");
    key = &n->key;
    return key;
}

int bad_call_through_a_null_pointer(int (*handler)(void)) {
    if (!handler)
        note("no handler");
    return handler(); // site: null-dereference
}

int ok_unseen_macro_is_named_for_its_return(struct node *n) {
    if (!n)
        return_logged(0);
    return n->key;
}

static int is_true(int condition) { return condition; }
#define NET_CHECK(condition, action) do { if (!is_true(condition)) { action; } } while (0)

int ok_check_passes_through_a_function(struct node *a, struct node *b) {
    NET_CHECK(a && b, return -1);
    return a->key + b->key;
}

int ok_unsigned_index_is_not_below_zero(struct node *n, unsigned index) {
    unsigned size = 0;
    if (n)
        size = n->key;
    return index < size ? n->key : 0;
}

int ok_truth_value_is_stored_and_tested(struct table *table, struct node *n) {
    if (!n)
        note("none");
    if ((table->count = !!n))
        return n->key;
    return 0;
}
