/* Reads MBR and GPT partition tables. Nothing in them is believed. */
#pragma once

#include <string.h>

#include "lib/block_queue.h"
#include "services/block/config.h"

#define PARTITIONS_MAX 128
#define GPT_ENTRY_BYTES 128U
#define GPT_HEADER_BYTES 92
#define MBR_ENTRIES_OFFSET 446
#define MBR_TYPE_GPT 0xee

/* How likely a partition is to be the one that a card's user means. */
typedef enum {
    FOR_NOTHING,
    FOR_BOOTING,
    FOR_OTHER_SYSTEMS,
    FOR_DATA,
} purpose_t;

typedef struct {
    uint64_t first;
    uint64_t sectors; /* 0 for an unused entry */
    purpose_t purpose;
} partition_t;

typedef struct {
    block_problem_t problem;
    bool exists;
    uint64_t usable_first, usable_end; /* a partition must not cover the table itself */
    uint64_t gpt_entries_sector;       /* not 0 if they are yet to be read */
    uint32_t gpt_entry_count, gpt_entries_crc;
    partition_t partitions[PARTITIONS_MAX];
} table_t;

static inline uint64_t little_endian(const uint8_t *bytes, unsigned count)
{
    uint64_t value = 0;
    while (count > 0) {
        value = value << 8 | bytes[--count];
    }
    return value;
}

static inline uint32_t crc32(const uint8_t *bytes, size_t count)
{
    uint32_t crc = ~0U;
    for (size_t bit = 0; bit < 8 * count; bit++) {
        crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

static inline purpose_t mbr_purpose(uint8_t type)
{
    static const uint8_t fat_and_exfat[] = {0x01, 0x04, 0x06, 0x07, 0x0b, 0x0c, 0x0e};
    if (type == 0x05 || type == 0x0f) { /* extended */
        return FOR_NOTHING;
    }
    if (memchr(fat_and_exfat, type, sizeof(fat_and_exfat)) != NULL) {
        return FOR_DATA;
    }
    return type == 0xef ? FOR_BOOTING : FOR_OTHER_SYSTEMS;
}

/* By the first word of the type's GUID. */
static inline purpose_t gpt_purpose(uint32_t type)
{
    switch (type) {
    case 0xebd0a0a2: /* basic data */
        return FOR_DATA;
    case 0xc12a7328: /* EFI system */
        return FOR_BOOTING;
    case 0xe3c9e316: /* Microsoft reserved */
    case 0x21686148: /* BIOS boot */
        return FOR_NOTHING;
    default:
        return FOR_OTHER_SYSTEMS;
    }
}

static inline void read_gpt_header(table_t *table, const uint8_t *sector)
{
    uint8_t header[GPT_HEADER_BYTES];
    memcpy(header, sector, sizeof(header));
    memset(header + 16, 0, 4);
    uint64_t entries = little_endian(header + 72, 8);
    uint64_t count = little_endian(header + 80, 4);
    uint64_t first = little_endian(header + 40, 8);
    uint64_t last = little_endian(header + 48, 8);
    if (memcmp(header, "EFI PART", 8) != 0 ||
        crc32(header, sizeof(header)) != little_endian(sector + 16, 4) ||
        little_endian(header + 84, 4) != GPT_ENTRY_BYTES || count == 0 || count > PARTITIONS_MAX ||
        entries < 2 || entries >= table->usable_end || first < entries + (count + 3) / 4) {
        table->problem = BLOCK_TABLE_CORRUPT;
        return;
    }
    table->usable_first = first;
    table->usable_end = last < table->usable_end ? last + 1 : table->usable_end;
    table->gpt_entries_sector = entries;
    table->gpt_entry_count = count;
    table->gpt_entries_crc = little_endian(header + 88, 4);
}

static inline void read_gpt_entries(table_t *table, const uint8_t *entries)
{
    table->gpt_entries_sector = 0;
    if (crc32(entries, (size_t)table->gpt_entry_count * GPT_ENTRY_BYTES) !=
        table->gpt_entries_crc) {
        table->problem = BLOCK_TABLE_CORRUPT;
        return;
    }
    memset(table->partitions, 0, sizeof(table->partitions));
    for (size_t index = 0; index < table->gpt_entry_count; index++) {
        const uint8_t *entry = entries + index * GPT_ENTRY_BYTES;
        uint64_t first = little_endian(entry + 32, 8);
        if (little_endian(entry, 8) != 0) {
            table->partitions[index] =
                (partition_t){first, little_endian(entry + 40, 8) - first + 1,
                              gpt_purpose(little_endian(entry, 4))};
        }
    }
}

/* `start` is the disk's first two sectors. */
static inline void read_table(table_t *table, const uint8_t *start, uint64_t disk_sectors)
{
    *table = (table_t){.usable_first = 1, .usable_end = disk_sectors};
    if (little_endian(start + 510, 2) != 0xaa55 || memcmp(start + 8, "littlefs", 8) == 0) {
        return;
    }
    bool sound = true;
    bool gpt = false;
    for (size_t index = 0; index < 4; index++) {
        const uint8_t *entry = start + MBR_ENTRIES_OFFSET + 16 * index;
        if (entry[4] != 0) {
            table->partitions[index] = (partition_t){
                little_endian(entry + 8, 4), little_endian(entry + 12, 4), mbr_purpose(entry[4])};
            sound &= (entry[0] & 0x7f) == 0 && table->partitions[index].first != 0;
            gpt |= entry[4] == MBR_TYPE_GPT;
            table->exists = true;
        }
    }
    /* A volume's own boot sector ends as an MBR does, with code or a sham entry for a table. */
    if (!sound && (start[0] == 0xeb || start[0] == 0xe9)) {
        table->exists = false;
    } else if (gpt) {
        read_gpt_header(table, start + SECTOR_BYTES);
    } else if (!sound) {
        table->problem = BLOCK_TABLE_CORRUPT;
    }
}

/* Fills `found` with the partition of that number, or with what PARTITION_AUTO takes. */
static inline block_problem_t find_partition(const table_t *table, unsigned number,
                                             uint64_t disk_sectors, partition_t *found)
{
    bool untabled = table->problem == BLOCK_GRANTED && !table->exists;
    if (number == PARTITION_WHOLE_DISK || (number == PARTITION_AUTO && untabled)) {
        *found = (partition_t){0, disk_sectors, FOR_DATA};
        return BLOCK_GRANTED;
    }
    if (table->problem != BLOCK_GRANTED) {
        return table->problem;
    }
    const partition_t *all = table->partitions;
    const partition_t *best = number <= PARTITIONS_MAX ? &all[number - 1] : all;
    for (unsigned index = 0; number == PARTITION_AUTO && index < PARTITIONS_MAX; index++) {
        best = all[index].purpose > best->purpose ? &all[index] : best;
    }
    if (untabled || best->sectors == 0 || best->purpose == FOR_NOTHING) {
        return BLOCK_NO_PARTITION;
    }
    if (best->first < table->usable_first || best->first >= table->usable_end ||
        best->sectors > table->usable_end - best->first) {
        return BLOCK_PARTITION_OUTSIDE;
    }
    for (const partition_t *other = all; other < all + PARTITIONS_MAX; other++) {
        if (other != best && other->sectors != 0 &&
            (other->first - best->first < best->sectors ||
             best->first - other->first < other->sectors)) {
            return BLOCK_PARTITION_OVERLAPS;
        }
    }
    *found = *best;
    return BLOCK_GRANTED;
}
