/*
 * A card's images partition, which U-Boot's script and the updater share.
 *
 * Blocks 0 and 1, of 4 KiB, each start with a copy of the record. The current copy is the intact
 * one with the higher sequence. A writer adds 1 to the sequence and overwrites the other copy, so a
 * torn write leaves the state as it was. Two slots of equal size follow, each holding a FIT.
 */
#pragma once

#include <stdint.h>

#define BOOT_RECORD_MAGIC 0x5259504c /* "LPYR" */
#define BOOT_RECORD_FORMAT 1
#define BOOT_RECORD_BYTES 512
#define BOOT_RECORD_SPACING_BYTES 4096
#define BOOT_SLOTS_OFFSET_BYTES 0x100000
#define BOOT_NOTES_BYTES 480

typedef enum {
    BOOT_STATE_STEADY,    /* The kept slot boots. */
    BOOT_STATE_TRIAL,     /* The other slot boots while tries are left. */
    BOOT_STATE_EXHAUSTED, /* The trial used its last try, and the kept slot was booted. */
    BOOT_STATE_REJECTED,  /* The trial's FIT failed verification, and the kept slot was booted. */
} boot_state_t;

typedef struct {
    uint32_t magic;
    uint32_t format;
    uint32_t sequence;
    uint32_t kept;                   /* 0 or 1. The script never changes it. */
    uint32_t state;                  /* a boot_state_t */
    uint32_t tries;                  /* that a trial has left */
    uint32_t booted;                 /* the slot that the script last started */
    uint8_t notes[BOOT_NOTES_BYTES]; /* the updater's own, which the script carries over */
    uint8_t crc[4];                  /* CRC-32 of all before it, big-endian as U-Boot stores it */
} boot_record_t;

_Static_assert(sizeof(boot_record_t) == BOOT_RECORD_BYTES, "the record fills one sector");
