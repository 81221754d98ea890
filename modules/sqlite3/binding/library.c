/* SQLite's life within one interpreter: its memory, which is Python's heap, and its end. */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "py/cstack.h"

#include "runtime/app.h"
#include "runtime/sqlite/vfs.h"

#define HEAP_SHARE 4 /* Beyond this part of the heap, its caches stop growing. */
#define STACK_MARGIN_USED_BYTES (MICROPY_STACK_CHECK_MARGIN / 4)

typedef struct {
    uint64_t bytes;
    uint8_t data[];
} block_t;

static database_t **databases; /* in a tracked block, where the collector sees it */

/*
 * The collector reads tracked blocks, so they keep the Python objects that they point to. SQLite
 * has no limit on how deeply views and triggers nest, but each level asks for memory.
 */
static void *allocate(int bytes)
{
    if (mp_cstack_usage() > MP_STATE_THREAD(stack_limit) + STACK_MARGIN_USED_BYTES) {
        return NULL;
    }
    block_t *block = m_tracked_calloc(1, sizeof(block_t) + bytes);
    if (block == NULL) {
        return NULL;
    }
    block->bytes = bytes;
    return block->data;
}

static void release(void *memory)
{
    m_tracked_free((block_t *)memory - 1);
}

static int size_of(void *memory)
{
    return (int)((block_t *)memory - 1)->bytes;
}

static void *reallocate(void *memory, int bytes)
{
    void *moved = allocate(bytes);
    if (moved != NULL) {
        memcpy(moved, memory, MIN(bytes, size_of(memory)));
        release(memory);
    }
    return moved;
}

static int round_up(int bytes)
{
    return (bytes + 7) & ~7;
}

static int start_memory(void *unused)
{
    (void)unused;
    return SQLITE_OK;
}

/* A database in memory that connections share is on a list that outlasts the heap. */
static void close_own_files(sqlite3 *native)
{
    const char *name;
    for (int index = 0; native != NULL && (name = sqlite3_db_name(native, index)); index++) {
        sqlite3_file *file = NULL;
        sqlite3_file_control(native, name, SQLITE_FCNTL_FILE_POINTER, (void *)&file);
        if (file != NULL && file->pMethods != NULL) {
            file->pMethods->xClose(file);
        }
    }
}

/*
 * A reset leaves calls in SQLite that will never return, and their connections cannot be closed.
 * They end as in a crash: their files are closed, and the next connection rolls the journal back.
 */
static void stop(void)
{
    if (databases == NULL) {
        return;
    }
    for (database_t *each = *databases; each != NULL; each = each->next) {
        if (each->depth == 0) {
            database_close(each);
        }
    }
    for (database_t *each = *databases; each != NULL; each = each->next) {
        each->is_closed = true;
        close_own_files(each->native);
    }
    vfs_close_all();
    sqlite3_shutdown();
    databases = NULL;
    callbacks_print_tracebacks = false;
}

database_t **library_start(void)
{
    static python_part_t part = {.stop = stop};
    static const sqlite3_mem_methods memory = {
        .xMalloc = allocate,
        .xFree = release,
        .xRealloc = reallocate,
        .xSize = size_of,
        .xRoundup = round_up,
        .xInit = start_memory,
    };
    if (databases == NULL) {
        python_register(&part);
        sqlite3_config(SQLITE_CONFIG_MALLOC, &memory);
        if (sqlite3_initialize() != SQLITE_OK ||
            (databases = (database_t **)m_tracked_calloc(1, sizeof(database_t *))) == NULL) {
            sqlite3_shutdown();
            mp_raise_type(&mp_type_MemoryError);
        }
        sqlite3_soft_heap_limit64((sqlite3_int64)(app_config->heap.bytes / HEAP_SHARE));
    }
    return databases;
}

database_t *library_databases(void)
{
    return databases != NULL ? *databases : NULL;
}
