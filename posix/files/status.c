#include "posix/files/status.h"

#include <string.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "posix/files/regular.h"
#include "posix/files/special.h"
#include "runtime/fs/stamp.h"

#define BLOCK_BYTES 512
#define FNV_START UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)
#define NAME_BYTES_MAX 255
#define STATUS_FLAGS (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE)

static uint64_t hash_on(uint64_t hash, const char *text)
{
    for (; *text != '\0'; text++) {
        hash = (hash ^ (uint8_t)*text) * FNV_PRIME;
    }
    return hash;
}

ino_t inode_of(const char *inner, const char *name)
{
    uint64_t hash = hash_on(FNV_START, inner);
    if (name != NULL) {
        hash = hash_on(hash_on(hash, *inner != '\0' ? "/" : ""), name);
    }
    return hash >> 1 | 1; /* Some take 0 for no file, and some print it with a sign. */
}

static struct stat blank_status(mode_t mode)
{
    return (struct stat){
        .st_mode = mode,
        .st_nlink = 1,
        .st_uid = POSIX_ID,
        .st_gid = POSIX_ID,
        .st_blksize = PAGE_BYTES,
    };
}

/* An interpreter looks for itself among those, in order to find its library. */
static bool is_program(const volume_t *volume, const char *inner)
{
    return volume->read_only && (strncmp(inner, "bin/", 4) == 0 || strncmp(inner, "sbin/", 5) == 0);
}

void status_fill(const volume_t *volume, const char *inner, const file_info_t *info,
                 struct stat *status)
{
    mode_t rights = info->is_folder || is_program(volume, inner) ? 0555 : 0444;
    *status = blank_status((info->is_folder ? S_IFDIR : S_IFREG) | rights |
                           (volume->read_only ? 0 : S_IWUSR));
    status->st_dev = (uint32_t)(uintptr_t)volume;
    status->st_ino = inode_of(inner, NULL);
    status->st_size = (off_t)info->bytes;
    status->st_blocks = (blkcnt_t)((info->bytes + BLOCK_BYTES - 1) / BLOCK_BYTES);
    status->st_mtim.tv_sec = stamp_time_s(info->modified_s);
    status->st_atim = status->st_ctim = status->st_mtim;
}

static ssize_t run_status(const tree_place_t *place, void *status)
{
    file_info_t info;
    int result = volume_stat(place->volume, place->inner, &info);
    if (result == 0) {
        status_fill(place->volume, place->inner, &info, status);
    }
    return result;
}

int path_status(const path_t *path, struct stat *status)
{
    texts_t target = link_target != NULL ? link_target(path->text + 1) : (texts_t){0};
    mode_t made_up = target.bytes > 0 ? S_IFLNK | 0777 : 0;
    int result = made_up != 0 ? 0 : tree_call(path->text, run_status, status);
    if (made_up != 0 || (result == -ENOENT && (made_up = special_mode(path->text)) != 0)) {
        *status = blank_status(made_up);
        status->st_ino = inode_of(path->text, NULL);
        status->st_rdev = special_device_number(path->text);
        status->st_size = (off_t)target.bytes;
        result = 0;
    }
    if (result == 0 && path->must_be_folder && !S_ISDIR(status->st_mode)) {
        return -ENOTDIR;
    }
    return path_explain(path, result);
}

static long sys_fstat(int number, struct stat *status)
{
    HELD file_t *file = descriptor_hold(number);
    if (file == NULL) {
        return -EBADF;
    }
    *status = blank_status(file->kind->type | S_IRUSR | S_IWUSR);
    status->st_ino = (uintptr_t)file;
    return file->kind->describe != NULL ? file->kind->describe(file, status) : 0;
}
SYSTEM_CALL(fstat, sys_fstat, 2)

int status_at(int folder, const char *given, struct stat *status, int flags)
{
    if (flags & ~STATUS_FLAGS) {
        return -EINVAL;
    }
    if ((flags & AT_EMPTY_PATH) && (given == NULL || *given == '\0')) {
        if (folder != AT_FDCWD) {
            return (int)sys_fstat(folder, status);
        }
        given = ".";
    }
    path_t path;
    int result = path_at(folder, given, flags, &path);
    return result < 0 ? result : path_status(&path, status);
}
SYSTEM_CALL(newfstatat, status_at, 4)

static struct statx_timestamp stamp_of(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec};
}

