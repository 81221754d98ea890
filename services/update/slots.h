/*
 * The apps' slots, which follow the record: two for each app, and a third if there is room.
 *
 * An update goes into the slot whose version matters least, and the record names it only once it
 * has passed its trial. So a power cut before that brings the old version back, with nothing to
 * undo. The third slot keeps the version before that one through a trial that fails.
 */
#pragma once

#include "services/update/keys.h"

static uint64_t bank_start; /* in blocks */
static uint32_t slots_per_app;

static uint64_t slot_blocks(void)
{
    return (sizeof(update_header_t) + config->bundle_bytes_max + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

static uint64_t slot_start(uint32_t app, uint32_t slot)
{
    uint64_t index = slot < 2 ? 2 * app + slot : 2 * config->app_count + app;
    return bank_start + index * slot_blocks();
}

static uint64_t blocks_for(uint32_t slots_each)
{
    uint64_t banks = has_card() ? BANKS : 1;
    return RECORD_COPIES + banks * slots_each * config->app_count * slot_blocks();
}

/* A card's images get half each, so that one with other apps or sizes spoils nothing. */
static outcome_t slots_open(uint64_t blocks, uint32_t bank)
{
    if (blocks < blocks_for(2)) {
        return OUTCOME_SMALL_PARTITION;
    }
    slots_per_app = blocks < blocks_for(APP_SLOTS_MAX) ? 2 : APP_SLOTS_MAX;
    bank_start = RECORD_COPIES + bank * ((blocks - RECORD_COPIES) / BANKS);
    outcome_t outcome = record_load(bank);
    if (outcome == OUTCOME_FINE) {
        keys_follow();
    }
    return outcome;
}

static uint32_t kept_slot(uint32_t app)
{
    uint32_t highest = 0;
    for (uint32_t slot = 1; slot < slots_per_app; slot++) {
        highest = own_bank->kept[app][slot] > own_bank->kept[app][highest] ? slot : highest;
    }
    return highest;
}

static uint32_t spare_slot(uint32_t app)
{
    uint32_t lowest = 0;
    for (uint32_t slot = 1; slot < slots_per_app; slot++) {
        lowest = own_bank->kept[app][slot] < own_bank->kept[app][lowest] ? slot : lowest;
    }
    return lowest;
}

/* 0 for the image's own files. */
static uint64_t kept_version(uint32_t app)
{
    return own_bank->kept[app][kept_slot(app)];
}

/* Before a trial. From here on its version is used up, whatever becomes of it. */
static bool slots_store(uint32_t app, update_t *update)
{
    uint32_t slot = spare_slot(app);
    own_bank->kept[app][slot] = 0;
    use_up(config->apps[app].name, update->header.version);
    return disk_transfer(&config->partition, BLOCK_WRITE, slot_start(app, slot), update,
                         sizeof(*update) + update->header.bundle_bytes) &&
           record_commit(); /* which flushes the slot too */
}

/* After it. */
static bool slots_keep(uint32_t app, const update_t *update)
{
    own_bank->kept[app][spare_slot(app)] = update->header.version;
    return record_commit();
}

/* Gives up the version that was kept, which leaves the one before it. */
static bool slots_go_back(uint32_t app)
{
    own_bank->kept[app][kept_slot(app)] = 0;
    return record_commit();
}

/* The version that was kept, checked as if it were new. */
static bool slots_fetch(uint32_t app, update_t *update)
{
    const update_header_t *header = &update->header;
    uint64_t start = slot_start(app, kept_slot(app));
    uint32_t meant_for;
    if (!disk_transfer(&config->partition, BLOCK_READ, start, update, BLOCK_BYTES) ||
        header->format != UPDATE_APP || header->version != kept_version(app) ||
        check_header(header, sizeof(*header), key_that_signed(header), &meant_for) !=
            OUTCOME_FINE ||
        meant_for != app) {
        return false;
    }
    size_t bytes = sizeof(*header) + header->bundle_bytes;
    return (bytes <= BLOCK_BYTES ||
            disk_transfer(&config->partition, BLOCK_READ, start + 1,
                          (uint8_t *)update + BLOCK_BYTES, bytes - BLOCK_BYTES)) &&
           bundle_is_genuine(update);
}
