#include "posix/pages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/c_heap.h"

enum {
    PAGE_FREE,
    PAGE_TAKEN,
    PAGE_PRESERVED
};

static const region_t *const heap = &app_config->heap;
static uint8_t *states;
static size_t free_end; /* No page from this one up is free. */

/* An app in C shares its heap with the runtime's malloc, and a program for Linux does not. */
static heap_ends_t *ends(void)
{
    static heap_ends_t own;
    return heap->start == app_config->c_heap.start ? &c_heap_ends : &own;
}

static size_t page_count(void)
{
    return heap->bytes / PAGE_BYTES;
}

static size_t page_at(const uint8_t *address)
{
    return (size_t)(address - heap->start) / PAGE_BYTES;
}

static size_t first_page(void)
{
    return pages_round_up(ends()->low_bytes) / PAGE_BYTES;
}

static bool has_table(void)
{
    if (states == NULL) {
        states = calloc(page_count(), sizeof(*states));
        free_end = page_count();
    }
    return states != NULL;
}

bool pages_hold(const uint8_t *start, size_t bytes)
{
    return has_table() && start >= heap->start && page_at(start) >= first_page() &&
           page_at(start) <= page_count() && bytes / PAGE_BYTES <= page_count() - page_at(start);
}

size_t pages_taken_bytes(const uint8_t *start, size_t bytes)
{
    size_t count = 0;
    for (size_t page = page_at(start); page < page_at(start + bytes); page++) {
        count += states[page] != PAGE_FREE;
    }
    return count * PAGE_BYTES;
}

void pages_mark(const uint8_t *start, size_t bytes, bool is_taken)
{
    size_t first = page_at(start);
    size_t count = bytes / PAGE_BYTES;
    size_t lowest = (heap->bytes - ends()->high_bytes) / PAGE_BYTES;
    memset(states + first, is_taken ? PAGE_TAKEN : PAGE_FREE, count);
    if (is_taken) {
        lowest = MIN(lowest, first);
    } else {
        free_end = MAX(free_end, first + count);
    }
    while (lowest < page_count() && states[lowest] == PAGE_FREE) {
        lowest++;
    }
    while (free_end > 0 && states[free_end - 1] != PAGE_FREE) {
        free_end--;
    }
    ends()->high_bytes = heap->bytes - lowest * PAGE_BYTES;
}

void pages_preserve(const uint8_t *start, size_t bytes)
{
    memset(states + page_at(start), PAGE_PRESERVED, bytes / PAGE_BYTES);
}

bool page_is_preserved(const uint8_t *start)
{
    return states[page_at(start)] == PAGE_PRESERVED;
}

uint8_t *pages_take(size_t bytes)
{
    if (!has_table()) {
        return NULL;
    }
    size_t lowest = first_page();
    for (size_t page = free_end, run = 0; page > lowest;) {
        run = states[--page] != PAGE_FREE ? 0 : run + 1;
        if (run == bytes / PAGE_BYTES) {
            uint8_t *start = heap->start + page * PAGE_BYTES;
            pages_mark(start, bytes, true);
            return start;
        }
    }
    return NULL;
}

size_t pages_free_bytes(void)
{
    size_t bytes = (page_count() - MIN(first_page(), page_count())) * PAGE_BYTES;
    const uint8_t *start = heap->start + first_page() * PAGE_BYTES;
    return bytes - (has_table() ? pages_taken_bytes(start, bytes) : 0);
}

/* The break of an app in C is its malloc's, and stays where it is. */
static long sys_brk(uintptr_t wanted)
{
    heap_ends_t *now = ends();
    size_t bytes = wanted - (uintptr_t)heap->start;
    if (now != &c_heap_ends && bytes <= heap->bytes - now->high_bytes) {
        memset(heap->start + now->low_bytes, 0, bytes - MIN(bytes, now->low_bytes));
        now->low_bytes = bytes;
    }
    return (long)(heap->start + now->low_bytes);
}
SYSTEM_CALL(brk, sys_brk, 1)

static long sys_sysinfo(struct sysinfo *info)
{
    memset(info, 0, offsetof(struct sysinfo, __reserved)); /* The rest is musl's alone. */
    info->uptime = timer_now_ns() / NS_PER_S;
    info->totalram = heap->bytes;
    info->freeram = pages_free_bytes();
    info->procs = 1;
    info->mem_unit = 1;
    return 0;
}
SYSTEM_CALL(sysinfo, sys_sysinfo, 1)