static long sys_statx(int folder, const char *given, int flags, unsigned wanted,
                      struct statx *extended)
{
    (void)wanted;
    struct stat status;
    int result = status_at(folder, given, &status, flags);
    if (result == 0) {
        *extended = (struct statx){
            .stx_mask = STATX_BASIC_STATS,
            .stx_blksize = status.st_blksize,
            .stx_nlink = status.st_nlink,
            .stx_uid = status.st_uid,
            .stx_gid = status.st_gid,
            .stx_mode = status.st_mode,
            .stx_ino = status.st_ino,
            .stx_size = status.st_size,
            .stx_blocks = status.st_blocks,
            .stx_atime = stamp_of(status.st_atim),
            .stx_ctime = stamp_of(status.st_ctim),
            .stx_mtime = stamp_of(status.st_mtim),
            .stx_rdev_major = major(status.st_rdev),
            .stx_rdev_minor = minor(status.st_rdev),
            .stx_dev_major = major(status.st_dev),
            .stx_dev_minor = minor(status.st_dev),
        };
    }
    return result;
}
SYSTEM_CALL(statx, sys_statx, 5)

static long sys_faccessat2(int folder, const char *given, int wanted, int flags)
{
    struct stat status;
    int result = wanted & ~(R_OK | W_OK | X_OK)
                     ? -EINVAL
                     : status_at(folder, given, &status, flags & ~AT_EACCESS);
    if (result == 0 && (wanted & W_OK) && !(status.st_mode & S_IWUSR)) {
        return -EROFS;
    }
    return result == 0 && (wanted & X_OK) && !(status.st_mode & S_IXUSR) ? -EACCES : result;
}
SYSTEM_CALL(faccessat2, sys_faccessat2, 4)

static long sys_faccessat(int folder, const char *given, int wanted)
{
    return sys_faccessat2(folder, given, wanted, 0);
}
SYSTEM_CALL(faccessat, sys_faccessat, 3)

/* To refuse would stop the many programs that set these as a matter of course. */
static long change_nothing_at(int folder, const char *given)
{
    bool is_descriptor = given == NULL || (*given == '\0' && folder != AT_FDCWD);
    if (is_descriptor) {
        return descriptor_at(folder) != NULL ? 0 : -EBADF;
    }
    return sys_faccessat2(folder, given, W_OK, 0);
}
SYSTEM_CALL(fchmodat, change_nothing_at, 2)
SYSTEM_CALL(fchmodat2, change_nothing_at, 2)
SYSTEM_CALL(fchownat, change_nothing_at, 2)
SYSTEM_CALL(utimensat, change_nothing_at, 2)

static long change_nothing(int number)
{
    return change_nothing_at(number, NULL);
}
SYSTEM_CALL(fchmod, change_nothing, 1)
SYSTEM_CALL(fchown, change_nothing, 1)
SYSTEM_CALL(fadvise64, change_nothing, 1)

typedef struct {
    volume_t *volume;
    struct statfs *status;
} measuring_t;

static ssize_t run_space(void *argument)
{
    const measuring_t *measuring = argument;
    space_t space;
    int result = measuring->volume->kind->space(measuring->volume, &space);
    if (result == 0) {
        *measuring->status = (struct statfs){
            .f_bsize = space.block_bytes,
            .f_frsize = space.block_bytes,
            .f_blocks = space.blocks,
            .f_bfree = space.free_blocks,
            .f_bavail = space.free_blocks,
            .f_namelen = NAME_BYTES_MAX,
            .f_flags = measuring->volume->read_only ? ST_RDONLY : 0,
        };
    }
    return result;
}

static ssize_t run_space_at(const tree_place_t *place, void *status)
{
    return run_space(&(measuring_t){place->volume, status});
}

static long sys_statfs(const char *given, struct statfs *status)
{
    path_t path;
    struct stat unwanted;
    int result = path_at(AT_FDCWD, given, 0, &path);
    result = result < 0 ? result : path_status(&path, &unwanted);
    return result < 0 ? result : tree_call(path.text, run_space_at, status);
}
SYSTEM_CALL(statfs, sys_statfs, 2)

static long sys_fstatfs(int number, struct statfs *status)
{
    HELD file_t *file = descriptor_hold(number);
    volume_t *volume = file != NULL ? regular_volume(file) : NULL;
    if (volume != NULL) {
        return worker_call(volume->worker, run_space, &(measuring_t){volume, status});
    }
    return file == NULL ? -EBADF : sys_statfs(folder_path(file) ? folder_path(file) : "/", status);
}
SYSTEM_CALL(fstatfs, sys_fstatfs, 2)
