/*
 * The parent of every other PD. It tells the host tool of their faults and passes their reports on.
 *
 * A report is one line: the PD's name, a kind, and words in hexadecimal. The kernel says who
 * called, and what the caller wrote is only ever printed as numbers, so none can speak for another.
 *
 * Maps:   the control channel's register.
 * Trusts: no child. It never waits for one, and calls nobody.
 */
#include <arch.h>

#include "lib/pd.h"
#include "services/supervisor/config.h"

static const supervisor_config_t *const config = PD_CONFIG;

static const char *const report_names[PD_REPORT_KINDS] = {
    [PD_REPORT_READY] = "ready",           [PD_REPORT_EXIT] = "exit",
    [PD_REPORT_PANIC] = "panic",           [PD_REPORT_ADDRESS] = "address",
    [PD_REPORT_NO_ADDRESS] = "no-address", [PD_REPORT_LISTEN] = "listen",
    [PD_REPORT_NOTICE] = "notice",
};

static void put(char character)
{
    mmio_write32(config->control_register, (uint8_t)character);
}

static void put_text(const char *text)
{
    while (*text != '\0') {
        put(*text++);
    }
}

static void put_word(uint64_t word)
{
    put(' ');
    for (int shift = (63 - __builtin_clzll(word | 1)) & ~3; shift >= 0; shift -= 4) {
        put("0123456789abcdef"[(word >> shift) & 0xf]);
    }
}

/* The words are the first `count` of the message that was just received. */
static void report(microkit_child child, const char *kind, unsigned count)
{
    put_text(config->child_names[child]);
    put(' ');
    put_text(kind);
    for (unsigned index = 0; index < count; index++) {
        put_word(microkit_mr_get(index));
    }
    put('\n');
    /* Completes posted writes, so that the host has the report before whatever the child does. */
    (void)mmio_read32(config->control_register);
}

microkit_msginfo protected(microkit_channel child, microkit_msginfo request)
{
    uint64_t kind = microkit_msginfo_get_label(request);
    uint64_t count = microkit_msginfo_get_count(request);
    if (kind >= PD_REPORT_KINDS || count > PD_REPORT_WORDS_MAX) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    report(child, report_names[kind], count);
    if (kind == PD_REPORT_EXIT || kind == PD_REPORT_PANIC) {
        microkit_pd_stop(child);
    }
    return microkit_msginfo_new(0, 0);
}

seL4_Bool fault(microkit_child child, microkit_msginfo message, microkit_msginfo *reply)
{
    (void)reply;
    if (microkit_msginfo_get_label(message) == seL4_Fault_VMFault) {
        report(child, "memory-fault", 2); /* the instruction, and the address that it used */
    } else {
        report(child, "fault", 1);
    }
    microkit_pd_stop(child);
    return seL4_False;
}

void init(void)
{
}

void notified(microkit_channel channel)
{
    (void)channel;
}
