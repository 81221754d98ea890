/*
 * The succession of keys. The record holds each update that replaced one, signature and all, so
 * whoever can write the disk still cannot make us trust a key of theirs.
 */
#pragma once

#include "services/update/record.h"

/* From the image's own key to the one in force. Until the record has been read, only the first. */
static const uint8_t *later_keys[KEYS_MAX];
static uint32_t later_key_count;

static const uint8_t *key_in_force(void)
{
    return later_key_count == 0 ? config->key : later_keys[later_key_count - 1];
}

/* What is in a slot stays good after the key that signed it has been replaced. */
static const uint8_t *key_that_signed(const update_header_t *header)
{
    for (uint32_t index = 0; index < later_key_count; index++) {
        if (key_has_id(later_keys[index], header->key_id)) {
            return later_keys[index];
        }
    }
    return config->key;
}

/* After each read of the record. It passes over replacements from before the image's own key. */
static void keys_follow(void)
{
    static update_header_t followed[KEYS_MAX];
    if (memcmp(followed, record.keys, sizeof(followed)) == 0) {
        return;
    }
    memcpy(followed, record.keys, sizeof(followed));
    later_key_count = 0;
    for (const update_header_t *each = followed; each < followed + KEYS_MAX; each++) {
        uint32_t app;
        if (each->format == UPDATE_KEY &&
            check_header(each, sizeof(*each), key_in_force(), &app) == OUTCOME_FINE) {
            later_keys[later_key_count++] = new_key_of(each);
        }
    }
}

static uint32_t keys_stored(void)
{
    uint32_t count = 0;
    while (count < KEYS_MAX && record.keys[count].format == UPDATE_KEY) {
        count++;
    }
    return count;
}

static uint64_t newest_key_version(void)
{
    return keys_stored() == 0 ? 0 : record.keys[keys_stored() - 1].version;
}

/* The oldest replacement can make room, unless an image that may run again starts from it. */
static bool keys_have_room(void)
{
    bool is_needed = false;
    for (const bank_t *bank = record.banks; bank < record.banks + BANKS; bank++) {
        is_needed |= bank_has_image(bank) &&
                     memcmp(bank->key_id, record.keys[0].key_id, UPDATE_ID_BYTES) == 0;
    }
    return keys_stored() < KEYS_MAX || !is_needed;
}

/* The header must have passed, and there must be room. */
static bool keys_replace(const update_header_t *header)
{
    uint32_t count = keys_stored();
    if (count == KEYS_MAX) {
        for (count = 0; count < KEYS_MAX - 1; count++) {
            record.keys[count] = record.keys[count + 1];
        }
    }
    record.keys[count] = *header;
    return record_commit();
}
