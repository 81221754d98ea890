/*
 * A ring of the journal. It has one writer, who overwrites the oldest records and so never waits,
 * and any number of readers, who map it read-only and believe none of it.
 *
 * The writer moves `head` past a record before it overwrites that, and `tail` past a record once
 * that is whole. So it may be stopped at any instruction, and a reader can tell a torn copy.
 */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "lib/journal_config.h"

#define JOURNAL_TEXT_BYTES_MAX 2048

typedef enum {
    JOURNAL_OUTPUT,
    JOURNAL_NOTICE,
    JOURNAL_EXCEPTION, /* This kind and those below are failures. */
    JOURNAL_EXIT,
    JOURNAL_WATCHDOG,
    JOURNAL_FAULT,
    JOURNAL_PANIC,
    JOURNAL_KILL,
    JOURNAL_KINDS,
} journal_kind_t;

/* Its text follows it. */
typedef struct {
    uint64_t uptime_ns;
    uint64_t time_ns; /* since 1970. This and `boot` are only for a record of an earlier boot. */
    uint32_t boot;
    uint16_t bytes;
    uint16_t kind;
} journal_record_t;

/* Positions count every byte that was ever written. */
struct journal_ring {
    _Atomic uint64_t head, tail;
    uint8_t data[];
};

/* How far a reader has come in one ring. All zeros is the ring's very start. */
typedef struct {
    uint64_t position;
    uint64_t end; /* the tail, when the reader last looked */
    bool follows_gap;
} journal_place_t;

static inline bool journal_is_failure(unsigned kind)
{
    return kind >= JOURNAL_EXCEPTION;
}

static inline struct journal_ring *journal_ring_in(region_t memory)
{
    return (struct journal_ring *)memory.start;
}

static inline size_t journal_capacity(region_t memory)
{
    return memory.bytes - sizeof(struct journal_ring);
}

static inline void journal_copy_in(region_t memory, uint64_t position, const void *from,
                                   size_t bytes)
{
    size_t offset = position % journal_capacity(memory);
    size_t to_wrap = journal_capacity(memory) - offset;
    size_t first = bytes < to_wrap ? bytes : to_wrap;
    memcpy(journal_ring_in(memory)->data + offset, from, first);
    memcpy(journal_ring_in(memory)->data, (const uint8_t *)from + first, bytes - first);
}

static inline void journal_copy_out(region_t memory, uint64_t position, void *to, size_t bytes)
{
    size_t offset = position % journal_capacity(memory);
    size_t to_wrap = journal_capacity(memory) - offset;
    size_t first = bytes < to_wrap ? bytes : to_wrap;
    memcpy(to, journal_ring_in(memory)->data + offset, first);
    memcpy((uint8_t *)to + first, journal_ring_in(memory)->data, bytes - first);
}

/* Each ring has room for the longest record. */
static inline void journal_append(const journal_rings_t *rings, const journal_record_t *record,
                                  const void *text)
{
    region_t memory = journal_is_failure(record->kind) ? rings->failures : rings->output;
    struct journal_ring *ring = journal_ring_in(memory);
    uint64_t tail = ring->tail;
    uint64_t head = tail - ring->head <= journal_capacity(memory) ? ring->head : tail;
    size_t bytes = sizeof(*record) + record->bytes;
    while (tail - head + bytes > journal_capacity(memory)) {
        journal_record_t oldest;
        journal_copy_out(memory, head, &oldest, sizeof(oldest));
        size_t oldest_bytes = sizeof(oldest) + oldest.bytes;
        head = oldest_bytes <= tail - head ? head + oldest_bytes : tail;
    }
    ring->head = head;
    atomic_thread_fence(memory_order_release);
    journal_copy_in(memory, tail, record, sizeof(*record));
    journal_copy_in(memory, tail + sizeof(*record), text, record->bytes);
    ring->tail = tail + bytes;
}

/* Reader: lets `place` go on to what has been written by now, which is at most one ring's worth. */
static inline void journal_look_at(region_t memory, journal_place_t *place)
{
    place->end = journal_ring_in(memory)->tail;
    if (place->end - place->position > journal_capacity(memory)) {
        uint64_t head = journal_ring_in(memory)->head;
        place->position = place->end - head <= journal_capacity(memory) ? head : place->end;
        place->follows_gap = true;
    }
}

/* Reader: copies the next record, and its text unless `text` is NULL. False if there is none. */
static inline bool journal_peek(region_t memory, journal_place_t *place, journal_record_t *record,
                                void *text)
{
    while (place->position < place->end) {
        journal_copy_out(memory, place->position, record, sizeof(*record));
        bool fits = record->bytes <= JOURNAL_TEXT_BYTES_MAX &&
                    sizeof(*record) + record->bytes <= place->end - place->position;
        if (fits && text != NULL) {
            journal_copy_out(memory, place->position + sizeof(*record), text, record->bytes);
        }
        atomic_thread_fence(memory_order_acquire);
        uint64_t head = journal_ring_in(memory)->head;
        if (fits && head <= place->position) {
            return true;
        }
        place->position = head > place->position ? head : place->end;
        place->follows_gap = true;
    }
    return false;
}

/* Reader: moves past the record that journal_peek has given. */
static inline void journal_pass(journal_place_t *place, const journal_record_t *record)
{
    place->position += sizeof(*record) + record->bytes;
    place->follows_gap = false;
}
