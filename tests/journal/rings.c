/* The journal's ring against a model, under a writer that races, and under one that lies. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "lib/journal.h"

#define RING_BYTES 4096
#define LONGEST_BYTES (sizeof(journal_record_t) + JOURNAL_TEXT_BYTES_MAX)

static journal_rings_t rings;
static unsigned round_count;
static char text[JOURNAL_TEXT_BYTES_MAX];

/* A record's number decides its length and its text. */
static size_t bytes_of(uint64_t number)
{
    uint64_t mixed = number * 0x9e3779b97f4a7c15U >> 32;
    return mixed % 16 == 0 ? JOURNAL_TEXT_BYTES_MAX - mixed / 16 % 3 : mixed / 16 % 90;
}

static void append(uint64_t number)
{
    char own[JOURNAL_TEXT_BYTES_MAX];
    memset(own, (char)number, sizeof(own));
    const journal_record_t record = {.uptime_ns = number, .bytes = bytes_of(number)};
    journal_append(&rings, &record, own);
}

/* Returns the number that should come next. */
static uint64_t read_some(journal_place_t *place, uint64_t expected, unsigned most)
{
    journal_record_t record;
    for (; most > 0 && journal_peek(rings.output, place, &record, text); most--) {
        assert(place->follows_gap ? record.uptime_ns > expected : record.uptime_ns == expected);
        assert(record.bytes == bytes_of(record.uptime_ns));
        for (size_t index = 0; index < record.bytes; index++) {
            assert(text[index] == (char)record.uptime_ns);
        }
        expected = record.uptime_ns + 1;
        journal_pass(place, &record);
    }
    return expected;
}

static void keeps_the_newest_that_fit(void)
{
    journal_place_t place = {0};
    uint64_t written = 0, expected = 0;
    for (unsigned round = 0; round < round_count; round++) {
        for (int left = rand() % 2 ? rand() % 4 : rand() % 60; left > 0; left--) {
            append(written++);
        }
        uint64_t oldest = written;
        for (size_t used = 0; oldest > 0; oldest--) {
            used += sizeof(journal_record_t) + bytes_of(oldest - 1);
            if (used > journal_capacity(rings.output)) {
                break;
            }
        }
        journal_place_t fresh = {0};
        journal_look_at(rings.output, &fresh);
        assert(written == 0 || read_some(&fresh, 0, 1) == oldest + 1);
        assert(read_some(&fresh, written == 0 ? 0 : oldest + 1, -1) == written);
        if (rand() % 2) {
            journal_look_at(rings.output, &place);
        }
        expected = read_some(&place, expected, rand() % 40);
    }
}

static void *write_all(void *count)
{
    for (uint64_t number = 0; number < *(uint64_t *)count; number++) {
        append(number);
    }
    return NULL;
}

static void gives_no_torn_record(void)
{
    uint64_t count = UINT64_C(50) * round_count;
    pthread_t writer;
    assert(pthread_create(&writer, NULL, write_all, &count) == 0);
    journal_place_t place = {0};
    for (uint64_t expected = 0; expected < count; expected = read_some(&place, expected, -1)) {
        journal_look_at(rings.output, &place);
    }
    pthread_join(writer, NULL);
}

static uint64_t awkward(uint64_t near)
{
    const uint64_t choices[] = {near, near + rand() % 9000, near - rand() % 9000, -(rand() % 9000),
                                (uint64_t)rand() << 33};
    return choices[rand() % 5];
}

/* The sanitizer watches the bounds. */
static void bounds_the_work_that_a_liar_causes(void)
{
    struct journal_ring *ring = journal_ring_in(rings.output);
    journal_place_t place = {0};
    for (unsigned round = 0; round < round_count; round++) {
        for (int left = rand() % 200; left > 0; left--) {
            ring->data[rand() % journal_capacity(rings.output)] = rand() % 2 ? 0 : rand();
        }
        ring->tail = awkward(ring->tail);
        ring->head = awkward(ring->tail);
        journal_look_at(rings.output, &place);
        journal_record_t record;
        for (size_t taken = 0; journal_peek(rings.output, &place, &record, text);) {
            journal_pass(&place, &record);
            taken += sizeof(record) + record.bytes;
            assert(taken <= RING_BYTES);
            ring->head = rand() % 8 ? ring->head : awkward(place.position);
        }
        append(round); /* as the liar's next life would */
    }
}

int main(int count, char **arguments)
{
    _Static_assert(LONGEST_BYTES < RING_BYTES, "a record must fit");
    assert(count == 3);
    srand(atoi(arguments[1]));
    round_count = atoi(arguments[2]);
    void (*const checks[])(void) = {keeps_the_newest_that_fit, gives_no_torn_record,
                                    bounds_the_work_that_a_liar_causes};
    for (size_t index = 0; index < sizeof(checks) / sizeof(*checks); index++) {
        rings.output = (region_t){calloc(1, RING_BYTES), RING_BYTES};
        checks[index]();
        free(rings.output.start);
    }
}
