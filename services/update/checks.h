/* Whether an update is genuine, and meant for this board. Each works on our own copy of it. */
#pragma once

#include <string.h>

#include "services/update/crypto/crypto.h"
#include "services/update/format.h"

static bool has_card(void)
{
    return config->card.slot_bytes != 0;
}

static bool key_has_id(const uint8_t key[UPDATE_KEY_BYTES], const uint8_t id[UPDATE_ID_BYTES])
{
    uint8_t digest[DIGEST_BYTES];
    sha256(key, UPDATE_KEY_BYTES, digest);
    return memcmp(digest, id, UPDATE_ID_BYTES) == 0;
}

static void write_key_id(const uint8_t key[UPDATE_KEY_BYTES], uint8_t id[UPDATE_ID_BYTES])
{
    uint8_t digest[DIGEST_BYTES];
    sha256(key, UPDATE_KEY_BYTES, digest);
    memcpy(id, digest, UPDATE_ID_BYTES);
}

/* `bytes` is how many of it there are. Nothing in a header is believed until this has passed. */
static outcome_t check_signature(const update_header_t *header, size_t bytes, const uint8_t *key)
{
    static const uint8_t none[sizeof(header->signature)];
    if (bytes >= 4 && memcmp(header->magic, UPDATE_MAGIC, 4) != 0) {
        return memcmp(header->magic, "LPYB", 4) == 0 ? OUTCOME_UNSIGNED : OUTCOME_NOT_AN_UPDATE;
    }
    if (bytes >= 8 && (header->format < UPDATE_APP || header->format > UPDATE_FORMAT_MAX)) {
        return OUTCOME_UNKNOWN_FORMAT;
    }
    if (bytes < sizeof(*header)) {
        return OUTCOME_TRUNCATED;
    }
    if (memcmp(header->signature, none, sizeof(none)) == 0) {
        return OUTCOME_UNSIGNED;
    }
    if (!key_has_id(key, header->key_id)) {
        return OUTCOME_OTHER_KEY;
    }
    uint8_t digest[DIGEST_BYTES];
    sha256(header, offsetof(update_header_t, signature), digest);
    return signature_is_valid(key, header->signature, digest) ? OUTCOME_FINE : OUTCOME_ALTERED;
}

static outcome_t check_app(const update_header_t *header, uint32_t *app)
{
    for (*app = 0; *app < config->app_count; ++*app) {
        if (memcmp(header->app, config->apps[*app].name, UPDATE_NAME_BYTES) == 0) {
            return header->bundle_bytes > config->bundle_bytes_max ? OUTCOME_OVERSIZED
                                                                   : OUTCOME_FINE;
        }
    }
    return OUTCOME_OTHER_APP;
}

static outcome_t check_image(const update_header_t *header)
{
    if (!has_card()) {
        return OUTCOME_NO_CARD;
    }
    if (memcmp(header->app, config->card.board, UPDATE_NAME_BYTES) != 0) {
        return OUTCOME_OTHER_BOARD;
    }
    if (memcmp(header->fixed[0], config->card.layout, UPDATE_ID_BYTES) != 0) {
        return OUTCOME_OTHER_LAYOUT;
    }
    return header->bundle_bytes > config->card.slot_bytes ? OUTCOME_OVERSIZED_IMAGE : OUTCOME_FINE;
}

/* Of an app's update, it sets `app` to the one that it is for. */
static outcome_t check_header(const update_header_t *header, size_t bytes, const uint8_t *key,
                              uint32_t *app)
{
    outcome_t outcome = check_signature(header, bytes, key);
    if (outcome != OUTCOME_FINE) {
        return outcome;
    }
    if (memcmp(header->system, config->system, UPDATE_NAME_BYTES) != 0) {
        return OUTCOME_OTHER_SYSTEM;
    }
    if (header->format == UPDATE_APP) {
        return check_app(header, app);
    }
    if (header->format == UPDATE_IMAGE) {
        return check_image(header);
    }
    return header->bundle_bytes == 0 ? OUTCOME_FINE : OUTCOME_NOT_AN_UPDATE;
}

/* A bit for each part of the image that is not as the maker of an app's update had it. */
static uint16_t differences(const update_header_t *header)
{
    uint16_t differs = 0;
    for (unsigned part = 0; part < UPDATE_FIXED_PARTS; part++) {
        bool same = memcmp(header->fixed[part], config->fixed[part], sizeof(*config->fixed)) == 0;
        differs |= same ? 0 : 1U << part;
    }
    return differs;
}

/* Its header must have passed. */
static bool bundle_is_genuine(const update_t *update)
{
    uint8_t digest[DIGEST_BYTES];
    sha256(update->bundle, update->header.bundle_bytes, digest);
    return memcmp(digest, update->header.digest, DIGEST_BYTES) == 0;
}
