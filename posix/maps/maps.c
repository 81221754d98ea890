#include "posix/maps/maps.h"

#include <string.h>

#include "lib/pd.h"
#include "posix/pages.h"
#include "posix/transfers.h"

#define BYTES_MAX ((size_t)1 << 47)

static bool is_aligned(const uint8_t *address)
{
    return (uintptr_t)address % PAGE_BYTES == 0;
}

int map_fill(const map_t *map)
{
    ssize_t filled = 0;
    if (map->file != NULL) {
        uint64_t place = map->place;
        filled = file_read(map->file, &(transfer_t){map->start, map->bytes, .place = &place});
    }
    if (filled >= 0) {
        memset(map->start + filled, 0, map->bytes - filled);
    }
    return (int)MIN(filled, 0);
}

static int check_file(const map_t *map)
{
    if (map->file == NULL) {
        return -EBADF;
    }
    int access = map->file->flags & O_ACCMODE;
    bool changes_it = (map->flags & MAP_SHARED) && (map->protection & PROT_WRITE);
    if (access == O_WRONLY || (changes_it && access != O_RDWR)) {
        return -EACCES;
    }
    return map->file->kind->seek == NULL || S_ISDIR(map->file->kind->type) ? -ENODEV : 0;
}

/* Many programs abort at this, with no word of why. */
static int refuse_for_room(void)
{
    static bool is_told;
    if (!is_told) {
        is_told = true;
        pd_notice("its heap has no room for a memory map; you may need to raise `heap`");
    }
    return -ENOMEM;
}

static int find_room(map_t *map)
{
    if (!(map->flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))) {
        map->start = pages_take(map->bytes);
        return map->start != NULL ? 0 : refuse_for_room();
    }
    if (!is_aligned(map->start) || !pages_hold(map->start, map->bytes)) {
        return is_aligned(map->start) ? -ENOMEM : -EINVAL;
    }
    if (!(map->flags & MAP_FIXED) && pages_taken_bytes(map->start, map->bytes) > 0) {
        return -EEXIST;
    }
    pages_mark(map->start, map->bytes, true);
    shared_maps_write_back(map->start, map->bytes, true);
    return 0;
}

static long sys_mmap(uint8_t *start, size_t bytes, int protection, int flags, int number,
                     uint64_t place)
{
    if (bytes == 0 || place % PAGE_BYTES != 0 || !(flags & (MAP_SHARED | MAP_PRIVATE))) {
        return -EINVAL;
    }
    HELD file_t *file = flags & MAP_ANONYMOUS ? NULL : descriptor_hold(number);
    map_t map = {start, pages_round_up(bytes), protection, flags, file, place};
    long result = flags & MAP_ANONYMOUS ? 0 : check_file(&map);
    if (result < 0 || bytes > BYTES_MAX) {
        return result < 0 ? result : -ENOMEM;
    }
    if (placed_map != NULL && (result = placed_map(&map)) != 0) {
        return result;
    }
    if ((result = protection & PROT_EXEC ? -EACCES : find_room(&map)) < 0) {
        return result;
    }
    if (file != NULL || (flags & MAP_SHARED)) {
        pages_preserve(map.start, map.bytes);
    }
    result = map_fill(&map);
    if (result == 0 && file != NULL && S_ISREG(file->kind->type) && (flags & MAP_SHARED)) {
        result = shared_maps_add(&map);
    }
    if (result < 0) {
        pages_mark(map.start, map.bytes, false);
    }
    return result < 0 ? result : (long)map.start;
}
SYSTEM_CALL(mmap, sys_mmap, 6)

static long sys_munmap(uint8_t *start, size_t bytes)
{
    if (!is_aligned(start) || bytes == 0 || bytes > BYTES_MAX) {
        return -EINVAL;
    }
    bytes = pages_round_up(bytes);
    if (pages_hold(start, bytes)) {
        shared_maps_write_back(start, bytes, true);
        pages_mark(start, bytes, false);
    }
    return 0;
}
SYSTEM_CALL(munmap, sys_munmap, 2)

/* Outside the heap lie the program and its stack, which are always there. */
static int check_range(const uint8_t *start, size_t bytes)
{
    if (!is_aligned(start) || bytes > BYTES_MAX) {
        return is_aligned(start) ? -ENOMEM : -EINVAL;
    }
    bytes = pages_round_up(bytes);
    return pages_hold(start, bytes) && pages_taken_bytes(start, bytes) < bytes ? -ENOMEM : 0;
}

