/* The board's serial number, and what derives from it: a protected call to its driver. */
#pragma once

#include "lib/pd.h"

#define IDENTITY_SERIAL_BYTES 64 /* with its NUL */
#define IDENTITY_SERIAL_WORDS (IDENTITY_SERIAL_BYTES / 8)
#define IDENTITY_FINGERPRINT_BYTES 5
#define IDENTITY_MAC_BYTES 6
#define IDENTITY_FIXED 0 /* in the place of a channel, where nothing is to be derived */

enum {
    IDENTITY_GET = 0, /* -> the fingerprint, which is 0 for no number; then the number's text */
};

/* The number's text is then in the message registers, from the second on. */
static inline uint64_t identity_ask(microkit_channel driver)
{
    if (driver == IDENTITY_FIXED) {
        return 0;
    }
    pd_call(driver, IDENTITY_GET, 0);
    return microkit_mr_get(0);
}

/* Defaults that differ give addresses that differ, so no two apps of a board can come to clash. */
static inline void identity_derive_mac(microkit_channel driver, const uint8_t *default_mac,
                                       uint8_t mac[IDENTITY_MAC_BYTES])
{
    uint64_t fingerprint = identity_ask(driver);
    for (unsigned index = IDENTITY_MAC_BYTES; index-- > 0; fingerprint >>= 8) {
        mac[index] = default_mac[index] ^ (uint8_t)fingerprint;
    }
}
