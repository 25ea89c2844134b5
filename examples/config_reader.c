/* Three planted defects. Try: defectbot check examples */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct setting { struct setting *next; const char *name; int value; };

int write_header(FILE *out);
int write_settings(FILE *out, const struct setting *settings);

int value_of(const struct setting *setting, const char *name) {
    while (setting && strcmp(setting->name, name) != 0)
        setting = setting->next;
    return setting->value;
}

int load(const char *path) {
    char *line;
    FILE *in = fopen(path, "r");
    if (!in)
        goto out;
    line = malloc(256);
    if (line && fgets(line, 256, in))
        puts(line);
    fclose(in);
out:
    free(line);
    return 0;
}

int save(FILE *out, const struct setting *settings) {
    int status;
    status = write_header(out);
    status = write_settings(out, settings);
    return status;
}
