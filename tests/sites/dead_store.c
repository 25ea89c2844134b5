/* What the flow proposes for dead-store, before any model. */
#include <stdlib.h>
#include <unistd.h>

int next(void);
void use(int);
void watch(int *);

int bad_result_is_never_checked(void) {
    int status = next(); // site: dead-store
    status = next();
    return status;
}

void bad_parameter_is_updated_in_vain(int length) {
    use(length);
    length -= 4; // site: dead-store
}

int bad_overwritten_in_both_branches(int mode) {
    int code;
    code = next(); // site: dead-store
    if (mode)
        code = 1;
    else
        code = 2;
    return code;
}

void ok_read_in_the_next_round(int count) {
    int previous = 0;
    while (count--) {
        use(previous);
        previous = next();
    }
}

void ok_read_after_a_backward_goto(void) {
    int attempt = 0;
again:
    use(attempt);
    attempt = next();
    if (next())
        goto again;
}

void ok_address_was_handed_out(void) {
    int progress = 0;
    watch(&progress);
    progress = 1;
    next();
}

void ok_cast_to_void(void) {
    int status = next();
    (void)status;
}

void ok_unused_attribute(void) {
    int status __attribute__((unused)) = next();
}

void ok_cleanup_attribute(void) {
    __attribute__((cleanup(watch))) int descriptor = next();
}

#define TRACE(...)

void ok_read_by_a_macro_that_is_switched_off(void) {
    int status = next();
    TRACE("%d", status);
}

#define TAKE(cursor, out) do { (out) = *(cursor); (cursor) += 1; } while (0)

int ok_macro_cannot_know_its_last_use(const int *cursor) {
    int value;
    TAKE(cursor, value);
    return value;
}

void ok_descriptor_is_reset_after_close(int descriptor) {
    close(descriptor);
    descriptor = -1;
}

void ok_last_of_a_run(char *out) {
    *out++ = 'o';
    *out++ = 'k';
}

void ok_volatile(void) {
    volatile int sink;
    sink = next();
}

void ok_read_under_a_constant_condition(void) {
    int status = next();
    if (0)
        use(status);
}

int ok_whole_group_is_reset(void) {
    int first, last;
    first = last = 0;
    last = count();
    return first + last;
}

void ok_release_clears_the_pointer(struct set *set) {
    set = set_free(set);
}

int ok_included_text_reads_it(void) {
    int sample = next_sample();
#include "convert.inc"
    return 0;
}
