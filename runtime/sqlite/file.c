/*
 * Reads, writes and syncs. A sync makes the file's name and size durable along with its contents,
 * on every kind of volume, so no folder needs one of its own.
 */
#include "runtime/sqlite/file.h"

#include <string.h>

#include "runtime/macros.h"
#include "runtime/sqlite/sharing.h"

#define SECTOR_AS_WRITTEN_BYTES 4096 /* A disk's cache writes no less than this. */
#define COMPARED_BYTES 4096

typedef struct {
    file_t *file;
    uint64_t place;
    void *data;
    size_t bytes;
} request_t;

file_t *sqlite_files;

int sqlite_code_of(ssize_t result, int if_failed)
{
    return result >= 0 ? SQLITE_OK : result == -ENOMEM ? SQLITE_IOERR_NOMEM : if_failed;
}

static int code_of_change(ssize_t result, int if_failed)
{
    return result == -ENOSPC || result == -EFBIG ? SQLITE_FULL : sqlite_code_of(result, if_failed);
}

static ssize_t call(ssize_t (*run)(void *), request_t request)
{
    return worker_call(request.file->handle->volume->worker, run, &request);
}

/* As littlefs does: a change makes a new version of the file, from that place to its end. */
static bool is_copied_on_write(const file_t *self, int kind)
{
    return (self->flags & kind) && self->handle->volume->kind->discard != NULL;
}

/*
 * With no room for a new version of a database, there is none for the version that its rollback
 * would make either, and it could never be read again. So the new version is dropped, which leaves
 * the rollback nothing to change.
 */
static ssize_t discarding_if_full(file_t *self, ssize_t result)
{
    if (result == -ENOSPC && is_copied_on_write(self, SQLITE_OPEN_MAIN_DB)) {
        handle_discard(self->handle);
        self->is_unsynced = false;
    }
    return result;
}

static ssize_t run_read(void *argument)
{
    request_t *request = argument;
    file_t *self = request->file;
    return discarding_if_full(
        self, handle_read(self->handle, &request->place, request->data, request->bytes));
}

static int file_read(sqlite3_file *base, void *data, int bytes, sqlite3_int64 place)
{
    ssize_t count = call(run_read, (request_t){(file_t *)base, place, data, bytes});
    if (count < 0 || count == bytes) {
        return sqlite_code_of(count, SQLITE_IOERR_READ);
    }
    memset((char *)data + count, 0, bytes - count);
    return SQLITE_IOERR_SHORT_READ;
}

static bool changes_nothing(request_t request)
{
    uint8_t present[COMPARED_BYTES];
    for (size_t done = 0; done < request.bytes; done += sizeof(present)) {
        size_t bytes = MIN(request.bytes - done, sizeof(present));
        if (handle_read(request.file->handle, &request.place, present, bytes) != (ssize_t)bytes ||
            memcmp(present, (uint8_t *)request.data + done, bytes) != 0) {
            return false;
        }
    }
    return true;
}

static ssize_t run_write(void *argument)
{
    request_t *request = argument;
    file_t *self = request->file;
    /* Not between writes, where a read would make littlefs finish one copy and start another. */
    if (is_copied_on_write(self, SQLITE_OPEN_MAIN_DB) && !self->is_unsynced &&
        changes_nothing(*request)) {
        return 0;
    }
    /* A new header ends all that the log held, which each commit would otherwise copy. */
    if (is_copied_on_write(self, SQLITE_OPEN_WAL) && request->place == 0) {
        int result = handle_resize(self->handle, 0);
        if (result < 0) {
            return result;
        }
    }
    self->is_unsynced = true;
    return discarding_if_full(
        self, handle_write(self->handle, &request->place, request->data, request->bytes));
}

static int file_write(sqlite3_file *base, const void *data, int bytes, sqlite3_int64 place)
{
    ssize_t result = call(run_write, (request_t){(file_t *)base, place, (void *)data, bytes});
    return code_of_change(result, SQLITE_IOERR_WRITE);
}

