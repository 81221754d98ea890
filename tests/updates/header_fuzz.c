/* libFuzzer's target: whatever a header holds, only one that was signed passes. */
#include <stdlib.h>

#include "services/update/config.h"

static updater_config_t settings = {
    .system = "shop",
    .bundle_bytes_max = 12000,
    .card = {.slot_bytes = 100000, .board = "virt"},
    .app_count = 2,
    .apps = {{.name = "one"}, {.name = "two"}},
};
static const updater_config_t *const config = &settings;

#include "services/update/checks.h"

/* Stand-ins that a fuzzer can satisfy, so that it gets past them. Tests on a board use the real. */
void sha256(const void *data, size_t bytes, uint8_t digest[DIGEST_BYTES])
{
    memset(digest, 0, DIGEST_BYTES);
    for (size_t index = 0; index < bytes; index++) {
        digest[DIGEST_BYTES - 1] ^= ((const uint8_t *)data)[index];
    }
}

static bool was_found_valid;

bool signature_is_valid(const uint8_t key[64], const uint8_t signature[64],
                        const uint8_t digest[DIGEST_BYTES])
{
    (void)digest;
    was_found_valid = signature[0] != key[0];
    return was_found_valid;
}

static void require(bool condition)
{
    if (!condition) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    /* No more room than there are bytes, so that a look past a short header is caught. */
    update_header_t *header = malloc(bytes);
    memcpy(header, data, bytes);
    uint32_t app = UINT32_MAX;
    was_found_valid = false;
    if (check_header(header, bytes, config->key, &app) == OUTCOME_FINE) {
        require(was_found_valid && bytes >= sizeof(*header));
        require(strcmp(header->system, "shop") == 0);
        const uint32_t limits[] = {[UPDATE_APP] = 12000, [UPDATE_IMAGE] = 100000, [UPDATE_KEY] = 0};
        require(header->format >= 1 && header->format <= 3);
        require(header->bundle_bytes <= limits[header->format]);
        require(header->format != UPDATE_APP ||
                (app < 2 && strcmp(header->app, config->apps[app].name) == 0));
        require(header->format != UPDATE_IMAGE || strcmp(header->app, "virt") == 0);
    }
    free(header);
    return 0;
}
