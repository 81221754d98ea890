#include "posix/files/regular.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "posix/files/removed.h"
#include "posix/files/status.h"

typedef struct {
    file_t file;
    handle_t *handle;
} regular_t;

/* What a job on the file's worker is given. */
typedef struct {
    file_t *file;
    handle_t *handle;
    void *data;
    uint64_t bytes;
    uint64_t *place;
} request_t;

static const file_kind_t regular_kind;

static handle_t *handle_of(const file_t *file)
{
    return ((const regular_t *)file)->handle;
}

static ssize_t call(file_t *file, ssize_t (*run)(void *), request_t request)
{
    request.file = file;
    request.handle = handle_of(file);
    request.place = request.place != NULL ? request.place : &request.handle->position;
    return worker_call(request.handle->volume->worker, run, &request);
}

static void note_change(const handle_t *handle)
{
    if (write_back_soon != NULL) {
        write_back_soon(handle->volume);
    }
}

static ssize_t exchanged(const request_t *request, ssize_t count, bool was_written)
{
    if (count > 0 && shared_maps_exchange != NULL) {
        shared_maps_exchange(request->file, *request->place - count, request->data, count,
                             was_written);
    }
    return count;
}

static ssize_t run_read(void *argument)
{
    const request_t *request = argument;
    ssize_t count = handle_read(request->handle, request->place, request->data, request->bytes);
    return exchanged(request, count, false);
}

static ssize_t read_file(file_t *file, transfer_t *transfer)
{
    return call(file, run_read,
                (request_t){.data = transfer->data, transfer->bytes, transfer->place});
}

/* A write that fails partway gives its count, and leaves the error for the next. */
static ssize_t run_write(void *argument)
{
    const request_t *request = argument;
    handle_t *handle = request->handle;
    bool appends = request->file->flags & O_APPEND;
    handle->flags = appends ? handle->flags | OPEN_APPEND : handle->flags & ~OPEN_APPEND;
    uint64_t start = appends ? handle->node->bytes : *request->place;
    ssize_t count = handle_write(handle, request->place, request->data, request->bytes);
    if (count < 0 && *request->place > start) {
        count = (ssize_t)(*request->place - start);
    }
    note_change(handle);
    int synced = count > 0 && (request->file->flags & O_DSYNC) ? handle_sync(handle) : 0;
    exchanged(request, count, true);
    return synced < 0 ? synced : count;
}

static ssize_t write_file(file_t *file, transfer_t *transfer)
{
    if (transfer->bytes == 0) {
        return 0;
    }
    return call(file, run_write,
                (request_t){.data = transfer->data, transfer->bytes, transfer->place});
}

static ssize_t run_overwrite(void *argument)
{
    const request_t *request = argument;
    handle_t *handle = request->handle;
    uint64_t before_end = handle->node->bytes - MIN(handle->node->bytes, *request->place);
    handle->flags &= ~OPEN_APPEND;
    note_change(handle);
    return handle_write(handle, request->place, request->data, MIN(request->bytes, before_end));
}

static ssize_t run_sync(void *argument)
{
    return handle_sync(((request_t *)argument)->handle);
}

int regular_overwrite(file_t *file, uint64_t place, void *data, size_t bytes, bool syncs)
{
    ssize_t result = call(file, run_overwrite, (request_t){.data = data, bytes, &place});
    return (int)(result >= 0 && syncs ? call(file, run_sync, (request_t){0}) : MIN(result, 0));
}

static off_t seek(file_t *file, off_t offset, int whence)
{
    handle_t *handle = handle_of(file);
    uint64_t end = handle->node->bytes;
    if (whence == SEEK_DATA || whence == SEEK_HOLE) { /* No file has holes but at its end. */
        if ((uint64_t)offset >= end) {
            return -ENXIO;
        }
        return position_seek(&handle->position, end, whence == SEEK_DATA ? offset : (off_t)end,
                             SEEK_SET);
    }
    return position_seek(&handle->position, end, offset, whence);
}

static ssize_t run_describe(void *argument)
{
    const request_t *request = argument;
    volume_t *volume = request->handle->volume;
    const char *inner = request->handle->node->path;
    struct stat *status = request->data;
    file_info_t info;
    int result = inner != NULL ? volume_stat(volume, inner, &info) : -ESTALE;
    if (result == 0) {
        status_fill(volume, inner, &info, status);
        status->st_nlink = !removed_is_hidden(inner);
    }
    return result;
}

static int describe(file_t *file, struct stat *status)
{
    return (int)call(file, run_describe, (request_t){.data = status});
}

static int control(file_t *file, unsigned request, void *argument)
{
    const handle_t *handle = handle_of(file);
    if (request != FIONREAD) {
        return -ENOTTY;
    }
    *(int *)argument = (int)(handle->node->bytes - handle->position);
    return 0;
}

