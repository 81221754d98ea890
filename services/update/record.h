/*
 * The record in the first two blocks of the updater's partition: all that it must remember.
 *
 * The replay counters and the keys belong to the board. The apps' versions belong to an image, so
 * each of a card's two images has a bank of its own, and neither touches the other's.
 */
#pragma once

#include <string.h>

#include "lib/block_queue.h"
#include "services/update/checks.h"

#define RECORD_FORMAT 2
#define RECORD_COPIES 2
#define BANKS 2
#define APP_SLOTS_MAX 3
#define COUNTERS_MAX 40
#define KEYS_MAX 7

typedef struct {
    uint64_t app;    /* the start of its name's digest */
    uint64_t newest; /* of the versions that were ever accepted */
} counter_t;

typedef struct {
    uint8_t image[DIGEST_BYTES]; /* zeros if there is none that the board could go back to */
    uint8_t key_id[UPDATE_ID_BYTES];
    /* What each slot holds that passed its trial, or 0. An app runs the highest. */
    uint64_t kept[CLIENTS_MAX][APP_SLOTS_MAX];
} bank_t;

typedef union {
    struct {
        uint8_t checksum[DIGEST_BYTES]; /* of the rest of the block */
        char magic[4];
        uint32_t format;
        uint8_t owner[DIGEST_BYTES];
        counter_t counters[COUNTERS_MAX];
        uint64_t newest_forgotten; /* of the counters that had to make room */
        bank_t banks[BANKS];
        uint64_t newest_image;
        char image_failure[UPDATE_REASON_BYTES]; /* why that one does not run, if it does not */
        update_header_t keys[KEYS_MAX];          /* the updates that replaced it, oldest first */
    };
    struct {
        uint8_t as_above[72];
        uint8_t image[DIGEST_BYTES];
        struct {
            char name[UPDATE_NAME_BYTES];
            uint64_t newest, version;
            uint32_t slot, bytes;
        } apps[CLIENTS_MAX];
    } format_1;
    uint8_t block[BLOCK_BYTES];
} record_t;

_Static_assert(sizeof(record_t) == BLOCK_BYTES, "one block");

static record_t record;
static bank_t *own_bank = &record.banks[0];
static bool slots_were_dropped; /* because the image is not the one that they updated */

static uint64_t counter_id(const char name[UPDATE_NAME_BYTES])
{
    uint8_t digest[DIGEST_BYTES];
    uint64_t id;
    sha256(name, UPDATE_NAME_BYTES, digest);
    memcpy(&id, digest, sizeof(id));
    return id;
}

/* The app's own; or else the lowest, which is an unused one while there is any. */
static counter_t *nearest_counter(uint64_t id)
{
    counter_t *lowest = record.counters;
    for (counter_t *each = record.counters; each < record.counters + COUNTERS_MAX; each++) {
        if (each->app == id) {
            return each;
        }
        lowest = each->newest < lowest->newest ? each : lowest;
    }
    return lowest;
}

static uint64_t newest_of(const char name[UPDATE_NAME_BYTES])
{
    uint64_t id = counter_id(name);
    const counter_t *counter = nearest_counter(id);
    return counter->app == id ? counter->newest : record.newest_forgotten;
}

static void use_up(const char name[UPDATE_NAME_BYTES], uint64_t version)
{
    uint64_t id = counter_id(name);
    counter_t *counter = nearest_counter(id);
    if (counter->app != id && counter->newest > record.newest_forgotten) {
        record.newest_forgotten = counter->newest;
    }
    *counter = (counter_t){id, version};
}

static bool bank_has_image(const bank_t *bank)
{
    static const uint8_t none[DIGEST_BYTES];
    return memcmp(bank->image, none, DIGEST_BYTES) != 0;
}

static void record_checksum(const record_t *copy, uint8_t checksum[DIGEST_BYTES])
{
    sha256(copy->block + DIGEST_BYTES, BLOCK_BYTES - DIGEST_BYTES, checksum);
}

static bool record_is_whole(const record_t *copy)
{
    uint8_t checksum[DIGEST_BYTES];
    record_checksum(copy, checksum);
    return memcmp(checksum, copy->checksum, DIGEST_BYTES) == 0 &&
           memcmp(copy->magic, "LPYS", 4) == 0 &&
           (copy->format == RECORD_FORMAT || copy->format == 1);
}

