/*
 * In place of py/gc.c's marking and sweeping, on the same tables.
 *
 * That file puts every child of an object on its stack, reads the whole heap again each time the
 * stack overflows, and sweeps block by block. Here the stack grows only with the depth of the data,
 * an overflow notes where to come back to, and the sweep takes a word of the table at a time, in
 * the regions that are in use.
 */
#include "micropython-port/vm.h"
#include "micropython-port/vm/blocks.h"

#define WORD_BLOCKS ((size_t)32)
#define NO_REGION UINT32_MAX

/* A C stack has the sanitizer's red zones in it, and a thread's is in the heap. */
#define READS_STACKS __attribute__((no_sanitize("address")))

_Static_assert(REGION_BLOCKS == 64 * WORD_BLOCKS, "`deferred` has a bit for each word");
_Static_assert(BLOCK_BYTES == 1 << 5 && sizeof(uintptr_t) == 8, "the marking assumes these");

region_t *heap_regions;
static uint32_t first_deferred = NO_REGION;

void collector_init(uint8_t *heap, size_t bytes)
{
    size_t region_bytes = (bytes / (REGION_BLOCKS * BLOCK_BYTES) + 1) * sizeof(region_t);
    heap_regions = memset(heap, 0, region_bytes);
    gc_init(heap + region_bytes, heap + bytes);
    allocator_rewind();
}

/* Marking */

static MP_NOINLINE void defer(size_t block)
{
    region_t *region = &heap_regions[block / REGION_BLOCKS];
    if (region->deferred == 0) {
        region->next_deferred = first_deferred;
        first_deferred = block / REGION_BLOCKS;
    }
    region->deferred |= (uint64_t)1 << (block / WORD_BLOCKS % 64);
}

/* Copies of the heap's fields, which the compiler can keep in registers while the table changes */
typedef struct {
    uintptr_t pool;
    size_t block_count;
    byte *table;
    region_t *regions;
    size_t *top; /* of a stack of the runs of blocks that are yet to be read: first, and end */
} marker_t;

#define STACK MP_STATE_MEM(gc_block_stack)

static inline marker_t new_marker(void)
{
    return (marker_t){(uintptr_t)AREA.gc_pool_start, BLOCK_COUNT, AREA.gc_alloc_table_start,
                      heap_regions, STACK};
}

static inline __attribute__((always_inline)) void visit(marker_t *marker, uintptr_t word)
{
    /* An address that is not a block's comes out too large. */
    size_t block = __builtin_rotateright64(word - marker->pool, 5);
    if (MP_LIKELY(block >= marker->block_count)) {
        return;
    }
    uint32_t kinds;
    memcpy(&kinds, &marker->table[block / 4], sizeof kinds);
    uint32_t own = kinds >> (block % 4 * 2);
    if ((own & KIND_MASK) != HEAD) {
        return;
    }
    marker->table[block / 4] = kinds | MARKED << (block % 4 * 2);
    marker->regions[block / REGION_BLOCKS].has_marks = true;
    if (MP_UNLIKELY(marker->top == STACK + MICROPY_ALLOC_GC_STACK_SIZE)) {
        defer(block);
        return;
    }
    *marker->top++ = block;
    *marker->top++ = (own >> 2 & KIND_MASK) == TAIL ? end_of_object(block) : block + 1;
}

/* The rest of an object waits under the children of one block, so a long list takes one entry. */
READS_STACKS static void read_stacked(size_t *top)
{
    marker_t marker = new_marker();
    for (marker.top = top; marker.top != STACK;) {
        size_t block = marker.top[-2];
        if (block + 1 == marker.top[-1]) {
            marker.top -= 2;
        } else {
            marker.top[-2]++;
        }
        const uintptr_t *words = (const uintptr_t *)(marker.pool + block * BLOCK_BYTES);
        visit(&marker, words[0]);
        visit(&marker, words[1]);
        visit(&marker, words[2]);
        visit(&marker, words[3]);
    }
}

static void mark_from_deferred(void)
{
    while (first_deferred != NO_REGION) {
        region_t *region = &heap_regions[first_deferred];
        size_t start = first_deferred * REGION_BLOCKS;
        uint64_t words = region->deferred;
        first_deferred = region->next_deferred;
        region->deferred = 0;
        for (; words != 0; words &= words - 1) {
            size_t first = start + __builtin_ctzll(words) * WORD_BLOCKS;
            for (size_t block = first; block < MIN(first + WORD_BLOCKS, BLOCK_COUNT); block++) {
                if (kind_of(block) == MARKED) {
                    STACK[0] = block;
                    STACK[1] = end_of_object(block);
                    read_stacked(STACK + 2);
                }
            }
        }
    }
}

