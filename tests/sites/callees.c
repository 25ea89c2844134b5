/* Null and uninitialised values that rest on what a callee or a struct's definition says. */
#include <stdlib.h>

struct node { struct node *next; int key; };
struct point { int x, y; };
struct queue { struct node *head, *tail; int size, limit; };
int next(void);
void note(const char *text);

static struct node *find(struct node *n, int key) {
    for (; n; n = n->next)
        if (n->key == key)
            return n;
    return NULL;
}

static struct node *find_zero(struct node *list) { return find(list, 0); }
static int key_of(struct node *n) { return n->key; }
static int is_empty(struct node *n) { return n == NULL; }

static struct node *must_find(struct node *list, int key) {
    struct node *n = find(list, key);
    if (!n)
        abort();
    return n;
}

int bad_result_may_be_null(struct node *list) {
    struct node *n = find_zero(list);
    return n->key; // site: null-dereference
}

int bad_result_is_used_at_once(struct node *list) {
    return find(list, 1)->key; // site: null-dereference
}

int ok_wrapper_never_returns_null(struct node *list) { return must_find(list, 1)->key; }

int bad_callee_dereferences_it(struct node *n) {
    if (!n)
        note("none");
    return key_of(n); // site: null-dereference
}

int ok_callee_tells_that_it_is_null(struct node *n) {
    if (!n)
        note("none");
    return is_empty(n) ? 0 : n->key;
}

int bad_null_travels_through_a_copy(struct node *n) {
    struct node *same;
    if (!n)
        note("none");
    same = n;
    return same->key; // site: null-dereference
}

int bad_tested_only_after_its_use(struct node *n) {
    int key = n->key; // site: null-dereference
    if (!n)
        return -1;
    return key;
}

int ok_allocation_is_unchecked_by_habit(void) {
    struct point *point = calloc(1, sizeof *point);
    int x = point->x;
    free(point);
    return x;
}

int bad_struct_is_partly_filled(void) {
    struct point point;
    point.x = next();
    return point.x + point.y; // site: uninitialized-value
}

int ok_struct_is_filled_as_a_whole(struct point *from) {
    struct point point;
    point = *from;
    return point.y;
}

static int parse(const char *text, int *out) {
    if (!*text)
        return -1;
    *out = *text - '0';
    return 0;
}

int bad_failure_leaves_it_unset(const char *text) {
    int digit;
    if (parse(text, &digit) < 0)
        note("no digit");
    return digit; // site: uninitialized-value
}

int ok_read_only_on_success(const char *text) {
    int digit, status = parse(text, &digit);
    return status ? status : digit;
}

static void count_one(int *counter) { *counter += 1; }

int bad_callee_reads_it_first(void) {
    int counter;
    count_one(&counter); // site: uninitialized-value
    return counter;
}

static int complain(const char *why) { note(why); return -1; }

int ok_callee_always_gives_a_failure(int mode) {
    int speed, status = 0;
    if (mode)
        speed = next();
    else
        status = complain("no mode");
    return status < 0 ? status : speed;
}

struct queue *bad_constructor_omits_a_member(int limit) {
    struct queue *queue = malloc(sizeof(*queue)); // site: uninitialized-value
    if (!queue)
        return NULL;
    queue->head = queue->tail = NULL;
    queue->limit = limit;
    return queue;
}

int ok_is_full(struct queue *queue) { return queue->size >= queue->limit; }

static struct node *node_at(struct node *nodes, int index) { return index < 8 ? &nodes[index] : NULL; }

int ok_null_only_for_a_bad_index(struct node *nodes) { return node_at(nodes, 2)->key; }

int ok_same_call_was_just_tested(struct node *list) { return find(list, 3) ? find(list, 3)->key : 0; }

int ok_later_test_is_for_another_value(struct node *n) {
    int key = n->key;
    if (key)
        n = NULL;
    return n ? key : 0;
}

static int size_of(struct queue *queue, int *out) {
    if (!queue)
        return -1;
    *out = queue->size;
    return 0;
}

int ok_unset_only_for_a_bad_argument(struct queue *queue) {
    int size;
    size_of(queue, &size);
    return size;
}

static void report(int level, const char *text) {
    note(text);
    if (level > 2)
        exit(1);
}

int ok_report_ends_at_this_level(struct node *n) {
    if (!n)
        report(3, "none");
    return n->key;
}

int bad_report_returns_at_this_level(struct node *n) {
    if (!n)
        report(1, "none");
    return n->key; // site: null-dereference
}

static struct node *last_with(struct node *n, int key) {
    if (!n)
        return NULL;
    return n->key == key ? n : last_with(n->next, key);
}

int bad_recursive_search_may_fail(struct node *list) { return last_with(list, 4)->key; } // site: null-dereference

int bad_copy_was_made_before_the_test(struct node *n) {
    struct node *same = n;
    if (!n)
        note("none");
    return same->key; // site: null-dereference
}

static void clear_slot(int *slot) {
    *slot = 0;
}

static int *cleared_slot(const char *name) {
    int *slot = (int *)getenv(name);
    clear_slot(slot); // site: null-dereference
    return slot;
}

int ok_callee_has_used_what_it_returns(void) {
    return *cleared_slot("A");
}
