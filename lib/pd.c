#include "lib/pd.h"

void pd_report(pd_report_t kind, uint64_t first, uint64_t second)
{
    microkit_mr_set(0, first);
    microkit_mr_set(1, second);
    microkit_ppcall(PD_SUPERVISOR_CHANNEL, microkit_msginfo_new(kind, 2));
}

void pd_exit(uint8_t status)
{
    pd_report(PD_REPORT_EXIT, status, 0);
    __builtin_trap(); /* The supervisor stops us before it would answer. */
}

void pd_panic(const char *reason)
{
    unsigned words = 0;
    while (*reason != '\0' && words < PD_REPORT_WORDS_MAX) {
        uint64_t packed = 0;
        for (unsigned shift = 0; shift < 64 && *reason != '\0'; shift += 8) {
            packed |= (uint64_t)(uint8_t)*reason++ << shift;
        }
        microkit_mr_set(words++, packed);
    }
    microkit_ppcall(PD_SUPERVISOR_CHANNEL, microkit_msginfo_new(PD_REPORT_PANIC, words));
    __builtin_trap();
}
