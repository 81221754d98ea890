/*
 * Reads MBR and GPT partition tables. Nothing in them is believed.
 *
 * After table_begin, the caller reads the sectors that the table wants and hands them to
 * table_take, until it wants none. That takes at most 1 + LINKS_MAX reads, each of them within the
 * disk.
 */
#pragma once

#include <string.h>

#include "lib/block_queue.h"
#include "lib/crc32.h"
#include "services/block/config.h"

#define PARTITIONS_MAX 128
#define GPT_ENTRY_BYTES 128U
#define GPT_HEADER_BYTES 92
#define MBR_PRIMARIES 4
/* A chain's first link may hold no partition. */
#define LINKS_MAX (PARTITIONS_MAX + MBR_PRIMARIES)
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
    uint8_t container; /* for a logical partition, the number of its extended one */
} partition_t;

typedef enum {
    WANTS_NOTHING,
    WANTS_MBR,
    WANTS_LINK, /* an extended boot record: a logical partition, and the next such record */
    WANTS_GPT_HEADER,
    WANTS_GPT_ENTRIES,
} wanted_t;

typedef struct {
    wanted_t wanted;
    uint64_t wanted_first;
    uint16_t wanted_sectors;
    block_problem_t problem;
    bool exists;
    uint64_t disk_sectors;
    uint64_t usable_first, usable_end; /* a partition must not cover the table itself */
    partition_t partitions[PARTITIONS_MAX];
    struct {
        uint64_t backup_sector;
        bool uses_backup;
        uint32_t entry_count, entries_crc;
    } gpt;
    struct {
        unsigned container; /* the number of the extended partition that is being read */
        unsigned logicals, link_count;
        uint64_t links[LINKS_MAX];
        block_problem_t problem; /* why a chain ended early */
    } chain;
} table_t;

static inline uint64_t little_endian(const uint8_t *bytes, unsigned count)
{
    uint64_t value = 0;
    while (count > 0) {
        value = value << 8 | bytes[--count];
    }
    return value;
}

