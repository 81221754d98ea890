/* FAT12, FAT16, FAT32 and exFAT as a volume, by FatFs. See docs/internals/fat.md. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/fs/fat_drive.h"
#include "runtime/fs/fat_file.h"
#include "runtime/fs/fat_index.h"
#include "runtime/fs/mount.h"
#include "runtime/fs/path.h"
#include "runtime/macros.h"
#include "runtime/utf8.h"

#define TRANSFER_BYTES_MAX (1U << 30)
#define FORMAT_BUFFER_BYTES 16384
#define NAME_CLUSTERS_MAX 3 /* two for the longest name, and one for a new folder */

typedef struct {
    volume_t volume;
    fat_drive_t drive;
    FATFS fs;
    fat_index_t index;
    fat_names_t names;
    char root_is_full[128];
} fat_t;

static FATFS *fs_of(volume_t *volume)
{
    return &((fat_t *)volume)->fs;
}

static fat_names_t *names_of(volume_t *volume)
{
    return &((fat_t *)volume)->names;
}

/* For a call that is about to change the volume. */
static FATFS *fs_to_change(volume_t *volume)
{
    fat_index_clear(&((fat_t *)volume)->index);
    return fs_of(volume);
}

/* FatFs has one answer for a full disk, a full folder, and a thing that may not be changed. */
static int errno_of(FRESULT result, int if_denied)
{
    switch (result) {
    case FR_OK:
        return 0;
    case FR_NO_FILE:
    case FR_NO_PATH:
        return -ENOENT;
    case FR_INVALID_NAME:
        return -EINVAL;
    case FR_DENIED:
        return -if_denied;
    case FR_EXIST:
        return -EEXIST;
    case FR_NO_FILESYSTEM:
        return -ENODEV;
    case FR_NOT_ENOUGH_CORE:
        return -ENOMEM;
    default:
        return -EIO;
    }
}

static const char *after_prefix(const char *path, const char *prefix)
{
    while (*prefix != '\0') {
        if (*path == '\0' || ff_wtoupper(utf8_take(&path)) != ff_wtoupper(utf8_take(&prefix))) {
            return NULL;
        }
    }
    return path;
}

/* Whether FatFs finds this name of the path, though its folder lists no such name. */
static bool is_alias(FATFS *fs, const char *path, const char *name, size_t name_bytes)
{
    char start[PATH_BYTES_MAX + 1];
    FILINFO found;
    memcpy(start, path, name + name_bytes - path);
    start[name + name_bytes - path] = '\0';
    if (f_stat(fs, start, &found) != FR_OK) {
        return false;
    }
    start[name - path - (name > path)] = '\0';
    FF_DIR folder;
    FRESULT result = fat_open_folder(fs, &folder, start);
    while (result == FR_OK && (result = f_readdir(&folder, &found)) == FR_OK && *found.fname) {
        if (after_prefix(name, found.fname) == name + name_bytes) {
            return false;
        }
    }
    return true;
}

/* For a call that adds a name, and can fail for want of room in the folder or on the disk. */
static int errno_of_adding(volume_t *volume, FRESULT result, const char *path)
{
    fat_t *fat = (fat_t *)volume;
    DWORD free_clusters;
    if (result != FR_DENIED || f_getfree(&fat->fs, &free_clusters) != FR_OK) {
        return errno_of(result, ENOSPC);
    }
    if (fat->fs.fs_type < FS_FAT32 && strchr(path, '/') == NULL && free_clusters > 0) {
        snprintf(fat->root_is_full, sizeof(fat->root_is_full),
                 "the root folder is full: it has %u entries, and a long name takes several; "
                 "use a subfolder",
                 (unsigned)fat->fs.n_rootdir);
        volume->problem = fat->root_is_full;
    } else if (fat->fs.fs_type != FS_EXFAT && free_clusters >= NAME_CLUSTERS_MAX) {
        volume->problem = "the folder is full: it has 65536 entries, and a long name takes several";
    }
    return -ENOSPC;
}

static int count_names(volume_t *volume)
{
    return errno_of(fat_names_count(names_of(volume), fs_to_change(volume)), EIO);
}

