/* What the flow proposes for use-after-free and double-free, before any model. */
#include <stdlib.h>
#include <unistd.h>

struct node { struct node *next; char *name; int references; };
int next(void);
void forget_address(void *key);
void refresh(struct node *n);

int bad_read_after_free(struct node *n) {
    free(n);
    return n->references; // proved: use-after-free
}

void bad_freed_twice(char *text) {
    free(text);
    free(text); // proved: double-free
}

int bad_read_through_a_copy(struct node *n) {
    struct node *same = n;
    free(n);
    return same->references; // site: use-after-free
}

char *bad_returned_after_free(char *text) {
    if (next())
        free(text);
    return text; // site: use-after-free
}

void ok_cleared_in_between(char *text) {
    if (next()) {
        free(text);
        text = NULL;
    }
    free(text);
}

void ok_conditions_exclude_each_other(char *text, int early) {
    if (early)
        free(text);
    next();
    if (!early)
        free(text);
}

void ok_address_is_only_a_key(struct node *n) {
    free(n);
    forget_address(n);
}

void ok_list_is_freed_behind_the_cursor(struct node *n) {
    while (n) {
        struct node *done = n;
        n = n->next;
        free(done);
    }
}

void ok_each_element_once(char **texts, int count) {
    for (int i = 0; i < count; i++)
        free(texts[i]);
}

void bad_member_is_freed_twice(struct node *n) {
    free(n->name);
    if (next())
        free(n->name); // site: double-free
}

int ok_callee_replaces_the_member(struct node *n) {
    free(n->name);
    refresh(n);
    return n->name[0];
}

static void finish(struct node *n) {
    if (!n)
        return;
    free(n->name);
    free(n);
}

int bad_callee_frees_it(struct node *n) {
    finish(n);
    return n->references; // site: use-after-free
}

static void node_release(struct node *n) {
    if (--n->references == 0)
        free(n);
}

int ok_callee_only_drops_a_reference(struct node *n) {
    node_release(n);
    return n->references;
}

static int check_or_free(struct node *n) {
    if (n->references < 0) {
        free(n);
        return -1;
    }
    return 0;
}

int ok_used_only_when_the_callee_spared_it(struct node *n) { return check_or_free(n) == 0 ? n->references : 0; }

void bad_callee_has_freed_it_on_failure(struct node *n) {
    if (check_or_free(n) < 0)
        free(n); // site: double-free
}

void bad_descriptor_is_closed_twice(int fd) {
    if (next())
        close(fd);
    close(fd); // proved: double-free
}

static void remove_next(struct node *owner, struct node *n) {
    owner->next = n->next;
    free(n);
}

void ok_callee_unlinks_what_it_frees(struct node *owner) {
    while (owner->next)
        remove_next(owner, owner->next);
}

void ok_each_release_shortens_the_list(struct node *owner) {
    while (owner->next)
        finish(owner->next);
}

void ok_unseen_function_frees_only_the_contents(struct node *n) {
    vendor_node_free(n);
    free(n);
}

void ok_only_logged_afterwards(int fd, char *text) {
    close(fd);
    free(text);
    printf("closed %d, freed %p", fd, text);
}

void bad_text_is_printed_afterwards(char *text) {
    free(text);
    printf("freed %s", text); // proved: use-after-free
}

void bad_stream_is_closed_twice(void *stream) {
    fclose(stream);
    fclose(stream); // proved: double-free
}

void ok_descriptor_is_opened_again(int target, int source) {
    close(target);
    if (fcntl(target, F_GETFD) == -1)
        dup2(source, target);
    write(target, "x", 1);
}
