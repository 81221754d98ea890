/* All of a serial number's driver but the reading of it. It needs no state: a restart reads again.
 */
#pragma once

#include <string.h>

#include "drivers/identity/config.h"
#include "lib/identity.h"

#define FNV_START UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)
#define FINGERPRINT_BITS (8 * IDENTITY_FINGERPRINT_BYTES)

static const identity_driver_config_t *const config = PD_CONFIG;
static union {
    char text[IDENTITY_SERIAL_BYTES];
    uint64_t words[IDENTITY_SERIAL_WORDS];
} serial_number;
static uint64_t fingerprint;

/* The device's part. `text` is all zeros, and its last byte must stay so. */
static void read_serial_number(char text[IDENTITY_SERIAL_BYTES]);

static inline void write_hexadecimal(char *text, uint64_t number, unsigned digits)
{
    for (; digits > 0; number >>= 4) {
        text[--digits] = "0123456789ABCDEF"[number & 0xf];
    }
}

/* FNV-1a, folded. It only spreads numbers out: a serial number is no secret. */
static uint64_t fingerprint_of(const char *text)
{
    uint64_t hash = FNV_START;
    for (; *text != '\0'; text++) {
        hash = (hash ^ (uint8_t)*text) * FNV_PRIME;
    }
    return (hash ^ hash >> FINGERPRINT_BITS) & ((UINT64_C(1) << FINGERPRINT_BITS) - 1);
}

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    (void)client;
    if (microkit_msginfo_get_label(request) != IDENTITY_GET) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    microkit_mr_set(0, fingerprint);
    for (unsigned word = 0; word < IDENTITY_SERIAL_WORDS; word++) {
        microkit_mr_set(1 + word, serial_number.words[word]);
    }
    return microkit_msginfo_new(0, 1 + IDENTITY_SERIAL_WORDS);
}

void init(void)
{
    read_serial_number(serial_number.text);
    if (serial_number.text[0] != '\0') {
        fingerprint = fingerprint_of(serial_number.text);
    } else if (!config->may_be_blank) {
        pd_notice("this board has no serial number, so its addresses are those of any other such");
    }
}

void notified(microkit_channel channel)
{
    (void)channel;
}
