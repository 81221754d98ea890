#include "lib/pd.h"

#include "lib/step.h"

void pd_recover(void)
{
    if (step_page->marked_count != 0) {
        step_carry_out(step_page->marked_count);
    }
    /* Any peer may have been owed a signal. Microkit skips the channels that we do not have. */
    for (microkit_channel channel = 0; channel < PD_CHANNELS_MAX; channel++) {
        microkit_notify(channel);
    }
}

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

static void report_text(pd_report_t kind, const char *text)
{
    unsigned words = 0;
    while (*text != '\0' && words < PD_REPORT_WORDS_MAX) {
        uint64_t packed = 0;
        for (unsigned shift = 0; shift < 64 && *text != '\0'; shift += 8) {
            packed |= (uint64_t)(uint8_t)*text++ << shift;
        }
        microkit_mr_set(words++, packed);
    }
    microkit_ppcall(PD_SUPERVISOR_CHANNEL, microkit_msginfo_new(kind, words));
}

void pd_notice(const char *text)
{
    report_text(PD_REPORT_NOTICE, text);
}

void pd_panic(const char *reason)
{
    report_text(PD_REPORT_PANIC, reason);
    __builtin_trap();
}