static ssize_t run_close(void *argument)
{
    return removed_close(((request_t *)argument)->handle);
}

static int close_file(file_t *file)
{
    return handle_of(file) != NULL ? (int)call(file, run_close, (request_t){0}) : 0;
}

static const file_kind_t regular_kind = {
    .type = S_IFREG,
    .read = read_file,
    .write = write_file,
    .seek = seek,
    .describe = describe,
    .control = control,
    .close = close_file,
};

static unsigned open_flags_of(int flags)
{
    bool changes = (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
    return OPEN_READ | (changes ? OPEN_WRITE : 0) | (flags & O_CREAT ? OPEN_CREATE : 0) |
           ((flags & O_CREAT) && (flags & O_EXCL) ? OPEN_EXCLUSIVE : 0) |
           (flags & O_TRUNC ? OPEN_TRUNCATE : 0) | (flags & O_APPEND ? OPEN_APPEND : 0);
}

int regular_open(const path_t *path, int flags)
{
    if (descriptor_first_free(0) < 0) { /* Nothing must be made or emptied then. */
        return -EMFILE;
    }
    regular_t *regular = file_create(&regular_kind, sizeof(regular_t));
    if (regular == NULL) {
        return -ENOMEM;
    }
    int result = tree_open(path->text, open_flags_of(flags), &regular->handle);
    if (result < 0) {
        file_release(&regular->file);
        return result;
    }
    regular->handle->position = 0; /* O_APPEND moves it only at a write. */
    if (flags & (O_CREAT | O_TRUNC)) {
        note_change(regular->handle);
    }
    return descriptor_open(regular, flags);
}

volume_t *regular_volume(const file_t *file)
{
    return file->kind == &regular_kind ? handle_of(file)->volume : NULL;
}

bool regular_is_same(const file_t *one, const file_t *other)
{
    return other->kind == &regular_kind && handle_of(one)->node == handle_of(other)->node;
}

/* A volume writes each change to a folder at once. */
static long sys_fsync(int number)
{
    HELD file_t *file = descriptor_hold(number);
    if (file == NULL || file->kind != &regular_kind) {
        return file == NULL ? -EBADF : S_ISDIR(file->kind->type) ? 0 : -EINVAL;
    }
    return call(file, run_sync, (request_t){0});
}
SYSTEM_CALL(fsync, sys_fsync, 1)
SYSTEM_CALL(fdatasync, sys_fsync, 1)
SYSTEM_CALL(sync_file_range, sys_fsync, 1)
SYSTEM_CALL(sync, tree_sync, 0)
SYSTEM_CALL(syncfs, tree_sync, 0)

static ssize_t run_resize(void *argument)
{
    const request_t *request = argument;
    note_change(request->handle);
    return handle_resize(request->handle, request->bytes);
}

static long sys_ftruncate(int number, off_t bytes)
{
    HELD file_t *file = descriptor_hold(number);
    if (file == NULL && bytes >= 0) {
        return -EBADF;
    }
    if (bytes < 0 || file->kind != &regular_kind || (file->flags & O_ACCMODE) == O_RDONLY) {
        return -EINVAL;
    }
    return call(file, run_resize, (request_t){.bytes = bytes});
}
SYSTEM_CALL(ftruncate, sys_ftruncate, 2)

static long sys_truncate(const char *given, off_t bytes)
{
    path_t path;
    int number = bytes < 0 ? -EINVAL : path_at(AT_FDCWD, given, 0, &path);
    if (number < 0 || (number = path_explain(&path, regular_open(&path, O_WRONLY))) < 0) {
        return number;
    }
    long result = sys_ftruncate(number, bytes);
    int closed = descriptor_close(number);
    return result < 0 ? result : closed;
}
SYSTEM_CALL(truncate, sys_truncate, 2)

static long sys_fallocate(int number, int mode, off_t offset, off_t bytes)
{
    const file_t *file = descriptor_at(number);
    off_t end;
    if (file != NULL && (offset < 0 || bytes <= 0)) {
        return -EINVAL;
    }
    if (file == NULL || (file->flags & O_ACCMODE) == O_RDONLY) {
        return -EBADF;
    }
    if (file->kind != &regular_kind) {
        return S_ISFIFO(file->kind->type) ? -ESPIPE : -ENODEV;
    }
    if (mode != 0 || __builtin_add_overflow(offset, bytes, &end)) {
        return mode != 0 ? -EOPNOTSUPP : -EFBIG;
    }
    return (uint64_t)end > handle_of(file)->node->bytes ? sys_ftruncate(number, end) : 0;
}
SYSTEM_CALL(fallocate, sys_fallocate, 4)
