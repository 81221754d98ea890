#include "runtime/sqlite/vfs.h"

#include <string.h>

#include "lib/timer.h"
#include "runtime/clock.h"
#include "runtime/macros.h"
#include "runtime/random.h"
#include "runtime/sqlite/file.h"

#define JULIAN_MS_AT_1970 210866760000000

typedef struct {
    volume_t *volume;
    char path[PATH_BYTES_MAX + 1];
    ssize_t (*run)(void *request);
    file_t *file;
    file_info_t info;
} request_t;

static ssize_t run_if_mounted(void *argument)
{
    request_t *request = argument;
    return request->volume->unmounted ? -ENODEV : request->run(request);
}

static ssize_t call(ssize_t (*run)(void *), const char *path, request_t *request)
{
    const char *inner;
    if ((request->volume = vfs_host_volume(path, &inner)) == NULL) {
        return -ENODEV;
    }
    int result = path_resolve(request->path, "", 0, inner, strlen(inner));
    request->run = run;
    return result < 0 ? result : worker_call(request->volume->worker, run_if_mounted, request);
}

static ssize_t run_open(void *argument)
{
    const request_t *request = argument;
    file_t *file = request->file;
    unsigned flags = OPEN_READ | (file->flags & SQLITE_OPEN_READWRITE ? OPEN_WRITE : 0) |
                     (file->flags & SQLITE_OPEN_CREATE ? OPEN_CREATE : 0);
    if (file->temporary_number != 0) { /* A power cut may have left one of this name. */
        flags |= OPEN_TRUNCATE;
    } else if (file->flags & SQLITE_OPEN_EXCLUSIVE) {
        flags |= OPEN_EXCLUSIVE;
    }
    int result = volume_open(request->volume, request->path, flags, &file->handle);
    if ((result == -EROFS || result == -EACCES) && !(file->flags & SQLITE_OPEN_EXCLUSIVE)) {
        file->flags &= ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
        file->flags |= SQLITE_OPEN_READONLY;
        result = volume_open(request->volume, request->path, OPEN_READ, &file->handle);
    }
    return result;
}

/* The lowest that is free, so that what a power cut leaves behind is used again, and removed. */
static unsigned free_temporary_number(void)
{
    unsigned number = 1;
    for (const file_t *file = sqlite_files; file != NULL;) {
        bool is_taken = file->temporary_number == number;
        number += is_taken;
        file = is_taken ? sqlite_files : file->next;
    }
    return number;
}

static int vfs_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *base, int flags, int *got)
{
    (void)vfs;
    file_t *file = (file_t *)base;
    *file = (file_t){.next = sqlite_files, .flags = flags};
    char temporary[VFS_PATH_BYTES];
    if (path == NULL) {
        const char *folder = sqlite3_temp_directory;
        if (folder == NULL && (folder = vfs_host_temporary_folder()) == NULL) {
            return SQLITE_CANTOPEN;
        }
        file->temporary_number = free_temporary_number();
        path = sqlite3_snprintf(sizeof(temporary), temporary, "%s/.sqlite-temp-%u",
                                strcmp(folder, "/") == 0 ? "" : folder, file->temporary_number);
    }
    sqlite_files = file;
    ssize_t result = call(run_open, path, &(request_t){.file = file});
    if (result < 0) {
        sqlite_file_methods.xClose(base);
        return result == -ENOSPC ? SQLITE_FULL : sqlite_code_of(result, SQLITE_CANTOPEN);
    }
    base->pMethods = &sqlite_file_methods;
    if (got != NULL) {
        *got = file->flags;
    }
    return SQLITE_OK;
}

static ssize_t run_remove(void *argument)
{
    const request_t *request = argument;
    return volume_remove(request->volume, request->path, false);
}

/* A removal is durable when it returns, so there is no folder to sync. */
static int vfs_delete(sqlite3_vfs *vfs, const char *path, int sync_folder)
{
    (void)vfs;
    (void)sync_folder;
    ssize_t result = call(run_remove, path, &(request_t){0});
    return sqlite_code_of(result,
                          result == -ENOENT ? SQLITE_IOERR_DELETE_NOENT : SQLITE_IOERR_DELETE);
}

static ssize_t run_stat(void *argument)
{
    request_t *request = argument;
    ssize_t result = volume_stat(request->volume, request->path, &request->info);
    return result < 0 ? result : !request->volume->read_only;
}

/* A journal that could not be looked for must not pass for one that is absent. */
static int vfs_access(sqlite3_vfs *vfs, const char *path, int question, int *answer)
{
    (void)vfs;
    request_t request = {0};
    ssize_t result = call(run_stat, path, &request);
    bool is_there = result >= 0 && (request.info.is_folder || request.info.bytes > 0);
    *answer = question == SQLITE_ACCESS_READWRITE ? result > 0 : is_there;
    bool is_absent =
        result == -ENOENT || result == -ENOTDIR || result == -ENAMETOOLONG || result == -EINVAL;
    return is_absent ? SQLITE_OK : sqlite_code_of(result, SQLITE_IOERR_ACCESS);
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *name, int bytes, char *path)
{
    (void)vfs;
    return bytes >= VFS_PATH_BYTES && vfs_host_full_path(name, path) ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int vfs_randomness(sqlite3_vfs *vfs, int bytes, char *data)
{
    (void)vfs;
    random_fill(data, bytes);
    return bytes;
}

static int vfs_sleep(sqlite3_vfs *vfs, int delay_us)
{
    (void)vfs;
    vfs_host_sleep(timer_now_ns() + (uint64_t)MAX(delay_us, 0) * NS_PER_US);
    return delay_us;
}

static int vfs_time(sqlite3_vfs *vfs, sqlite3_int64 *julian_ms)
{
    (void)vfs;
    *julian_ms = JULIAN_MS_AT_1970 + (sqlite3_int64)(clock_time_ns() / NS_PER_MS);
    return SQLITE_OK;
}

void vfs_close_all(void)
{
    while (sqlite_files != NULL) {
        sqlite_file_methods.xClose(&sqlite_files->base);
    }
}

int sqlite3_os_init(void)
{
    static sqlite3_vfs vfs = {
        .iVersion = 2,
        .szOsFile = sizeof(file_t),
        .mxPathname = VFS_PATH_BYTES - 1,
        .zName = "lionpy",
        .xOpen = vfs_open,
        .xDelete = vfs_delete,
        .xAccess = vfs_access,
        .xFullPathname = vfs_full_path,
        .xRandomness = vfs_randomness,
        .xSleep = vfs_sleep,
        .xCurrentTimeInt64 = vfs_time,
    };
    return sqlite3_vfs_register(&vfs, true);
}

int sqlite3_os_end(void)
{
    return SQLITE_OK;
}