/* Before any name is looked at, so that a program never sees one that is about to go. */
static int settle(volume_t *volume)
{
    const fat_names_t *names = names_of(volume);
    return names->dirty && !names->counted && !volume->read_only ? count_names(volume) : 0;
}

/*
 * FatFs takes a backslash for a slash, drops dots and spaces from a name's end, and answers to 8.3
 * aliases. Each is a second name for a file, by which a web server's checks could be got round.
 */
static int check_names(volume_t *volume, const char *path)
{
    int result = settle(volume);
    if (result < 0) {
        return result;
    }
    for (const char *name = path; *name != '\0'; name += *name == '/') {
        size_t bytes = strcspn(name, "/");
        if (memchr(name, '\\', bytes) != NULL || name[bytes - 1] == '.' || name[bytes - 1] == ' ') {
            return -EINVAL;
        }
        if (utf8_count(name, bytes) > FF_MAX_LFN) {
            return -ENAMETOOLONG;
        }
        if (memchr(name, '~', bytes) != NULL && is_alias(fs_of(volume), path, name, bytes)) {
            return -EINVAL;
        }
        name += bytes;
    }
    return 0;
}

static int fat_stat(volume_t *volume, const char *path, file_info_t *info)
{
    if (*path == '\0') {
        *info = (file_info_t){.is_folder = true};
        return settle(volume);
    }
    int result = check_names(volume, path);
    if (result < 0) {
        return result;
    }
    const fat_entry_t *known = fat_index_find(&((fat_t *)volume)->index, fs_of(volume), path);
    if (known != NULL) {
        *info = known->info;
        return 0;
    }
    FILINFO found;
    result = errno_of(f_stat(fs_of(volume), path, &found), EACCES);
    if (result == 0) {
        *info = fat_file_info(&found);
    }
    return result;
}

static int open_into(volume_t *volume, const char *path, unsigned flags, FIL *file)
{
    bool writes = flags & OPEN_WRITE;
    const fat_entry_t *known =
        writes ? NULL : fat_index_find(&((fat_t *)volume)->index, fs_of(volume), path);
    if (known != NULL) {
        f_openobj(file, &known->object);
        return known->info.is_folder ? -EISDIR : 0;
    }
    BYTE mode = FA_READ | (writes ? FA_WRITE : 0);
    mode |= flags & OPEN_EXCLUSIVE ? FA_CREATE_NEW : flags & OPEN_CREATE ? FA_OPEN_ALWAYS : 0;
    FRESULT result = f_open(writes ? fs_to_change(volume) : fs_of(volume), file, path, mode);
    FILINFO found;
    if ((result == FR_DENIED || result == FR_NO_FILE) &&
        f_stat(fs_of(volume), path, &found) == FR_OK) {
        return found.fattrib & AM_DIR ? -EISDIR : -EACCES;
    }
    return errno_of_adding(volume, result, path);
}

static int open_keeping(volume_t *volume, node_t *node, unsigned flags, uint64_t kept_bytes)
{
    fat_file_t *open = calloc(1, sizeof(fat_file_t));
    int result = open == NULL ? -ENOMEM : check_names(volume, node->path);
    if (result == 0) {
        result = open_into(volume, node->path, flags, &open->file);
    }
    if (result == 0 && kept_bytes > 0) {
        result = errno_of(fat_check_chain(&open->file.obj), EIO);
    }
    if (result == 0 && (flags & OPEN_WRITE)) {
        result = errno_of(fat_file_prepare(open, names_of(volume), kept_bytes), ENOSPC);
    }
    if (result < 0) {
        free(open);
        return result;
    }
    node->open = open;
    node->bytes = f_size(&open->file);
    return 0;
}

static int fat_open(volume_t *volume, node_t *node, unsigned flags)
{
    return open_keeping(volume, node, flags, flags & OPEN_TRUNCATE ? 0 : FAT_KEEP_ALL);
}

static int fat_sync(volume_t *volume, node_t *node)
{
    fs_to_change(volume);
    return errno_of(fat_file_sync(node->open, names_of(volume)), ENOSPC);
}

static int fat_close(volume_t *volume, node_t *node)
{
    const fat_file_t *open = node->open;
    int result = open->file.flag & FA_WRITE ? fat_sync(volume, node) : 0;
    free(node->open);
    return result;
}

