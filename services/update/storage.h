/*
 * Reads all that the disk says afresh, before each use of it.
 *
 * This file and those that it includes need only `config` and the calls of disk.h, so that
 * tests/updates/storage.c can compile them for the host, with its own.
 */
#pragma once

#include "services/update/images.h"
#include "services/update/slots.h"

static bool has_record;

static outcome_t open_card(void)
{
    uint64_t blocks;
    outcome_t outcome = disk_open(&config->card.partition, &blocks);
    if (outcome != OUTCOME_FINE) {
        return outcome == OUTCOME_NO_PARTITION ? OUTCOME_NO_CARD : outcome;
    }
    return boot_load() ? OUTCOME_FINE : OUTCOME_DISK_FAILED;
}

static outcome_t open_storage(void)
{
    uint64_t blocks;
    outcome_t outcome = has_card() ? open_card() : OUTCOME_FINE;
    if (outcome == OUTCOME_FINE) {
        outcome = disk_open(&config->partition, &blocks);
    }
    if (outcome == OUTCOME_FINE) {
        outcome = slots_open(blocks, boot.booted);
    }
    if (outcome == OUTCOME_FINE && !images_are_tidy() && !images_tidy()) {
        outcome = OUTCOME_DISK_FAILED;
    }
    has_record = outcome == OUTCOME_FINE;
    write_key_id(key_in_force(), config->status->key_id);
    return outcome;
}
