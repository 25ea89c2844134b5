/* What the flow proposes for the two leak rules, before any model. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; char *name; int key; };
struct list { struct node *head; int size; };
int next(void);
int unseen_check(char *text);
void unseen_list_add(struct list *list, char *text);
struct node *registry;

int bad_early_return(int size) {
    char *buffer = malloc(size);
    if (!buffer)
        return -1;
    if (size > 64)
        return -1; // proved: memory-leak
    free(buffer);
    return 0;
}

int bad_never_freed(const char *text) {
    char *copy = strdup(text);
    return copy ? strlen(copy) : 0; // site: memory-leak
}

int ok_goto_cleanup(const char *text) {
    int status = -1;
    char *first = strdup(text), *second = NULL;
    if (!first)
        goto out;
    second = strdup(text);
    if (!second)
        goto out;
    status = 0;
out:
    free(second);
    free(first);
    return status;
}

int bad_goto_skips_one_release(const char *text) {
    char *copy = strdup(text);
    if (next())
        goto out;
    free(copy);
out:
    return 0; // site: memory-leak
}

void bad_continue_loses_it(int count) {
    while (count--) {
        char *line = malloc(80);
        if (next())
            continue; // site: memory-leak
        free(line);
    }
}

void bad_overwritten(const char *text) {
    char *copy = strdup(text);
    if (!copy)
        return;
    copy = strdup(text); // site: memory-leak
    free(copy);
}

char *bad_failed_realloc_loses_the_block(int size) {
    char *block = malloc(8);
    if (!block)
        return NULL;
    block = realloc(block, size); // site: memory-leak
    return block;
}

char *ok_realloc_through_a_second_pointer(int size) {
    char *block = malloc(8), *larger = realloc(block, size);
    if (!larger) {
        free(block);
        return NULL;
    }
    return larger;
}

struct node *bad_owner_is_freed_without_its_member(const char *name) {
    struct node *n = calloc(1, sizeof *n);
    if (!n)
        return NULL;
    n->name = strdup(name);
    if (next()) {
        free(n); // site: memory-leak
        return NULL;
    }
    return n;
}

int ok_stored_through_an_argument(char **out, const char *text) {
    char *copy = strdup(text);
    *out = copy;
    return 0;
}

void ok_stored_in_a_global(void) { registry = calloc(1, sizeof *registry); }

struct node *ok_list_is_built_in_a_loop(int count) {
    struct node *head = NULL;
    while (count--) {
        struct node *n = calloc(1, sizeof *n);
        if (!n)
            abort();
        n->next = head;
        head = n;
    }
    return head;
}

void ok_flag_says_who_owns_it(char *text) {
    int is_copy = 0;
    if (next()) {
        text = strdup(text);
        is_copy = 1;
    }
    if (is_copy)
        free(text);
}

void ok_small_buffer_lies_on_the_stack(int size) {
    char small[64], *buffer = size > 64 ? malloc(size) : small;
    if (buffer != small)
        free(buffer);
}

void ok_unknown_function_may_keep_it(struct list *list, const char *text) {
    char *first = strdup(text), *second = strdup(text);
    unseen_list_add(list, first);
    unseen_check(second);
}

int bad_later_release_shows_that_it_was_only_lent(const char *text) {
    char *copy = strdup(text);
    if (unseen_check(copy) < 0)
        return -1; // site: memory-leak
    free(copy);
    return 0;
}

int bad_unseen_library_is_paired_by_its_release(void) {
    struct cipher *cipher = cipher_new();
    if (!cipher)
        return -1;
    if (next())
        return -1; // site: memory-leak
    cipher_free(cipher);
    return 0;
}

static int list_push(struct list *list, struct node *n) {
    if (list->size > 9)
        return -1;
    n->next = list->head;
    list->head = n;
    return 0;
}

int bad_callee_keeps_it_only_on_success(struct list *list) {
    struct node *n = calloc(1, sizeof *n);
    if (!n)
        return -1;
    if (list_push(list, n) < 0)
        return -1; // site: memory-leak
    return 0;
}

int ok_freed_when_the_callee_refuses_it(struct list *list) {
    struct node *n = calloc(1, sizeof *n);
    if (!n)
        return -1;
    if (list_push(list, n) == 0)
        return 0;
    free(n);
    return -1;
}

static int load_name(char **out) {
    char *name = strdup("name");
    if (!name)
        return -1;
    *out = name;
    return 0;
}

int bad_comes_through_an_argument(void) {
    char *name;
    if (load_name(&name) != 0)
        return -1;
    return strlen(name); // site: memory-leak
}

static struct node *cached_node(void) {
    if (!registry)
        registry = calloc(1, sizeof *registry);
    return registry;
}

int ok_callee_keeps_what_it_returns(void) {
    struct node *n = cached_node();
    return n != NULL;
}

int bad_stream_stays_open(const char *path) {
    FILE *in = fopen(path, "r");
    if (!in)
        return -1;
    if (fgetc(in) == EOF)
        return -1; // proved: resource-leak
    return fclose(in);
}

FILE *bad_descriptor_outlives_a_failed_fdopen(const char *path) {
    FILE *in;
    int fd = open(path, O_RDONLY);
    if (fd == -1)
        return NULL;
    in = fdopen(fd, "r");
    if (!in)
        return NULL; // site: resource-leak
    return in;
}

int ok_descriptor_is_returned(const char *path) {
    int fd = open(path, O_RDONLY);
    return fd < 0 ? -1 : fd;
}

void ok_only_valid_descriptors_are_closed(const char *path) {
    int fd = open(path, O_RDONLY);
    if (fd > 0)
        close(fd);
}

int ok_choice_between_it_and_a_default(const char *text) {
    char *copy = strdup(text);
    int order = -strcmp(copy ? copy : "", text);
    free(copy);
    order = -order;
    return order ? 1 : 0;
}

int ok_status_of_a_call_that_is_named_like_an_allocator(struct list *list) {
    int r = cluster_create(&list->head);
    if (r < 0)
        cluster_destroy(list->head);
    return 0;
}

static struct node *append_node(struct node *last) {
    struct node *n = calloc(1, sizeof *n);
    last->next = n;
    return n;
}

int ok_callee_links_what_it_returns(struct node *last) {
    struct node *n = append_node(last);
    return n != NULL;
}

int ok_look_up_is_no_allocation(struct list *list) {
    struct node *n = unseen_lookup(list);
    if (next())
        return -1;
    unseen_free(n);
    return 0;
}

struct pool { void *(*malloc)(struct pool *pool, int size); };

int ok_pool_owns_what_it_gives(struct pool *pool) {
    char *text = pool->malloc(pool, 8);
    return text != NULL;
}

void ok_result_takes_the_place_of_the_argument(void) {
    char *text = strdup("a");
    text = unseen_extended(text, "b");
    free(text);
}

int ok_cleared_after_it_was_handed_over(struct list *list) {
    char *key = strdup("k");
    if (unseen_set_key(list, key) < 0)
        goto out;
    key = NULL;
out:
    free(key);
    return 0;
}

#define CHECKED_ALLOC(size) ({ void *block = malloc(size); if (!block) abort(); block; })

void ok_macro_has_a_variable_of_its_own(void) {
    char *text = CHECKED_ALLOC(8);
    free(text);
    text = CHECKED_ALLOC(9);
    free(text);
}

static void stop_on_error(char *error) {
    if (error)
        abort();
}

void ok_callee_returns_only_for_null(const char *text) { stop_on_error(next() ? strdup(text) : NULL); }

void ok_member_grows_in_place(struct node *n, int count) {
    while (count--)
        n->name = realloc(n->name, count);
}

int ok_test_inside_an_unseen_hint(int size) {
    char *buffer = malloc(size);
    if (SELDOM(buffer == NULL, 0))
        return -1;
    free(buffer);
    return 0;
}

void *ok_descriptor_is_returned_through_an_unseen_macro(const char *path) {
    int fd = open(path, O_RDONLY);
    return INT_TO_POINTER(fd);
}

void bad_line_buffer_is_never_freed(FILE *in) {
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, in) > 0)
        puts(line);
} // site: memory-leak

struct job { pthread_t thread; struct job *next; };

int ok_second_mention_hands_it_over(void) {
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return -1;
    pthread_create(&job->thread, NULL, work, job);
    return 0;
}

#define PREPEND(head, item) do { struct node **at = &(head); (item)->key = 0; *at = (item); } while (0)

void ok_macro_links_it_through_a_pointer_of_its_own(struct list *list) {
    struct node *n = calloc(1, sizeof *n), *same;
    if (!n)
        return;
    PREPEND(list->head, n);
    same = n;
    same->key = 1;
}

void ok_function_is_only_named_like_an_assertion(struct list *list) {
    char *text = strdup("a");
    list_add_assert(list, text);
}

uintptr_t ok_pointer_is_tagged(void) {
    char *cell = malloc(8);
    uintptr_t word = (uintptr_t)cell | 1;
    return word;
}

int ok_lock_is_held_until_the_process_ends(const char *path) {
    int fd = open(path, O_RDWR);
    if (fd < 0)
        return -1;
    return flock(fd, LOCK_EX);
}
