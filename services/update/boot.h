/* Our side of the boot record, which says which of a card's two images runs, and which is next. */
#pragma once

#include <string.h>

#include "lib/block_queue.h"
#include "lib/crc32.h"
#include "services/update/boot_record.h"
#include "services/update/format.h"

_Static_assert(BOOT_RECORD_SPACING_BYTES == BLOCK_BYTES, "a block for each copy");

/* Until the image that runs next has dealt with them. */
typedef struct {
    uint64_t trial_version;
    uint64_t has_gone_back;
} boot_notes_t;

static boot_record_t boot; /* all zeros with no card, which reads as slot 0, kept */
static uint32_t boot_block;

static boot_notes_t boot_notes(void)
{
    boot_notes_t notes;
    memcpy(&notes, boot.notes, sizeof(notes));
    return notes;
}

static void boot_checksum(const boot_record_t *copy, uint8_t checksum[4])
{
    uint32_t crc = crc32((const uint8_t *)copy, offsetof(boot_record_t, crc));
    for (unsigned index = 0; index < 4; index++) {
        checksum[index] = crc >> (24 - 8 * index);
    }
}

static bool boot_is_whole(const boot_record_t *copy)
{
    uint8_t checksum[4];
    boot_checksum(copy, checksum);
    return copy->magic == BOOT_RECORD_MAGIC && copy->format == BOOT_RECORD_FORMAT &&
           memcmp(checksum, copy->crc, 4) == 0 && copy->kept <= 1 && copy->booted <= 1;
}

static bool boot_load(void)
{
    boot_record_t copies[2];
    const updater_disk_t *partition = &config->card.partition;
    if (!disk_transfer(partition, BLOCK_READ, 0, &copies[0], sizeof(*copies)) ||
        !disk_transfer(partition, BLOCK_READ, 1, &copies[1], sizeof(*copies)) ||
        !disk_flush(partition)) {
        return false;
    }
    bool is_second = boot_is_whole(&copies[1]) &&
                     (!boot_is_whole(&copies[0]) || copies[1].sequence > copies[0].sequence);
    boot_block = is_second ? 1 : 0;
    if (!boot_is_whole(&copies[boot_block])) {
        return false;
    }
    boot = copies[boot_block];
    /* U-Boot falls back even if it cannot write that down. */
    if (boot.state == BOOT_STATE_TRIAL && boot_notes().trial_version != config->image_version) {
        boot.booted = boot.kept;
    }
    return true;
}

static bool boot_is_trial(void)
{
    return boot.state == BOOT_STATE_TRIAL && boot.booted != boot.kept;
}

static bool boot_commit(uint32_t kept, boot_state_t next_state, uint32_t tries, boot_notes_t notes)
{
    boot_record_t next = boot;
    next.sequence++;
    next.kept = kept;
    next.state = next_state;
    next.tries = tries;
    memcpy(next.notes, &notes, sizeof(notes));
    boot_checksum(&next, next.crc);
    if (!disk_transfer(&config->card.partition, BLOCK_WRITE, 1 - boot_block, &next, sizeof(next)) ||
        !disk_flush(&config->card.partition)) {
        return false;
    }
    boot = next;
    boot_block = 1 - boot_block;
    return true;
}