static long move_to(uint8_t *start, size_t old_bytes, map_t target)
{
    int result = shared_maps_touch(start, old_bytes) ? -ENOMEM : find_room(&target);
    if (result < 0) {
        return result;
    }
    size_t kept_bytes = MIN(old_bytes, target.bytes);
    memcpy(target.start, start, kept_bytes);
    memset(target.start + kept_bytes, 0, target.bytes - kept_bytes);
    if (page_is_preserved(start)) {
        pages_preserve(target.start, kept_bytes);
    }
    pages_mark(start, old_bytes, false);
    return (long)target.start;
}

static long sys_mremap(uint8_t *start, size_t old_bytes, size_t bytes, int flags, uint8_t *wanted)
{
    bool is_fixed = flags == (MREMAP_MAYMOVE | MREMAP_FIXED);
    if (!is_aligned(start) || bytes == 0 || old_bytes == 0 ||
        ((flags & ~MREMAP_MAYMOVE) && !is_fixed)) {
        return -EINVAL;
    }
    if (check_range(start, old_bytes) < 0 || !pages_hold(start, pages_round_up(old_bytes))) {
        return -EFAULT;
    }
    old_bytes = pages_round_up(old_bytes);
    bytes = pages_round_up(MIN(bytes, BYTES_MAX));
    if (is_fixed) {
        bool overlaps = wanted < start + old_bytes && (uintptr_t)start < (uintptr_t)wanted + bytes;
        return overlaps ? -EINVAL
                        : move_to(start, old_bytes, (map_t){wanted, bytes, .flags = MAP_FIXED});
    }
    if (bytes <= old_bytes) {
        sys_munmap(start + bytes, old_bytes - bytes);
        return (long)start;
    }
    if (shared_maps_touch(start, old_bytes)) {
        return -ENOMEM;
    }
    if (!pages_hold(start, bytes) || pages_taken_bytes(start, bytes) > old_bytes) {
        return flags & MREMAP_MAYMOVE ? move_to(start, old_bytes, (map_t){.bytes = bytes})
                                      : -ENOMEM;
    }
    pages_mark(start + old_bytes, bytes - old_bytes, true);
    memset(start + old_bytes, 0, bytes - old_bytes);
    return (long)start;
}
SYSTEM_CALL(mremap, sys_mremap, 5)

/* No right can be taken away, and none is given that the build did not give. */
static long sys_mprotect(uint8_t *start, size_t bytes, int protection)
{
    int result = check_range(start, bytes);
    bool is_data = (protection & PROT_WRITE) || pages_hold(start, pages_round_up(bytes));
    if (result < 0 || ((protection & PROT_EXEC) && is_data)) {
        return result < 0 ? result : -EACCES;
    }
    return protection & PROT_WRITE ? shared_maps_allow_writes(start, pages_round_up(bytes)) : 0;
}
SYSTEM_CALL(mprotect, sys_mprotect, 3)

/*
 * Nothing takes pages back lazily, so MADV_FREE is refused, as by a kernel that lacks it. Redis
 * would otherwise want to fork in order to test it, and would not start.
 */
static long sys_madvise(uint8_t *start, size_t bytes, int advice)
{
    bool is_known = advice >= MADV_NORMAL && advice <= MADV_PAGEOUT && advice != MADV_FREE;
    int result = is_known ? check_range(start, bytes) : -EINVAL;
    bytes = pages_round_up(bytes);
    if (result == 0 && advice == MADV_DONTNEED && pages_hold(start, bytes)) {
        for (uint8_t *page = start; page < start + bytes; page += PAGE_BYTES) {
            if (!page_is_preserved(page)) {
                memset(page, 0, PAGE_BYTES); /* Allocators count on that. */
            }
        }
    }
    return result;
}
SYSTEM_CALL(madvise, sys_madvise, 3)

static long sys_msync(uint8_t *start, size_t bytes, int flags)
{
    int how = flags & ~MS_INVALIDATE;
    int result =
        how == 0 || how == MS_SYNC || how == MS_ASYNC ? check_range(start, bytes) : -EINVAL;
    return result < 0 ? result : shared_maps_write_back(start, pages_round_up(bytes), false);
}
SYSTEM_CALL(msync, sys_msync, 3)

/* Nothing is ever paged out. */
SYSTEM_CALL(mlock, call_succeeds, 0)
SYSTEM_CALL(mlock2, call_succeeds, 0)
SYSTEM_CALL(munlock, call_succeeds, 0)
SYSTEM_CALL(mlockall, call_succeeds, 0)
SYSTEM_CALL(munlockall, call_succeeds, 0)
