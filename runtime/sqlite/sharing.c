#include "runtime/sqlite/sharing.h"

#include <string.h>

#include "runtime/macros.h"
#include "runtime/sqlite/file.h"

#define BACKFILL_PLACE                                                                             \
    96 /* in the index: how many frames of the log the database has been given                     \
        */

typedef struct wal_index {
    void **regions;
    int count;
} wal_index_t;

/* What the other connections to the same file hold between them. */
typedef struct {
    int lock;
    wal_index_t *wal_index;
    unsigned shared_slots, exclusive_slots;
} held_t;

/* By node, since FAT has many spellings of one name. */
static held_t held_by_others(const file_t *self)
{
    held_t held = {0};
    for (const file_t *other = sqlite_files; other != NULL; other = other->next) {
        if (other != self && other->handle != NULL && other->handle->node == self->handle->node) {
            held.lock = MAX(held.lock, other->lock);
            held.wal_index = other->wal_index != NULL ? other->wal_index : held.wal_index;
            held.shared_slots |= other->shared_slots;
            held.exclusive_slots |= other->exclusive_slots;
        }
    }
    return held;
}

int sharing_lock(sqlite3_file *base, int level)
{
    file_t *self = (file_t *)base;
    if (level <= self->lock) {
        return SQLITE_OK;
    }
    int others = held_by_others(self).lock;
    if (others >= (level == SQLITE_LOCK_SHARED ? SQLITE_LOCK_PENDING : SQLITE_LOCK_RESERVED)) {
        return SQLITE_BUSY;
    }
    if (level == SQLITE_LOCK_EXCLUSIVE && others != SQLITE_LOCK_NONE) {
        if (self->lock == SQLITE_LOCK_RESERVED) { /* No new reader may keep the writer waiting. */
            self->lock = SQLITE_LOCK_PENDING;
        }
        return SQLITE_BUSY;
    }
    self->lock = level;
    return SQLITE_OK;
}

int sharing_unlock(sqlite3_file *base, int level)
{
    file_t *self = (file_t *)base;
    self->lock = MIN(self->lock, level);
    return SQLITE_OK;
}

int sharing_is_reserved(sqlite3_file *base, int *answer)
{
    const file_t *self = (file_t *)base;
    int others = held_by_others(self).lock;
    *answer = MAX(self->lock, others) >= SQLITE_LOCK_RESERVED;
    return SQLITE_OK;
}

static void *allocate_zeros(int bytes)
{
    void *memory = sqlite3_malloc(bytes);
    return memory != NULL ? memset(memory, 0, bytes) : NULL;
}

static bool add_region(wal_index_t *index, int bytes)
{
    void **regions = (void **)sqlite3_realloc64((void *)index->regions,
                                                ((size_t)index->count + 1) * sizeof(void *));
    if (regions == NULL) {
        return false;
    }
    index->regions = regions;
    if ((regions[index->count] = allocate_zeros(bytes)) == NULL) {
        return false;
    }
    index->count++;
    return true;
}

int sharing_map(sqlite3_file *base, int number, int bytes, int extend, void volatile **region)
{
    file_t *self = (file_t *)base;
    *region = NULL;
    if (self->wal_index == NULL && (self->wal_index = held_by_others(self).wal_index) == NULL &&
        (self->wal_index = allocate_zeros(sizeof(wal_index_t))) == NULL) {
        return SQLITE_NOMEM;
    }
    wal_index_t *index = self->wal_index;
    while (extend && index->count <= number) {
        if (!add_region(index, bytes)) {
            return SQLITE_NOMEM;
        }
    }
    *region = number < index->count ? index->regions[number] : NULL;
    return SQLITE_OK;
}

int sharing_lock_slots(sqlite3_file *base, int first, int count, int flags)
{
    file_t *self = (file_t *)base;
    unsigned slots = ((1U << count) - 1) << first;
    if (flags & SQLITE_SHM_UNLOCK) {
        if (self->checkpoint_code != SQLITE_OK) { /* The next checkpoint must copy it all again. */
            memset((uint8_t *)self->wal_index->regions[0] + BACKFILL_PLACE, 0, sizeof(uint32_t));
            self->checkpoint_code = SQLITE_OK;
        }
        self->shared_slots &= ~slots;
        self->exclusive_slots &= ~slots;
        return SQLITE_OK;
    }
    held_t held = held_by_others(self);
    bool is_shared = flags & SQLITE_SHM_SHARED;
    if (slots & (held.exclusive_slots | (is_shared ? 0 : held.shared_slots))) {
        return SQLITE_BUSY;
    }
    *(is_shared ? &self->shared_slots : &self->exclusive_slots) |= slots;
    return SQLITE_OK;
}

/* An app has one core. */
void sharing_barrier(sqlite3_file *base)
{
    (void)base;
}

/* The index goes with its last user. The next makes it again from the log. */
int sharing_unmap(sqlite3_file *base, int remove)
{
    (void)remove;
    file_t *self = (file_t *)base;
    wal_index_t *index = self->wal_index;
    if (index != NULL && held_by_others(self).wal_index == NULL) {
        while (index->count > 0) {
            sqlite3_free(index->regions[--index->count]);
        }
        sqlite3_free((void *)index->regions);
        sqlite3_free(index);
    }
    self->wal_index = NULL;
    self->shared_slots = self->exclusive_slots = 0;
    return SQLITE_OK;
}
