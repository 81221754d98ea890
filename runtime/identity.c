#include "runtime/identity.h"

#include <string.h>

#include "runtime/app.h"
#include "runtime/identity_config.h"

#define SUFFIX_DIGITS (2 * IDENTITY_FINGERPRINT_BYTES)

_Static_assert(sizeof(app_config->net.hostname) == IDENTITY_HOSTNAME_BYTES &&
                   sizeof(app_config->name) == IDENTITY_HOSTNAME_BYTES,
               "either is copied whole");

static void add_suffix(char *hostname, uint64_t fingerprint)
{
    char *end = hostname + strnlen(hostname, IDENTITY_HOSTNAME_BYTES - SUFFIX_DIGITS - 2);
    *end++ = '-';
    for (unsigned digit = SUFFIX_DIGITS; digit-- > 0;) {
        *end++ = "0123456789abcdef"[fingerprint >> 4 * digit & 0xf];
    }
    *end = '\0';
}

static void derive(identity_t *identity, const identity_client_config_t *config)
{
    uint64_t fingerprint = identity_ask(config->driver);
    for (size_t index = 0; index < IDENTITY_SERIAL_WORDS; index++) {
        uint64_t word = microkit_mr_get(1 + index);
        memcpy(identity->serial_number + index * sizeof(word), &word, sizeof(word));
    }
    if (config->derives_mac) {
        identity_derive_mac(config->driver, app_config->unique_id, identity->mac);
    }
    if (config->derives_hostname && identity->serial_number[0] != '\0') {
        add_suffix(identity->hostname, fingerprint);
    }
}

const identity_t *identity_get(void)
{
    static identity_t identity;
    if (identity.hostname[0] == '\0') {
        const char *name = app_config->net.granted ? app_config->net.hostname : app_config->name;
        memcpy(identity.hostname, name, sizeof(identity.hostname));
        memcpy(identity.mac, app_config->unique_id, sizeof(identity.mac));
        const identity_client_config_t *config = app_part("identity");
        if (config != NULL) {
            derive(&identity, config);
        }
    }
    return &identity;
}