/* As a rewrite, and so by a copy: no order of writes cuts a chain and its size at once. */
static int fat_open_shortened(volume_t *volume, node_t *node, uint64_t bytes)
{
    return open_keeping(volume, node, OPEN_WRITE, bytes);
}

static ssize_t fat_read(volume_t *volume, node_t *node, uint64_t place, void *data, size_t bytes)
{
    (void)volume;
    UINT count;
    FRESULT result = fat_file_read(node->open, place, data, MIN(bytes, TRANSFER_BYTES_MAX), &count);
    return result == FR_OK ? (ssize_t)count : errno_of(result, EBADF);
}

static ssize_t fat_write(volume_t *volume, node_t *node, uint64_t place, const void *data,
                         size_t bytes)
{
    fat_file_t *open = node->open;
    if (fs_to_change(volume)->fs_type != FS_EXFAT && place + bytes > UINT32_MAX) {
        return -EFBIG;
    }
    for (;;) {
        UINT count;
        FRESULT written = fat_file_write(open, place, data, MIN(bytes, TRANSFER_BYTES_MAX), &count);
        node->bytes = f_size(&open->file);
        if (written != FR_OK || count > 0 || open->former.sclust == 0) {
            return written == FR_OK ? (ssize_t)count : errno_of(written, ENOSPC);
        }
        /* The disk has no room for both versions of this file, so the former one goes now. */
        int result = fat_sync(volume, node);
        if (result < 0) {
            return result;
        }
    }
}

static int fat_list(volume_t *volume, const char *path, listing_t *listing)
{
    file_info_t own;
    int result = fat_stat(volume, path, &own);
    if (result < 0 || !own.is_folder) {
        return result < 0 ? result : -ENOTDIR;
    }
    FF_DIR folder;
    FILINFO info;
    FFOBJID object;
    result = errno_of(fat_open_folder(fs_of(volume), &folder, path), EACCES);
    while (result == 0 && (result = errno_of(fat_read_folder(&folder, &info, &object), EIO)) == 0 &&
           info.fname[0] != '\0') {
        result = listing_add(listing, info.fname, strlen(info.fname), fat_file_info(&info));
    }
    return result;
}

static int fat_make_folder(volume_t *volume, const char *path)
{
    int result = check_names(volume, path);
    return result < 0 ? result : errno_of_adding(volume, f_mkdir(fs_to_change(volume), path), path);
}

/* After a change that took a name from this object, or failed at some point on its way. */
static FRESULT release(volume_t *volume, FRESULT change, FFOBJID *object)
{
    if (change == FR_OK && object->sclust != 0) {
        change = fat_names_release(names_of(volume), object);
    }
    if (change == FR_DISK_ERR) {
        fat_names_forget(names_of(volume));
    }
    return change;
}

static int fat_remove(volume_t *volume, const char *path, bool is_folder)
{
    int result = count_names(volume);
    if (result < 0) {
        return result;
    }
    FFOBJID removed;
    FRESULT change = f_unname(fs_of(volume), path, &removed);
    return errno_of(release(volume, change, &removed), is_folder ? ENOTEMPTY : EACCES);
}

static int move(volume_t *volume, const char *from, const char *to)
{
    FFOBJID replaced = {0};
    FRESULT result = f_replace(fs_to_change(volume), from, to, &replaced);
    /* The one file that cannot be replaced is a read-only one. */
    return result == FR_EXIST ? -EACCES
                              : errno_of_adding(volume, release(volume, result, &replaced), to);
}

/* For a move whose two entries could not be left side by side: see `settle`. */
static int move_while_dirty(volume_t *volume, const char *from, const char *to)
{
    fat_names_t *names = names_of(volume);
    if (names->dirty) {
        return move(volume, from, to);
    }
    names->dirty = true;
    int result = errno_of(f_setdirty(fs_of(volume), true), EIO);
    if (result < 0 || (result = move(volume, from, to)) == -EIO) {
        return result;
    }
    names->dirty = false;
    int cleared = errno_of(f_setdirty(fs_of(volume), false), EIO);
    return result < 0 ? result : cleared;
}

