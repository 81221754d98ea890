/* Gathers a seed with a counter that is irregular for so many readings, and then steps evenly. */
#include <arch.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/pd.h"
#include "runtime/random.h"

static long irregular_readings;

uint64_t arch_counter(void)
{
    static uint64_t ticks;
    return ticks += irregular_readings-- > 0 ? 1 + lrand48() % 1000 : 100;
}

void pd_notice(const char *text)
{
    puts(text);
}

int main(int count, char **arguments)
{
    if (count != 3) {
        return 2;
    }
    irregular_readings = strtol(arguments[1], NULL, 10);
    srand48(strtol(arguments[2], NULL, 10));
    uint8_t seed[RANDOM_SEED_BYTES];
    if (random_gather_jitter(seed) != 0) {
        return 1;
    }
    for (size_t index = 0; index < sizeof(seed); index++) {
        printf("%02x", seed[index]);
    }
    return 0;
}
