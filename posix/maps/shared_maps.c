/* Keeps each MAP_SHARED copy of a file in step with the file. */
#include "posix/maps/maps.h"

#include <stdlib.h>
#include <string.h>

#include "posix/files/regular.h"

typedef struct shared {
    struct shared *next;
    map_t map;
} shared_t;

static shared_t *maps;

int shared_maps_add(const map_t *map)
{
    shared_t *shared = malloc(sizeof(shared_t));
    if (shared == NULL) {
        return -ENOMEM;
    }
    *shared = (shared_t){maps, *map};
    maps = shared;
    map->file->references++;
    return 0;
}

/* Empty if the map has no part in the range. */
static map_t part_in(const map_t *map, const uint8_t *start, size_t bytes)
{
    map_t part = *map;
    uintptr_t first = MAX((uintptr_t)map->start, (uintptr_t)start);
    uintptr_t end = MIN((uintptr_t)map->start + map->bytes, (uintptr_t)start + bytes);
    part.start = (uint8_t *)first;
    part.bytes = end - MIN(first, end);
    part.place += first - (uintptr_t)map->start;
    return part;
}

/* The link to the first map after `link` that has a part in the range, or to the list's end. */
static shared_t **find(shared_t **link, const uint8_t *start, size_t bytes)
{
    while (*link != NULL && part_in(&(*link)->map, start, bytes).bytes == 0) {
        link = &(*link)->next;
    }
    return link;
}

bool shared_maps_touch(const uint8_t *start, size_t bytes)
{
    return *find(&maps, start, bytes) != NULL;
}

int shared_maps_allow_writes(const uint8_t *start, size_t bytes)
{
    for (shared_t *shared = *find(&maps, start, bytes); shared != NULL;
         shared = *find(&shared->next, start, bytes)) {
        if ((shared->map.file->flags & O_ACCMODE) != O_RDWR) {
            return -EACCES;
        }
        shared->map.protection |= PROT_WRITE;
    }
    return 0;
}

/* Keeps what lies before and after the part. */
static void cut_out(shared_t **link, const map_t *part)
{
    shared_t *shared = *link;
    map_t after = part_in(&shared->map, part->start + part->bytes, shared->map.bytes);
    shared->map.bytes = part->start - shared->map.start;
    if (shared->map.bytes == 0) {
        *link = shared->next;
        shared->map.file->references--; /* The caller has another. */
        free(shared);
    }
    if (after.bytes > 0) {
        shared_maps_add(&after);
    }
}

/* Other threads may change the list while a write waits, so each turn searches it afresh. */
int shared_maps_write_back(const uint8_t *start, size_t bytes, bool ends)
{
    int result = 0;
    const uint8_t *end = start + bytes;
    for (shared_t **lowest; *(lowest = find(&maps, start, end - start)) != NULL;) {
        for (shared_t **link = lowest; *link; link = find(&(*link)->next, start, end - start)) {
            lowest = (*link)->map.start < (*lowest)->map.start ? link : lowest;
        }
        map_t part = part_in(&(*lowest)->map, start, end - start);
        HELD file_t *file = part.file;
        file->references++;
        if (ends) {
            cut_out(lowest, &part);
        }
        if (part.protection & PROT_WRITE) {
            int written = regular_overwrite(file, part.place, part.start, part.bytes, !ends);
            result = result < 0 ? result : written;
        }
        start = part.start + part.bytes;
    }
    return result;
}

void maps_write_all_back(void)
{
    while (maps != NULL) {
        shared_maps_write_back(maps->map.start, maps->map.bytes, true);
    }
}

void shared_maps_exchange(const file_t *file, uint64_t place, uint8_t *data, size_t bytes,
                          bool was_written)
{
    for (const shared_t *shared = maps; shared != NULL; shared = shared->next) {
        const map_t *map = &shared->map;
        uint64_t first = MAX(place, map->place);
        uint64_t end = MIN(place + bytes, map->place + map->bytes);
        if (first < end && regular_is_same(file, map->file)) {
            uint8_t *mapped = map->start + (first - map->place);
            uint8_t *moved = data + (first - place);
            memmove(was_written ? mapped : moved, was_written ? moved : mapped, end - first);
        }
    }
}
