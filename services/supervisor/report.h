/*
 * A report is one line to the host tool: a PD's name, a kind, and words in hexadecimal. The kernel
 * says who called, and what the caller wrote is printed only as numbers, so none can speak for
 * another.
 */
#pragma once

#include <arch.h>

#include "lib/pd.h"
#include "services/supervisor/config.h"

static const supervisor_config_t *const config = PD_CONFIG;

static void put(char character)
{
    /* Bounded, so that a dead UART loses reports and stalls nothing. */
    uintptr_t status = config->control_register + config->control_full_offset;
    for (unsigned left = config->control_full_mask != 0 ? 100000 : 0;
         left > 0 && (mmio_read32(status) & config->control_full_mask); left--) {
    }
    mmio_write32(config->control_register, (uint8_t)character);
}

static void put_text(const char *text)
{
    while (*text != '\0') {
        put(*text++);
    }
}

/* The words are the first `count` message registers. */
static void report(microkit_child child, const char *kind, unsigned count)
{
    put_text(config->children[child].name);
    put(' ');
    put_text(kind);
    for (unsigned index = 0; index < count; index++) {
        uint64_t word = microkit_mr_get(index);
        put(' ');
        for (int shift = (63 - __builtin_clzll(word | 1)) & ~3; shift >= 0; shift -= 4) {
            put("0123456789abcdef"[(word >> shift) & 0xf]);
        }
    }
    put('\n');
    /* Completes posted writes, so that the host has the report before whatever the child does. */
    (void)mmio_read32(config->control_register);
}

static void report_two(microkit_child child, const char *kind, uint64_t first, uint64_t second)
{
    microkit_mr_set(0, first);
    microkit_mr_set(1, second);
    report(child, kind, 2);
}
