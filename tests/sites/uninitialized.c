/* What the flow proposes for uninitialized-value, before any model. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

enum colour { RED, GREEN, BLUE, COLOUR_COUNT };
struct point { int x, y; };
int next(void);
void use(int);

int bad_never_written(void) {
    int total;
    return total; // proved: uninitialized-value
}

int bad_counter_is_never_started(int count) {
    int seen;
    while (count--)
        seen++; // proved: uninitialized-value
    return count;
}

int bad_member_of_an_unfilled_struct(void) {
    struct point origin;
    return origin.x; // proved: uninitialized-value
}

int bad_switch_lacks_a_case(enum colour colour) {
    int code;
    switch (colour) {
    case RED: code = 1; break;
    case GREEN: code = 2; break;
    }
    return code; // site: uninitialized-value
}

int ok_switch_has_every_enumerator(enum colour colour) {
    int code;
    switch (colour) {
    case RED: code = 1; break;
    case GREEN: code = 2; break;
    case BLUE: code = 3; break;
    }
    return code;
}

int ok_switch_covers_a_mask(int bits) {
    int code;
    switch (bits & 1) {
    case 0: code = 5; break;
    case 1: code = 7; break;
    }
    return code;
}

int ok_default_aborts(int mode) {
    int code;
    switch (mode) {
    case 1: code = 1; break;
    default: abort();
    }
    return code;
}

int ok_chain_covers_every_number(int order) {
    int sign;
    if (order < 0)
        sign = -1;
    else if (order == 0)
        sign = 0;
    else if (order > 0)
        sign = 1;
    return sign;
}

int bad_loop_may_not_run(int count) {
    int last;
    for (int i = 0; i < count; i++)
        last = next();
    return last; // site: uninitialized-value
}

int ok_loop_is_guarded(int count) {
    int last;
    if (count <= 0)
        return 0;
    for (int i = 0; i < count; i++)
        last = next();
    return last;
}

int ok_retries_are_left_at_first(void) {
    int status, retries = 3;
    while (retries-- > 0)
        if ((status = next()) == 0)
            break;
    return status;
}

int ok_first_round_sets_it(int count) {
    int best, sum = 0;
    for (int i = 0; i < count; i++) {
        if (i == 0)
            best = next();
        sum += best;
    }
    return sum;
}

void ok_same_flag_bit(int flags) {
    int started;
    if (flags & 4)
        started = next();
    use(0);
    if (flags & 4)
        use(started);
}

void bad_condition_changes_in_between(int verbose) {
    int started;
    if (verbose)
        started = next();
    verbose = next();
    if (verbose)
        use(started); // site: uninitialized-value
}

int bad_short_circuit_skips_the_assignment(int enabled) {
    int status;
    if (enabled && (status = next()) > 0)
        return 0;
    return status; // site: uninitialized-value
}

int bad_unset_in_one_build(void) {
    int port;
#ifdef SECURE
    port = 443;
#endif
    return port; // site: uninitialized-value
}

int ok_set_and_used_in_the_same_build(void) {
    int port;
#if defined(SECURE)
    port = 443;
#endif
    use(0);
#ifdef SECURE
    use(port);
#endif
    return 0;
}

int ok_unseen_macro_sets_it(void) {
    int value;
    READ_REGISTER(value);
    return value;
}

int ok_unseen_loop_macro_sets_it(struct point *points) {
    struct point *each;
    int sum = 0;
    list_for_each_entry(each, points, link) {
        sum += each->x;
    }
    return sum;
}

int ok_assembly_sets_it(void) {
    int low;
    __asm__ volatile("rdtsc" : "=a"(low));
    return low;
}

int ok_array_types_need_no_value(int count, ...) {
    va_list arguments;
    jmp_buf saved;
    va_start(arguments, count);
    count = va_arg(arguments, int);
    va_end(arguments);
    return setjmp(saved) + count;
}

int ok_static_starts_at_zero(void) {
    static int calls;
    return calls++;
}

int ok_only_its_size_and_type_are_taken(void) {
    int value;
    __typeof__(value) size = sizeof(value);
    return size;
}

int ok_computed_goto(int which) {
    static void *targets[] = { &&first, &&second };
    int code;
    goto *targets[which];
first:
    code = 1;
    return code;
second:
    code = 2;
    return code;
}

int bad_size_is_passed_in_as_well_as_out(int listener, void *address) {
    unsigned size;
    return accept(listener, address, &size); // proved: uninitialized-value
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]) + must_be_array(array))

int ok_loop_over_an_array_runs(void) {
    int sizes[2] = { 1, 2 }, first, second;
    for (unsigned i = 0; i < COUNT_OF(sizes); i++)
        first = sizes[i];
    for (unsigned i = 0; i < G_N_ELEMENTS(sizes); i++)
        second = sizes[i];
    return first + second;
}

int ok_curses_macro_sets_both(void *window) {
    int row, column;
    getyx(window, row, column);
    return row;
}

int ok_one_of_the_listed_builds(void) {
    int port;
#if defined(PLAIN)
    port = 80;
#elif defined(SECURE)
    port = 443;
#endif
    return port;
}

#define USE_PORT_IO

int ok_file_sets_the_switch_itself(void) {
    int base;
#ifdef USE_PORT_IO
    base = next();
#endif
    return base;
}

#if defined(HAVE_POLL) || defined(HAVE_SELECT)
int ok_compiled_only_with_one_of_them(void) {
    int ready;
#ifdef HAVE_POLL
    ready = 1;
#endif
#ifdef HAVE_SELECT
    ready = 2;
#endif
    return ready;
}
#endif

int ok_macro_names_a_member(struct point *point) {
    int x;
    x = point->LIB_PRIVATE(x);
    return x;
}

int ok_macro_whose_name_is_pasted_together(int *pixels) {
    int red;
    CONCAT(LOAD_PIXEL, DEPTH)(pixels, red);
    return red;
}

long ok_address_after_two_casts(void) {
    int slot;
    return (long)(word_t)&slot;
}

#undef EXPERIMENT

int bad_in_code_that_the_file_switches_off(void) {
#ifdef EXPERIMENT
    int count;
    use(count); // site: uninitialized-value
#endif
    return 0;
}

void bad_jump_skips_the_declaration(int early) {
    if (early)
        goto out;
    char *copy = malloc(8);
out:
    free(copy); // site: uninitialized-value
}

void ok_skipped_declaration_is_not_read(int early) {
    if (early)
        goto out;
    char *copy = malloc(8);
    free(copy);
out:
    finish();
}