static ssize_t run_truncate(void *argument)
{
    const request_t *request = argument;
    file_t *self = request->file;
    self->is_unsynced = true;
    int result = handle_resize(self->handle, request->place);
    /*
     * FAT shortens a file by a copy, so on a full disk no rollback could finish. A database's
     * header says where it ends, and what lies beyond does no harm.
     */
    bool is_too_long = request->place > 0 && request->place < self->handle->node->bytes;
    if (result == -ENOSPC && (self->flags & SQLITE_OPEN_MAIN_DB) && is_too_long &&
        !is_copied_on_write(self, SQLITE_OPEN_MAIN_DB)) {
        return 0;
    }
    return discarding_if_full(self, result);
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 bytes)
{
    file_t *self = (file_t *)base;
    int earlier = self->checkpoint_code;
    self->checkpoint_code = SQLITE_OK;
    if (earlier != SQLITE_OK) {
        return earlier;
    }
    ssize_t result = call(run_truncate, (request_t){.file = self, .place = bytes});
    return code_of_change(result, SQLITE_IOERR_TRUNCATE);
}

static ssize_t run_sync(void *argument)
{
    file_t *self = ((request_t *)argument)->file;
    int result = handle_sync(self->handle);
    self->is_unsynced &= result < 0;
    return discarding_if_full(self, result);
}

static int file_sync(sqlite3_file *base, int flags)
{
    (void)flags;
    return code_of_change(call(run_sync, (request_t){.file = (file_t *)base}), SQLITE_IOERR_FSYNC);
}

static int file_size(sqlite3_file *base, sqlite3_int64 *bytes)
{
    const node_t *node = ((file_t *)base)->handle->node;
    *bytes = (sqlite3_int64)node->bytes;
    return node->path != NULL ? SQLITE_OK : SQLITE_IOERR_FSTAT;
}

/*
 * SQLite announces the end of each commit and checkpoint, even with synchronous=OFF. A version that
 * may be dropped later must not hold an earlier transaction, so it is synced whatever that says.
 * SQLite ignores the answer for a checkpoint. A whole one then learns of a failure from its
 * truncation, and sharing.c takes back a partial one.
 */
static int file_control(sqlite3_file *base, int operation, void *argument)
{
    (void)argument;
    file_t *self = (file_t *)base;
    bool is_end = operation == SQLITE_FCNTL_SYNC || operation == SQLITE_FCNTL_CKPT_DONE;
    if (!is_end || !is_copied_on_write(self, SQLITE_OPEN_MAIN_DB)) {
        return SQLITE_NOTFOUND;
    }
    int code = self->is_unsynced ? file_sync(base, 0) : SQLITE_OK;
    self->checkpoint_code = operation == SQLITE_FCNTL_CKPT_DONE ? code : SQLITE_OK;
    return code;
}

static int file_sector_size(sqlite3_file *base)
{
    (void)base;
    return SECTOR_AS_WRITTEN_BYTES;
}

static int file_characteristics(sqlite3_file *base)
{
    const volume_kind_t *kind = ((file_t *)base)->handle->volume->kind;
    if (kind->write == NULL) {
        return SQLITE_IOCAP_IMMUTABLE;
    }
    return kind->discard != NULL ? SQLITE_IOCAP_SAFE_APPEND | SQLITE_IOCAP_POWERSAFE_OVERWRITE : 0;
}

static ssize_t run_close(void *handle)
{
    return handle_close(handle);
}

static ssize_t run_remove_and_close(void *argument)
{
    handle_t *handle = argument;
    if (handle->node->path != NULL) {
        volume_remove(handle->volume, handle->node->path, false);
    }
    return handle_close(handle);
}

/* It also takes a file that failed to open, or that is closed already. */
static int file_close(sqlite3_file *base)
{
    file_t *self = (file_t *)base;
    for (file_t **link = &sqlite_files; *link != NULL; link = &(*link)->next) {
        if (*link == self) {
            *link = self->next;
            break;
        }
    }
    handle_t *handle = self->handle;
    self->handle = NULL;
    if (handle == NULL) {
        return SQLITE_OK;
    }
    bool is_temporary = self->flags & SQLITE_OPEN_DELETEONCLOSE;
    return sqlite_code_of(worker_call(handle->volume->worker,
                                      is_temporary ? run_remove_and_close : run_close, handle),
                          SQLITE_IOERR_CLOSE);
}

const sqlite3_io_methods sqlite_file_methods = {
    .iVersion = 2,
    .xClose = file_close,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_sync,
    .xFileSize = file_size,
    .xLock = sharing_lock,
    .xUnlock = sharing_unlock,
    .xCheckReservedLock = sharing_is_reserved,
    .xFileControl = file_control,
    .xSectorSize = file_sector_size,
    .xDeviceCharacteristics = file_characteristics,
    .xShmMap = sharing_map,
    .xShmLock = sharing_lock_slots,
    .xShmBarrier = sharing_barrier,
    .xShmUnmap = sharing_unmap,
};
