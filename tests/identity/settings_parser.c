/* Parses each file on its input, which comes after its length, and prints the result in a line. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/pd.h"
#include "runtime/settings.h"

void pd_notice(const char *text)
{
    puts(text);
}

int main(int count, char **arguments)
{
    (void)arguments;
    for (uint32_t bytes; fread(&bytes, sizeof(bytes), 1, stdin) == 1;) {
        /* Of just the promised sizes, so that ASan sees any overrun. */
        char *text = malloc(bytes), *entries = malloc(bytes + 1);
        settings_fault_t fault;
        size_t got = fread(text, 1, bytes, stdin);
        ssize_t written = settings_parse(text, got, count > 1, entries, &fault);
        for (ssize_t index = 0; index < written; index++) {
            printf("%02x", (uint8_t)entries[index]);
        }
        if (written < 0) {
            settings_report("file", fault);
        } else {
            putchar('\n');
        }
        free(text);
        free(entries);
    }
    return 0;
}