static inline purpose_t mbr_purpose(uint8_t type)
{
    static const uint8_t fat_and_exfat[] = {0x01, 0x04, 0x06, 0x07, 0x0b, 0x0c, 0x0e};
    if (type == 0x05 || type == 0x0f || type == 0x85) { /* extended */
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

static inline void want(table_t *table, wanted_t wanted, uint64_t first, uint16_t sectors)
{
    table->wanted = wanted;
    table->wanted_first = first;
    table->wanted_sectors = sectors;
}

static inline bool covers(const partition_t *partition, uint64_t sector)
{
    return sector - partition->first < partition->sectors;
}

static inline void give_up_gpt_copy(table_t *table, block_problem_t problem)
{
    uint64_t backup = table->gpt.backup_sector;
    if (table->gpt.uses_backup || backup >= table->disk_sectors) {
        table->problem = problem;
    } else {
        table->gpt.uses_backup = true;
        want(table, WANTS_GPT_HEADER, backup, 1);
    }
}

static inline bool read_gpt_header(table_t *table, const uint8_t *sector)
{
    uint8_t header[GPT_HEADER_BYTES];
    memcpy(header, sector, sizeof(header));
    memset(header + 16, 0, 4);
    uint64_t entries = little_endian(header + 72, 8);
    uint64_t count = little_endian(header + 80, 4);
    uint64_t first = little_endian(header + 40, 8);
    uint64_t last = little_endian(header + 48, 8);
    uint64_t entry_sectors = (count + 3) / 4;
    if (memcmp(header, "EFI PART", 8) != 0 ||
        crc32(header, sizeof(header)) != little_endian(sector + 16, 4) ||
        little_endian(header + 84, 4) != GPT_ENTRY_BYTES || count == 0 || count > PARTITIONS_MAX ||
        entries < 2 || entries >= table->disk_sectors ||
        entry_sectors > table->disk_sectors - entries) {
        return false;
    }
    if (table->gpt.uses_backup) {
        /* The backup lies after the partitions, and they must leave room for the first copy. */
        if (little_endian(header + 24, 8) != table->gpt.backup_sector || last >= entries ||
            entries + entry_sectors > table->gpt.backup_sector || first < 2 + entry_sectors) {
            return false;
        }
    } else if (first < entries + entry_sectors) {
        return false;
    } else {
        /* Not the last sector, if the image has been copied to a larger card. */
        table->gpt.backup_sector = little_endian(header + 32, 8);
    }
    table->usable_first = first;
    table->usable_end = last < table->disk_sectors ? last + 1 : table->disk_sectors;
    table->gpt.entry_count = count;
    table->gpt.entries_crc = little_endian(header + 88, 4);
    want(table, WANTS_GPT_ENTRIES, entries, entry_sectors);
    return true;
}

static inline bool read_gpt_entries(table_t *table, const uint8_t *entries)
{
    if (crc32(entries, (size_t)table->gpt.entry_count * GPT_ENTRY_BYTES) !=
        table->gpt.entries_crc) {
        return false;
    }
    memset(table->partitions, 0, sizeof(table->partitions));
    for (size_t index = 0; index < table->gpt.entry_count; index++) {
        const uint8_t *entry = entries + index * GPT_ENTRY_BYTES;
        uint64_t first = little_endian(entry + 32, 8);
        if (little_endian(entry, 8) != 0) {
            table->partitions[index] =
                (partition_t){first, little_endian(entry + 40, 8) - first + 1,
                              gpt_purpose(little_endian(entry, 4)), 0};
        }
    }
    return true;
}

static inline bool has_signature(const uint8_t *sector)
{
    return little_endian(sector + 510, 2) == 0xaa55;
}

static inline partition_t mbr_entry(const uint8_t *sector, size_t index)
{
    const uint8_t *entry = sector + MBR_ENTRIES_OFFSET + 16 * index;
    return (partition_t){little_endian(entry + 8, 4), little_endian(entry + 12, 4),
                         mbr_purpose(entry[4]), 0};
}

static inline bool is_extended(const partition_t *entry)
{
    return entry->sectors != 0 && entry->purpose == FOR_NOTHING;
}

/* A link outside the extended partition could be in sectors that a client writes. */
static inline void follow_link(table_t *table, uint64_t sector)
{
    bool sound = table->chain.link_count < LINKS_MAX && sector < table->disk_sectors &&
                 covers(&table->partitions[table->chain.container - 1], sector);
    for (unsigned index = 0; index < table->chain.link_count; index++) {
        sound &= table->chain.links[index] != sector;
    }
    if (sound) {
        table->chain.links[table->chain.link_count++] = sector;
        want(table, WANTS_LINK, sector, 1);
    } else {
        table->chain.problem = BLOCK_TABLE_CORRUPT;
    }
}

static inline void begin_next_chain(table_t *table)
{
    while (table->wanted == WANTS_NOTHING && table->chain.container < MBR_PRIMARIES) {
        const partition_t *primary = &table->partitions[table->chain.container++];
        if (is_extended(primary)) {
            follow_link(table, primary->first);
        }
    }
}

/* As in Linux, logical partitions count from 5 in the order of the chain, with no gaps. */
static inline void read_link(table_t *table, const uint8_t *sector)
{
    uint64_t here = table->wanted_first;
    const partition_t *container = &table->partitions[table->chain.container - 1];
    bool has_next = false;
    for (size_t index = 0; index < MBR_PRIMARIES; index++) {
        partition_t entry = mbr_entry(sector, index);
        if (is_extended(&entry)) {
            if (!has_next) {
                follow_link(table, container->first + entry.first);
            }
            has_next = true;
            continue;
        }
        entry.first += here;
        entry.container = table->chain.container;
        /* Some old tools left rubbish in the last two entries. */
        bool is_rubbish = index >= 2 && !covers(container, entry.first + entry.sectors - 1);
        if (entry.sectors != 0 && !is_rubbish &&
            table->chain.logicals < PARTITIONS_MAX - MBR_PRIMARIES) {
            table->partitions[MBR_PRIMARIES + table->chain.logicals++] = entry;
        }
    }
}

static inline void read_mbr(table_t *table, const uint8_t *sector)
{
    if (!has_signature(sector) || memcmp(sector + 8, "littlefs", 8) == 0) {
        return;
    }
    bool sound = true;
    bool gpt = false;
    for (size_t index = 0; index < MBR_PRIMARIES; index++) {
        const uint8_t *entry = sector + MBR_ENTRIES_OFFSET + 16 * index;
        if (entry[4] != 0) {
            table->partitions[index] = mbr_entry(sector, index);
            sound &= (entry[0] & 0x7f) == 0 && table->partitions[index].first != 0;
            gpt |= entry[4] == MBR_TYPE_GPT;
            table->exists = true;
            /* On a card that is larger than its image, the last sector may hold an older table. */
            uint64_t last = table->disk_sectors - 1;
            if (entry[4] == MBR_TYPE_GPT &&
                table->partitions[index].sectors == (last < UINT32_MAX ? last : UINT32_MAX)) {
                table->gpt.backup_sector = last;
            }
        }
    }
    /* A volume's own boot sector ends as an MBR does, with code or a sham entry for a table. */
    if (!sound && (sector[0] == 0xeb || sector[0] == 0xe9)) {
        table->exists = false;
    } else if (gpt && table->disk_sectors > 1) {
        want(table, WANTS_GPT_HEADER, 1, 1);
    } else if (gpt || !sound) {
        table->problem = BLOCK_TABLE_CORRUPT;
    } else {
        begin_next_chain(table);
    }
}

static inline void table_begin(table_t *table, uint64_t disk_sectors)
{
    memset(table, 0, sizeof(*table));
    table->disk_sectors = table->usable_end = disk_sectors;
    table->usable_first = 1;
    table->gpt.backup_sector = UINT64_MAX;
    want(table, WANTS_MBR, 0, 1);
}

/* `sectors` is what the table wanted, or NULL if that could not be read. */
static inline void table_take(table_t *table, const uint8_t *sectors)
{
    wanted_t taken = table->wanted;
    table->wanted = WANTS_NOTHING;
    if (taken == WANTS_MBR && sectors == NULL) {
        table->problem = BLOCK_TABLE_UNREADABLE;
    } else if (taken == WANTS_MBR) {
        read_mbr(table, sectors);
    } else if (taken == WANTS_LINK) {
        if (sectors == NULL) {
            table->chain.problem = BLOCK_TABLE_UNREADABLE;
        } else if (has_signature(sectors)) {
            read_link(table, sectors);
        }
        begin_next_chain(table);
    } else if (sectors == NULL) {
        give_up_gpt_copy(table, BLOCK_TABLE_UNREADABLE);
    } else if (!(taken == WANTS_GPT_HEADER ? read_gpt_header(table, sectors)
                                           : read_gpt_entries(table, sectors))) {
        give_up_gpt_copy(table, BLOCK_TABLE_CORRUPT);
    }
}

static inline bool is_in_bounds(const table_t *table, const partition_t *partition)
{
    if (partition->first < table->usable_first || partition->first >= table->usable_end ||
        partition->sectors > table->usable_end - partition->first) {
        return false;
    }
    for (unsigned index = 0; partition->container != 0 && index < table->chain.link_count;
         index++) {
        if (covers(partition, table->chain.links[index])) {
            return false;
        }
    }
    return partition->container == 0 || covers(&table->partitions[partition->container - 1],
                                               partition->first + partition->sectors - 1);
}

/*
 * A primary partition need only keep clear of the extended one, outside which no logical one is
 * granted. So a damaged chain costs no primary partition.
 */
static inline bool overlaps_another(const table_t *table, const partition_t *partition)
{
    for (unsigned index = 0; index < PARTITIONS_MAX; index++) {
        const partition_t *other = &table->partitions[index];
        bool is_rival =
            partition->container == 0 ? other->container == 0 : index + 1 != partition->container;
        if (is_rival && other != partition && other->sectors != 0 &&
            (covers(partition, other->first) || covers(other, partition->first))) {
            return true;
        }
    }
    return false;
}

/* Fills `found` with the partition of that number, or with what PARTITION_AUTO takes. */
static inline block_problem_t find_partition(const table_t *table, unsigned number,
                                             partition_t *found)
{
    bool untabled = table->problem == BLOCK_GRANTED && !table->exists;
    if (number == PARTITION_WHOLE_DISK || (number == PARTITION_AUTO && untabled)) {
        *found = (partition_t){0, table->disk_sectors, FOR_DATA, 0};
        return BLOCK_GRANTED;
    }
    if (table->problem != BLOCK_GRANTED) {
        return table->problem;
    }
    const partition_t *all = table->partitions;
    const partition_t *best = number <= PARTITIONS_MAX ? &all[number - 1] : all;
    for (unsigned index = 0; number == PARTITION_AUTO && index < PARTITIONS_MAX; index++) {
        /* An app's data may be on a primary partition of any type, so no logical one displaces it.
         */
        bool may_win =
            all[index].container == 0 || best->container != 0 || best->purpose <= FOR_BOOTING;
        best = may_win && all[index].purpose > best->purpose ? &all[index] : best;
    }
    if (untabled || best->sectors == 0 || best->purpose == FOR_NOTHING) {
        bool may_be_logical = number > MBR_PRIMARIES && table->chain.problem != BLOCK_GRANTED;
        return may_be_logical ? table->chain.problem : BLOCK_NO_PARTITION;
    }
    if (!is_in_bounds(table, best)) {
        return BLOCK_PARTITION_OUTSIDE;
    }
    if (overlaps_another(table, best)) {
        return BLOCK_PARTITION_OVERLAPS;
    }
    *found = *best;
    return BLOCK_GRANTED;
}
