/*
 * Runs one driver or service against the models of tests/support/modelled.py. Each use of a
 * register, of the clock or of the kernel is a line on standard output, and waits for a number in
 * reply.
 *
 * Arguments: the memory's descriptor, and for each region "address,bytes,offset".
 */
#include <arch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "lib/pd.h"

static uint64_t words[64];

static uint64_t hear(void)
{
    char line[32];
    if (fgets(line, sizeof(line), stdin) == NULL) {
        exit(0);
    }
    return strtoull(line, NULL, 10);
}

static uint64_t ask(const char *what, uint64_t first, uint64_t second, uint64_t third)
{
    printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", what, first, second, third);
    fflush(stdout);
    return hear();
}

// clang-format off
uint8_t mmio_read8(uintptr_t address) { return ask("read", address, 8, 0); }
uint16_t mmio_read16(uintptr_t address) { return ask("read", address, 16, 0); }
uint32_t mmio_read32(uintptr_t address) { return ask("read", address, 32, 0); }
void mmio_write8(uintptr_t address, uint8_t value) { ask("write", address, 8, value); }
void mmio_write16(uintptr_t address, uint16_t value) { ask("write", address, 16, value); }
void mmio_write32(uintptr_t address, uint32_t value) { ask("write", address, 32, value); }
uint64_t arch_counter(void) { return ask("counter", 0, 0, 0); }
void microkit_mr_set(uint8_t index, seL4_Word value) { words[index] = value; }
seL4_Word microkit_mr_get(uint8_t index) { return words[index]; }
void microkit_notify(microkit_channel channel) { ask("notify", channel, 0, 0); }
void microkit_irq_ack(microkit_channel channel) { (void)channel; }
void microkit_deferred_irq_ack(microkit_channel channel) { (void)channel; }
void microkit_pd_stop(microkit_child child) { (void)child; }
void microkit_pd_restart(microkit_child child, seL4_Word entry) { (void)child; (void)entry; }
seL4_SchedContext_Consumed_t seL4_SchedContext_Consumed(seL4_Word context) { (void)context; abort(); }
int seL4_TCB_ReadRegisters(seL4_Word thread, seL4_Bool suspend, uint8_t flags, seL4_Word count,
                           seL4_UserContext *registers)
{ (void)thread; (void)suspend; (void)flags; (void)count; (void)registers; abort(); }
__attribute__((weak)) microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{ (void)channel; (void)request; abort(); }
// clang-format on

microkit_msginfo microkit_ppcall(microkit_channel channel, microkit_msginfo request)
{
    words[0] = ask("call", channel, microkit_msginfo_get_label(request), words[0]);
    return microkit_msginfo_new(0, 1);
}

int main(int count, char **arguments)
{
    for (int index = 2; index < count; index++) {
        char *rest = arguments[index];
        void *start = (void *)strtoul(rest, &rest, 10);
        size_t bytes = strtoul(rest + 1, &rest, 10);
        if (mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, atoi(arguments[1]),
                 strtol(rest + 1, NULL, 10)) == MAP_FAILED) {
            abort();
        }
    }
    init();
    /* An event is a channel and a count of words. If it has any, a label and those words follow. */
    for (uint64_t label = 0;;) {
        microkit_channel channel = ask("wait", label, words[0], 0);
        uint64_t word_count = hear();
        if (word_count == 0) {
            notified(channel);
            continue;
        }
        microkit_msginfo request = microkit_msginfo_new(hear(), word_count);
        for (uint64_t index = 0; index < word_count; index++) {
            words[index] = hear();
        }
        label = microkit_msginfo_get_label(protected(channel, request));
    }
}