READS_STACKS void gc_collect_root(void **ptrs, size_t len)
{
    marker_t marker = new_marker();
    for (size_t index = 0; index < len; index++) {
        visit(&marker, (uintptr_t)ptrs[index]);
        if (marker.top != STACK) {
            read_stacked(marker.top);
            marker.top = STACK;
        }
    }
}

void collector_keep_unread(const void *allocation)
{
    size_t block = block_of(allocation);
    AREA.gc_alloc_table_start[block / 4] |= MARKED << (block % 4 * 2);
    heap_regions[block / REGION_BLOCKS].has_marks = true;
}

void gc_collect_start(void)
{
    MP_STATE_THREAD(gc_lock_depth) |= GC_COLLECT_FLAG;
    MP_STATE_MEM(gc_alloc_amount) = 0;
    /* MicroPython keeps its roots between these two. */
    void **first = (void **)&MP_STATE_THREAD(dict_locals);
    gc_collect_root(first, (void **)&MP_STATE_VM(qstr_last_chunk) - first);
}

/* Sweeping */

static void finalise(size_t block)
{
    mp_obj_base_t *object = memory_of(block);
    mp_obj_t method[2] = {MP_OBJ_NULL};
    if (object->type != NULL) {
        mp_load_method_maybe(MP_OBJ_FROM_PTR(object), MP_QSTR___del__, method);
    }
    if (method[0] != MP_OBJ_NULL) {
        mp_sched_lock();
        mp_call_function_1_protected(method[0], method[1]);
        mp_sched_unlock();
    }
    AREA.gc_finaliser_table_start[block / 8] &= ~finaliser_bit(block);
}

static void finalise_dead(size_t start, size_t end)
{
    for (; start < end; start += 64) {
        uint64_t bits;
        memcpy(&bits, &AREA.gc_finaliser_table_start[start / 8], sizeof bits);
        for (; bits != 0; bits &= bits - 1) {
            size_t block = start + __builtin_ctzll(bits);
            if (block < end && kind_of(block) == HEAD) {
                finalise(block);
            }
        }
    }
}

/* `*is_dead` is about the block before these, and then about the last of them. */
static inline void sweep_word(byte *table, size_t bytes, bool *is_dead)
{
    uint64_t kinds = 0;
    memcpy(&kinds, table, bytes);
    uint64_t low = kinds & LOW_BITS, high = kinds >> 1 & LOW_BITS;
    uint64_t dead_heads = low & ~high, tails = (high & ~low) * KIND_MASK;
    /* A 1 that is added just after a dead head carries through all its tails, and clears them. */
    uint64_t live_tails = tails & (tails + (dead_heads << 2 | *is_dead));
    *is_dead = (dead_heads | (tails & ~live_tails)) >> 62 != 0;
    kinds = (low & high) | (live_tails & ~LOW_BITS);
    memcpy(table, &kinds, bytes);
}

static bool sweep_blocks(size_t start, size_t end, bool is_dead)
{
    byte *table = &AREA.gc_alloc_table_start[start / 4];
    size_t bytes = (end - start) / 4;
    for (; bytes >= sizeof(uint64_t); bytes -= sizeof(uint64_t), table += sizeof(uint64_t)) {
        sweep_word(table, sizeof(uint64_t), &is_dead);
    }
    if (bytes > 0) {
        sweep_word(table, bytes, &is_dead);
    }
    return is_dead;
}

static size_t end_of_region(size_t start)
{
    return MIN(start + REGION_BLOCKS, BLOCK_COUNT);
}

static void sweep(void)
{
    size_t last_used = 0;
    bool is_dead = true;
    for (size_t start = 0; start <= AREA.gc_last_used_block; start += REGION_BLOCKS) {
        region_t *region = &heap_regions[start / REGION_BLOCKS];
        bool has_tails = kind_of(start) == TAIL;
        if (region->has_marks || (has_tails && !is_dead)) {
            is_dead = sweep_blocks(start, end_of_region(start), is_dead);
            last_used = end_of_region(start) - 1;
        } else if (region->is_used || has_tails) {
            memset(&AREA.gc_alloc_table_start[start / 4], 0, (end_of_region(start) - start) / 4);
            is_dead = true;
        }
        region->is_used = region->has_marks;
        region->has_marks = false;
    }
    AREA.gc_last_used_block = last_used;
}

void gc_collect_end(void)
{
    mark_from_deferred();
    for (size_t start = 0; start <= AREA.gc_last_used_block; start += REGION_BLOCKS) {
        if (heap_regions[start / REGION_BLOCKS].is_used) {
            finalise_dead(start, end_of_region(start));
        }
    }
    sweep();
    allocator_rewind();
    MP_STATE_THREAD(gc_lock_depth) &= ~GC_COLLECT_FLAG;
}

void gc_sweep_all(void)
{
    MP_STATE_THREAD(gc_lock_depth) |= GC_COLLECT_FLAG;
    gc_collect_end();
}