static int fat_rename(volume_t *volume, const char *from, const char *to)
{
    file_info_t moved;
    int result = fat_stat(volume, from, &moved);
    if (result < 0 || (result = check_names(volume, to)) < 0 || strcmp(from, to) == 0) {
        return result;
    }
    const char *rest = after_prefix(to, from);
    if (rest != NULL && *rest == '\0') { /* Only the case changes. */
        return move_while_dirty(volume, from, to);
    }
    file_info_t replaced;
    result = fat_stat(volume, to, &replaced);
    if (result == 0 && moved.is_folder != replaced.is_folder) {
        return moved.is_folder ? -ENOTDIR : -EISDIR;
    }
    if (result == 0) {
        result = moved.is_folder ? fat_remove(volume, to, true) : count_names(volume);
    }
    if (result < 0 && result != -ENOENT) {
        return result;
    }
    return moved.is_folder ? move_while_dirty(volume, from, to) : move(volume, from, to);
}

static int fat_space(volume_t *volume, space_t *space)
{
    FATFS *fs = fs_of(volume);
    DWORD free_clusters = 0;
    int result = errno_of(f_getfree(fs, &free_clusters), EIO);
    *space = (space_t){(uint64_t)fs->csize * fs->ssize, fs->n_fatent - 2, free_clusters};
    return result;
}

static int fat_unmount(volume_t *volume)
{
    disk_t *disk = ((fat_t *)volume)->drive.disk;
    f_barrier(fs_to_change(volume));
    fat_names_forget(names_of(volume));
    disk->mounted = NULL;
    return disk_forget(disk);
}

static const volume_kind_t fat_kind = {
    .name = "fat",
    .buffer_bytes = BLOCK_BYTES,
    .open = fat_open,
    .close = fat_close,
    .read = fat_read,
    .write = fat_write,
    .sync = fat_sync,
    .open_shortened = fat_open_shortened,
    .stat = fat_stat,
    .list = fat_list,
    .make_folder = fat_make_folder,
    .remove = fat_remove,
    .rename = fat_rename,
    .space = fat_space,
    .unmount = fat_unmount,
    .after_prefix = after_prefix,
};

static WORD sector_bytes_of(const uint8_t *boot)
{
    bool exfat = memcmp(boot + 3, "EXFAT   ", 8) == 0;
    unsigned bytes = exfat ? 1U << (boot[108] & 15) : (unsigned)boot[12] << 8 | boot[11];
    return bytes == 1024 || bytes == 2048 || bytes == 4096 ? bytes : SECTOR_BYTES;
}

int fat_mount(disk_t *disk, volume_t **volume, const char **problem)
{
    uint8_t boot[SECTOR_BYTES];
    int result = disk_get(disk, 0, boot, sizeof(boot));
    fat_t *fat = result < 0 ? NULL : calloc(1, sizeof(fat_t));
    if (fat == NULL) {
        return result < 0 ? result : -ENOMEM;
    }
    fat->volume.kind = &fat_kind;
    fat->drive = (fat_drive_t){&fat_native_tag, disk, sector_bytes_of(boot)};
    FATFS *fs = &fat->fs;
    fs->drv = &fat->drive;
    result = errno_of(f_mount(fs), EIO);
    if (result == 0 &&
        (fs->database + (uint64_t)(fs->n_fatent - 2) * fs->csize) * fs->ssize > disk->bytes) {
        *problem = "the file system is larger than its disk or partition";
        result = -ENODEV;
    }
    int dirty = false;
    if (result < 0 || (result = errno_of(f_getdirty(fs, &dirty), EIO)) < 0) {
        free(fat);
        return result;
    }
    fat->names.dirty = dirty;
    *volume = &fat->volume;
    return 0;
}

int fat_format(disk_t *disk, bool exfat)
{
    fat_drive_t drive = {&fat_native_tag, disk, SECTOR_BYTES};
    FATFS fs = {.drv = &drive};
    uint8_t buffer[FORMAT_BUFFER_BYTES];
    FRESULT result = f_mkfs(&fs, FM_SFD | (exfat ? FM_EXFAT : FM_FAT | FM_FAT32 | FM_ROOMY), 0,
                            buffer, sizeof(buffer));
    return result == FR_MKFS_ABORTED ? -ENOSPC : errno_of(result, EIO);
}
