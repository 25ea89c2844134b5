/* A small program, whose failures end its process. */
#include <stdlib.h>

static int bad_but_not_proved(int size) {
    char *buffer = malloc(8);
    if (size > 8)
        return -1; // site: memory-leak
    free(buffer);
    return 0;
}

int main(int count, char **arguments) {
    char *kept_to_the_end = malloc(8);
    return kept_to_the_end && bad_but_not_proved(count);
}
