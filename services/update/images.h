/*
 * A card's two images: how one is written to the spare slot, kept, given up or gone back to.
 *
 * One write of the boot record settles each of those. What must follow it is done by whichever
 * image runs next, in images_tidy(), so a power cut only puts that off.
 *
 * A slot boots only once it has its first block. That is written last, after the rest has been read
 * back and found to be what was signed, so not even U-Boot's last resort runs anything else.
 */
#pragma once

#include "services/update/boot.h"
#include "services/update/record.h"

static uint8_t first_block[BLOCK_BYTES];

static bank_t *spare_bank(void)
{
    return &record.banks[1 - boot.booted];
}

static bool has_earlier_image(void)
{
    return has_card() && bank_has_image(spare_bank());
}

/* `offset` is a whole number of blocks. */
static bool spare_transfer(uint32_t code, size_t offset, void *data, size_t bytes)
{
    uint64_t start =
        BOOT_SLOTS_OFFSET_BYTES + (1 - boot.booted) * (uint64_t)config->card.slot_bytes;
    return disk_transfer(&config->card.partition, code, (start + offset) / BLOCK_BYTES, data,
                         bytes);
}

static bool spare_write_first_block(void)
{
    return spare_transfer(BLOCK_WRITE, 0, first_block, BLOCK_BYTES) &&
           disk_flush(&config->card.partition);
}

static bool spare_forget(void)
{
    memset(spare_bank(), 0, sizeof(bank_t));
    return record_commit();
}

static bool spare_erase(void)
{
    memset(first_block, 0, BLOCK_BYTES);
    return spare_forget() && spare_write_first_block();
}

static size_t piece_bytes(const update_header_t *header, size_t offset)
{
    size_t left = header->bundle_bytes - offset;
    return left < IMAGE_PIECE_BYTES ? left : IMAGE_PIECE_BYTES;
}

static size_t bytes_in_first_block(size_t bytes)
{
    return bytes < BLOCK_BYTES ? bytes : BLOCK_BYTES;
}

/* Each piece in its turn. `piece` is spoilt. */
static bool image_write(size_t offset, uint8_t *piece, size_t bytes)
{
    if (offset == 0) {
        if (!spare_erase()) {
            return false;
        }
        memcpy(first_block, piece, bytes_in_first_block(bytes));
        memset(piece, 0, BLOCK_BYTES);
    }
    return spare_transfer(BLOCK_WRITE, offset, piece, bytes);
}

static bool image_reads_back(const update_header_t *header, uint8_t *piece)
{
    if (!disk_flush(&config->card.partition)) {
        return false;
    }
    sha256_begin();
    for (size_t offset = 0; offset < header->bundle_bytes; offset += IMAGE_PIECE_BYTES) {
        if (!spare_transfer(BLOCK_READ, offset, piece, piece_bytes(header, offset))) {
            return false;
        }
        if (offset == 0) {
            memcpy(piece, first_block, BLOCK_BYTES);
        }
        sha256_add(piece, piece_bytes(header, offset));
    }
    uint8_t digest[DIGEST_BYTES];
    sha256_end(digest);
    return memcmp(digest, header->digest, DIGEST_BYTES) == 0;
}

/* After the last piece. From here on its version is used up, whatever becomes of it. */
static bool image_finish(const update_header_t *header, uint8_t *piece)
{
    if (!image_reads_back(header, piece)) {
        return false;
    }
    record.newest_image = header->version;
    memset(record.image_failure, 0, sizeof(record.image_failure));
    return record_commit() && spare_write_first_block() &&
           spare_transfer(BLOCK_READ, 0, piece, BLOCK_BYTES) &&
           memcmp(piece, first_block, BLOCK_BYTES) == 0;
}

/* The first reason stands. The caller commits. */
static void note_image_failure(const char *reason)
{
    if (record.image_failure[0] == '\0') {
        strncpy(record.image_failure, reason, sizeof(record.image_failure));
    }
}

/* Each of these four takes effect at the next boot. */

static bool image_try(uint64_t version)
{
    return boot_commit(boot.booted, BOOT_STATE_TRIAL, config->card.tries,
                       (boot_notes_t){.trial_version = version});
}

static bool image_keep(void)
{
    return boot_commit(boot.booted, BOOT_STATE_STEADY, 0, (boot_notes_t){0});
}

/* With no reason, it leaves the updater's own partition alone. */
static bool image_give_up(const char *reason)
{
    if (reason != NULL) {
        note_image_failure(reason);
        record_commit();
    }
    return boot_commit(boot.kept, BOOT_STATE_TRIAL, 0, boot_notes());
}

static bool image_go_back(void)
{
    return boot_commit(1 - boot.booted, BOOT_STATE_STEADY, 0,
                       (boot_notes_t){.has_gone_back = true});
}

static bool images_are_tidy(void)
{
    return boot_is_trial() || (boot.state == BOOT_STATE_STEADY && boot.booted == boot.kept &&
                               !boot_notes().has_gone_back);
}

/* The other image has failed or was left, so it is not one to go back to. */
static bool images_tidy(void)
{
    if (boot.state == BOOT_STATE_STEADY) {
        note_image_failure(boot.booted == boot.kept ? "it was kept, and the board went back later"
                                                    : "U-Boot no longer found it intact");
        return spare_forget() && image_keep();
    }
    note_image_failure(boot.state == BOOT_STATE_REJECTED
                           ? "U-Boot refused it: it is damaged, or signed with another boot key"
                           : "it hung, or the board was reset before all its apps had come up");
    return spare_erase() && image_keep();
}