static bool record_write_copy(record_t *copy, uint64_t block)
{
    return disk_transfer(&config->partition, BLOCK_WRITE, block, copy, BLOCK_BYTES) &&
           disk_flush(&config->partition);
}

/* Block 0 comes last, so that it is blank for as long as there is no whole copy. */
static bool record_commit(void)
{
    record_checksum(&record, record.checksum);
    return record_write_copy(&record, 1) && record_write_copy(&record, 0);
}

static void record_begin(const uint8_t owner[DIGEST_BYTES])
{
    memset(&record, 0, sizeof(record));
    memcpy(record.magic, "LPYS", 4);
    record.format = RECORD_FORMAT;
    memcpy(record.owner, owner, DIGEST_BYTES);
}

/* The slots stay where they are. The disk keeps the old format until the next commit. */
static void record_convert(const record_t *old)
{
    record_begin(old->owner);
    memcpy(record.banks[0].image, old->format_1.image, DIGEST_BYTES);
    write_key_id(config->key, record.banks[0].key_id);
    for (uint32_t app = 0; app < CLIENTS_MAX; app++) {
        if (old->format_1.apps[app].newest != 0) {
            use_up(old->format_1.apps[app].name, old->format_1.apps[app].newest);
        }
        uint32_t slot = old->format_1.apps[app].slot == 0 ? 0 : 1;
        record.banks[0].kept[app][slot] = old->format_1.apps[app].version;
    }
}

/* Whether it was made for our system's name, and for our key or one in the same succession. */
static bool record_is_ours(void)
{
    for (const update_header_t *each = record.keys; each < record.keys + KEYS_MAX; each++) {
        if (memcmp(each->system, config->system, UPDATE_NAME_BYTES) == 0 &&
            (key_has_id(config->key, each->key_id) ||
             memcmp(new_key_of(each), config->key, UPDATE_KEY_BYTES) == 0)) {
            return true;
        }
    }
    return memcmp(record.owner, config->owner, DIGEST_BYTES) == 0;
}

/* A new image runs its own files. It still refuses old versions, unless the record is not ours. */
static void record_renew(void)
{
    static const bank_t empty;
    slots_were_dropped |= memcmp(own_bank->kept, empty.kept, sizeof(empty.kept)) != 0;
    if (!record_is_ours()) {
        record_begin(config->owner);
    }
    *own_bank = empty;
    memcpy(own_bank->image, config->image, DIGEST_BYTES);
    write_key_id(config->key, own_bank->key_id);
}

/* Reads the record, and finishes a commit that was cut short. It writes over nothing else. */
static outcome_t record_load(uint32_t bank)
{
    static const record_t blank;
    static record_t copies[RECORD_COPIES];
    own_bank = &record.banks[bank];
    if (!disk_transfer(&config->partition, BLOCK_READ, 0, copies, sizeof(copies))) {
        return OUTCOME_DISK_FAILED;
    }
    uint32_t chosen = record_is_whole(&copies[1]) ? 1 : 0;
    if (!record_is_whole(&copies[chosen])) {
        record_begin(config->owner);
        record_renew();
        bool is_blank = memcmp(copies[0].block, blank.block, BLOCK_BYTES) == 0;
        return is_blank ? OUTCOME_FINE : OUTCOME_FOREIGN_PARTITION;
    }
    /* After a restart of ours, what we have read may be only in the disk's cache. */
    if (!disk_flush(&config->partition) ||
        (memcmp(copies[0].block, copies[1].block, BLOCK_BYTES) != 0 &&
         !record_write_copy(&copies[chosen], 1 - chosen))) {
        return OUTCOME_DISK_FAILED;
    }
    record = copies[chosen];
    if (record.format != RECORD_FORMAT) {
        record_convert(&copies[chosen]);
    }
    if (memcmp(own_bank->image, config->image, DIGEST_BYTES) != 0) {
        record_renew();
        return record_commit() ? OUTCOME_FINE : OUTCOME_DISK_FAILED;
    }
    return OUTCOME_FINE;
}
