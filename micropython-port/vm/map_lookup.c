/*
 * In front of py/map.c's mp_map_lookup, for names: attributes, globals and methods.
 *
 * Its cache has one guess for each name, whatever the map. It also fills a table to the brim, so a
 * name that is absent, as a method's is from an instance, is sought in every slot with a division.
 */
#include "py/obj.h"
#include "py/runtime.h"

#define GUESSES 8192
#define SCANNED_SLOTS_MAX 47 /* Reading that many is as quick as hashing and probing. */

mp_map_elem_t *upstream_map_lookup(mp_map_t *map, mp_obj_t index, mp_map_lookup_kind_t kind);

/* The slot where a name was last found in a table. A guess is checked, so none can be stale. */
static uint16_t guesses[GUESSES];

static mp_map_elem_t *scan(mp_map_elem_t *slot, size_t count, mp_obj_t name)
{
    for (; count >= 4; count -= 4, slot += 4) {
        if (slot[0].key == name || slot[1].key == name || slot[2].key == name ||
            slot[3].key == name) {
            break;
        }
    }
    for (; count > 0; count--, slot++) {
        if (slot->key == name) {
            return slot;
        }
    }
    return NULL;
}

static mp_map_elem_t *remember(const mp_map_t *map, mp_map_elem_t *found, uint16_t *guess)
{
    if (found != NULL) {
        *guess = (uint16_t)(found - map->table);
    }
    return found;
}

static MP_NOINLINE mp_map_elem_t *ask_upstream(mp_map_t *map, mp_obj_t name,
                                               mp_map_lookup_kind_t kind, uint16_t *guess)
{
    return remember(map, upstream_map_lookup(map, name, kind), guess);
}

static MP_NOINLINE mp_map_elem_t *search(mp_map_t *map, mp_obj_t name, mp_map_lookup_kind_t kind,
                                         uint16_t *guess)
{
    if (kind != MP_MAP_LOOKUP || !map->all_keys_are_qstrs || !mp_obj_is_qstr(name) ||
        (!map->is_ordered && map->alloc > SCANNED_SLOTS_MAX)) {
        return ask_upstream(map, name, kind, guess);
    }
    return remember(map, scan(map->table, map->is_ordered ? map->used : map->alloc, name), guess);
}

mp_map_elem_t *mp_map_lookup(mp_map_t *map, mp_obj_t index, mp_map_lookup_kind_t lookup_kind)
{
    uint16_t *guess = &guesses[(((uintptr_t)map->table ^ (uintptr_t)index) >> 3) % GUESSES];
    if (lookup_kind != MP_MAP_LOOKUP_REMOVE_IF_FOUND && *guess < map->alloc &&
        map->table[*guess].key == index) {
        return &map->table[*guess];
    }
    return search(map, index, lookup_kind, guess);
}
