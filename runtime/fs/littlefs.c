/* littlefs as a volume, in the form that MicroPython's VfsLfs2 reads and writes too. */
#include <stdlib.h>
#include <string.h>

#include <lfs2.h>

#include "lib/timer.h"
#include "runtime/clock.h"
#include "runtime/fs/mount.h"
#include "runtime/macros.h"

#define LOOKAHEAD_BYTES 8192
#define CACHE_BYTES_MAX 4096
#define BLOCK_BYTES_MAX 65536
#define MODIFIED_ATTRIBUTE 1 /* nanoseconds since 1970 */

typedef struct {
    volume_t volume;
    disk_t *disk;
    struct lfs2_config config;
    lfs2_t fs;
    lfs2_block_t last_written;
    uint32_t lookahead[LOOKAHEAD_BYTES / sizeof(uint32_t)];
    uint8_t read_cache[CACHE_BYTES_MAX];
    uint8_t write_cache[CACHE_BYTES_MAX];
} little_t;

typedef struct {
    lfs2_file_t file;
    struct lfs2_file_config config;
    struct lfs2_attr attribute;
    uint64_t modified_ns;
    uint64_t changed_end; /* From here on, the file is as it was last committed. */
    bool replaces;  /* The disk holds an older version, which the next commit would discard. */
    bool is_full;   /* The last write or commit found no space. */
    bool keeps_old; /* A new version that did not fit must not take the place of a whole one. */
    uint8_t cache[CACHE_BYTES_MAX];
} little_file_t;

/* Its codes are Linux's. C libraries agree with those up to ERANGE. */
static int errno_of(int result)
{
    switch (result) {
    case LFS2_ERR_CORRUPT:
        return -EIO;
    case LFS2_ERR_NOTEMPTY:
        return -ENOTEMPTY;
    case LFS2_ERR_NAMETOOLONG:
        return -ENAMETOOLONG;
    default:
        return result;
    }
}

static lfs2_t *fs_of(volume_t *volume)
{
    return &((little_t *)volume)->fs;
}

static uint64_t place_of(const struct lfs2_config *config, lfs2_block_t block)
{
    return (uint64_t)block * config->block_size;
}

static int device_read(const struct lfs2_config *config, lfs2_block_t block, lfs2_off_t offset,
                       void *data, lfs2_size_t bytes)
{
    const little_t *little = config->context;
    return disk_get(little->disk, place_of(config, block) + offset, data, bytes);
}

static int device_write(const struct lfs2_config *config, lfs2_block_t block, lfs2_off_t offset,
                        const void *data, lfs2_size_t bytes)
{
    little_t *little = config->context;
    little->last_written = block;
    /*
     * A block of metadata starts afresh; files have caches of their own. Its erasure must land
     * first, or the commits of its earlier life could follow the new one, and pass for newer.
     */
    int result = offset == 0 && data == little->write_cache ? disk_flush(little->disk) : 0;
    if (result < 0) {
        return result;
    }
    return disk_put(little->disk, place_of(config, block) + offset, data, bytes);
}

static int device_erase(const struct lfs2_config *config, lfs2_block_t block)
{
    return device_write(config, block, 0, NULL, config->block_size);
}

/*
 * littlefs syncs only after a commit, and takes it that earlier writes landed first, as on flash.
 * A disk may reorder them. So the commit's block is held back until the rest are durable.
 */
static int device_sync(const struct lfs2_config *config)
{
    const little_t *little = config->context;
    return disk_flush_range_last(little->disk, place_of(config, little->last_written),
                                 config->block_size);
}

/* littlefs calls any name too long that it finds no room for, even on a full disk. */
static bool name_fits(const volume_t *volume, const char *path)
{
    const char *slash = strrchr(path, '/');
    size_t most = MIN(LFS2_NAME_MAX, ((const little_t *)volume)->config.block_size / 4);
    return strlen(slash != NULL ? slash + 1 : path) <= most;
}

static int little_open(volume_t *volume, node_t *node, unsigned flags)
{
    little_file_t *open = malloc(sizeof(little_file_t));
    if (open == NULL) {
        return -ENOMEM;
    }
    struct lfs2_info old;
    open->replaces =
        (flags & OPEN_TRUNCATE) && lfs2_stat(fs_of(volume), node->path, &old) == 0 && old.size > 0;
    open->is_full = open->keeps_old = false;
    open->changed_end = flags & OPEN_TRUNCATE ? UINT64_MAX : 0;
    open->modified_ns = clock_time_ns();
    open->attribute = (struct lfs2_attr){MODIFIED_ATTRIBUTE, &open->modified_ns, sizeof(uint64_t)};
    open->config = (struct lfs2_file_config){open->cache, &open->attribute, 1};
    int mode = (flags & OPEN_WRITE ? LFS2_O_RDWR : LFS2_O_RDONLY) |
               (flags & OPEN_CREATE ? LFS2_O_CREAT : 0) |
               (flags & OPEN_TRUNCATE ? LFS2_O_TRUNC : 0) |
               (flags & OPEN_EXCLUSIVE ? LFS2_O_EXCL : 0);
    int result = lfs2_file_opencfg(fs_of(volume), &open->file, node->path, mode, &open->config);
    if (result < 0) {
        free(open);
        return result == LFS2_ERR_NAMETOOLONG && name_fits(volume, node->path) ? -ENOSPC
                                                                               : errno_of(result);
    }
    if (flags & OPEN_TRUNCATE) {
        open->modified_ns = clock_time_ns();
    }
    node->open = open;
    node->bytes = lfs2_file_size(fs_of(volume), &open->file);
    return 0;
}

static int go_to(volume_t *volume, little_file_t *open, uint64_t place)
{
    int result = lfs2_file_seek(fs_of(volume), &open->file, (lfs2_soff_t)place, LFS2_SEEK_SET);
    return MIN(result, 0);
}

/*
 * A write within a file starts a new copy of the rest. littlefs finishes that copy a byte at a
 * time, and at every seek. This carries it on in large pieces and only as far as `end`, so that
 * writes in ascending order share one copy.
 */
static int copy_unchanged(volume_t *volume, const node_t *node, uint64_t end)
{
    little_file_t *open = node->open;
    lfs2_t *fs = fs_of(volume);
    uint64_t place = lfs2_file_tell(fs, &open->file);
    uint32_t state = open->file.flags & (LFS2_F_WRITING | LFS2_F_INLINE | LFS2_F_ERRED);
    if (state != LFS2_F_WRITING || place < open->changed_end || place >= MIN(end, node->bytes)) {
        return 0;
    }
    uint8_t cache[CACHE_BYTES_MAX];
    uint8_t piece[CACHE_BYTES_MAX];
    struct lfs2_file_config config = {.buffer = cache};
    lfs2_file_t committed;
    if (lfs2_file_opencfg(fs, &committed, node->path, LFS2_O_RDONLY, &config) < 0) {
        return 0; /* littlefs copies whatever this cannot read, or reports why not. */
    }
    int written = 0;
    bool has_arrived = lfs2_file_seek(fs, &committed, (lfs2_soff_t)place, LFS2_SEEK_SET) >= 0;
    for (; has_arrived && written >= 0 && place < end; place += written) {
        int count = lfs2_file_read(fs, &committed, piece, MIN(sizeof(piece), end - place));
        if (count <= 0) {
            break;
        }
        written = lfs2_file_write(fs, &open->file, piece, count);
    }
    lfs2_file_close(fs, &committed);
    return MIN(written, 0);
}

/*
 * After any failed write littlefs commits nothing, and calls that success, until a write succeeds.
 * A lack of space leaves the open file sound, but a device's error may not.
 */
static bool is_broken(const little_file_t *open)
{
    return (open->file.flags & LFS2_F_ERRED) && !open->is_full;
}

static int little_sync(volume_t *volume, node_t *node)
{
    little_file_t *open = node->open;
    if (is_broken(open) || open->keeps_old) {
        return open->is_full ? -ENOSPC : -EIO;
    }
    int result = copy_unchanged(volume, node, node->bytes);
    if (open->is_full && (result = go_to(volume, open, 0)) == 0) {
        result = lfs2_file_write(fs_of(volume), &open->file, "", 0); /* a write that succeeds */
    }
    if (result == 0) {
        result = lfs2_file_sync(fs_of(volume), &open->file);
    }
    open->is_full = result == LFS2_ERR_NOSPC;
    open->replaces &= result < 0;
    open->changed_end = result < 0 ? open->changed_end : 0;
    return errno_of(result);
}

static int little_close(volume_t *volume, node_t *node)
{
    little_file_t *open = node->open;
    /* A writer that closes after its failed write asks for the old version, which is no failure. */
    bool gives_up = open->keeps_old && node->writers == 0;
    int result = open->is_full && !gives_up ? little_sync(volume, node)
                                            : errno_of(copy_unchanged(volume, node, node->bytes));
    int closed = lfs2_file_close(fs_of(volume), &open->file);
    free(open);
    return result < 0 ? result : errno_of(closed);
}

/* littlefs commits nothing at the close of a file that has failed. */
static void little_discard(volume_t *volume, node_t *node)
{
    little_file_t *open = node->open;
    lfs2_file_close(fs_of(volume), &open->file);
    free(open);
}

static int little_open_shortened(volume_t *volume, node_t *node, uint64_t bytes)
{
    int result = little_open(volume, node, OPEN_WRITE);
    if (result < 0) {
        return result;
    }
    little_file_t *open = node->open;
    open->modified_ns = clock_time_ns();
    open->changed_end = UINT64_MAX;
    result = lfs2_file_truncate(fs_of(volume), &open->file, bytes);
    open->is_full = result == LFS2_ERR_NOSPC;
    node->bytes = lfs2_file_size(fs_of(volume), &open->file);
    return errno_of(result);
}

static ssize_t little_read(volume_t *volume, node_t *node, uint64_t place, void *data, size_t bytes)
{
    little_file_t *open = node->open;
    if (place >= node->bytes) {
        return 0;
    }
    int result = copy_unchanged(volume, node, node->bytes);
    if (result == 0 && (result = go_to(volume, open, place)) == 0) {
        result = lfs2_file_read(fs_of(volume), &open->file, data, MIN(bytes, node->bytes - place));
    }
    open->is_full |= result == LFS2_ERR_NOSPC; /* It must first finish what was being written. */
    return errno_of(result);
}

static ssize_t little_write(volume_t *volume, node_t *node, uint64_t place, const void *data,
                            size_t bytes)
{
    little_file_t *open = node->open;
    if (place + bytes > LFS2_FILE_MAX) {
        return -EFBIG;
    }
    if (is_broken(open)) {
        return -EIO;
    }
    lfs2_t *fs = fs_of(volume);
    open->modified_ns = clock_time_ns();
    int result = copy_unchanged(volume, node, place < open->changed_end ? node->bytes : place);
    open->changed_end = MAX(open->changed_end, place + bytes);
    result = result < 0 ? result : go_to(volume, open, place);
    result = result < 0 ? result : lfs2_file_write(fs, &open->file, data, bytes);
    open->is_full = result == LFS2_ERR_NOSPC;
    /* So that a log gets no half of a record, and the space goes back to other files. */
    if (open->is_full && (uint64_t)lfs2_file_size(fs, &open->file) > node->bytes) {
        open->is_full = lfs2_file_truncate(fs, &open->file, node->bytes) == 0;
    }
    open->keeps_old = open->is_full && open->replaces;
    return errno_of(result);
}

static file_info_t info_of(const struct lfs2_info *found)
{
    return (file_info_t){.is_folder = found->type == LFS2_TYPE_DIR,
                         .bytes = found->type == LFS2_TYPE_DIR ? 0 : found->size};
}

static int little_stat(volume_t *volume, const char *path, file_info_t *info)
{
    struct lfs2_info found;
    int result = lfs2_stat(fs_of(volume), path, &found);
    if (result == 0) {
        uint64_t modified_ns = 0;
        lfs2_getattr(fs_of(volume), path, MODIFIED_ATTRIBUTE, &modified_ns, sizeof(modified_ns));
        *info = info_of(&found);
        info->modified_s = (int64_t)(modified_ns / NS_PER_S);
    }
    return errno_of(result);
}

static int little_list(volume_t *volume, const char *path, listing_t *listing)
{
    lfs2_dir_t folder;
    int result = lfs2_dir_open(fs_of(volume), &folder, path);
    if (result < 0) {
        return errno_of(result);
    }
    struct lfs2_info found;
    while (result == 0 && (result = lfs2_dir_read(fs_of(volume), &folder, &found)) > 0) {
        result = listing_add(listing, found.name, strlen(found.name), info_of(&found));
    }
    lfs2_dir_close(fs_of(volume), &folder);
    return errno_of(result);
}

static int little_make_folder(volume_t *volume, const char *path)
{
    return errno_of(lfs2_mkdir(fs_of(volume), path));
}

static int little_remove(volume_t *volume, const char *path, bool is_folder)
{
    (void)is_folder;
    return errno_of(lfs2_remove(fs_of(volume), path));
}

static int little_rename(volume_t *volume, const char *from, const char *to)
{
    return errno_of(lfs2_rename(fs_of(volume), from, to));
}

static int little_space(volume_t *volume, space_t *space)
{
    const struct lfs2_config *config = &((little_t *)volume)->config;
    lfs2_ssize_t used = lfs2_fs_size(fs_of(volume));
    *space = (space_t){config->block_size, config->block_count,
                       config->block_count - MIN((lfs2_size_t)used, config->block_count)};
    return errno_of(MIN(used, 0));
}

static int little_unmount(volume_t *volume)
{
    disk_t *disk = ((little_t *)volume)->disk;
    lfs2_unmount(fs_of(volume));
    disk->mounted = NULL;
    return disk_forget(disk);
}

static const volume_kind_t little_kind = {
    .name = "littlefs",
    .buffer_bytes = BLOCK_BYTES,
    .open = little_open,
    .close = little_close,
    .read = little_read,
    .write = little_write,
    .sync = little_sync,
    .open_shortened = little_open_shortened,
    .discard = little_discard,
    .stat = little_stat,
    .list = little_list,
    .make_folder = little_make_folder,
    .remove = little_remove,
    .rename = little_rename,
    .space = little_space,
    .unmount = little_unmount,
};

static little_t *little_new(disk_t *disk, uint32_t block_bytes, uint32_t blocks)
{
    little_t *little = calloc(1, sizeof(little_t));
    if (little != NULL) {
        little->volume.kind = &little_kind;
        little->disk = disk;
        little->config = (struct lfs2_config){
            .context = little,
            .read = device_read,
            .prog = device_write,
            .erase = device_erase,
            .sync = device_sync,
            .read_size = 16,
            .prog_size = MIN(block_bytes, SECTOR_BYTES), /* what a power cut cannot tear */
            .block_size = block_bytes,
            .block_count = blocks,
            .block_cycles = -1, /* Disks and cards level their own wear. */
            .cache_size = MIN(block_bytes, CACHE_BYTES_MAX),
            .lookahead_size = LOOKAHEAD_BYTES,
            .read_buffer = little->read_cache,
            .prog_buffer = little->write_cache,
            .lookahead_buffer = little->lookahead,
        };
    }
    return little;
}

/* The start of either of the first two blocks. A power cut may have spoilt one. */
typedef struct {
    uint32_t revision, tag;
    char magic[8];
    uint32_t next_tag, version, block_bytes, blocks;
} superblock_t;

int littlefs_mount(disk_t *disk, volume_t **volume, const char **problem)
{
    int result = -ENODEV;
    for (uint32_t place = 0; result == -ENODEV && place <= BLOCK_BYTES_MAX && place < disk->bytes;
         place = MAX(2 * place, 128)) {
        superblock_t found;
        if (disk_get(disk, place, &found, sizeof(found)) < 0) {
            return -EIO;
        }
        if (memcmp(found.magic, "littlefs", sizeof(found.magic)) != 0) {
            continue;
        }
        *problem = "the disk's littlefs is damaged, too new, or larger than the disk";
        if (found.block_bytes < 128 || found.block_bytes > BLOCK_BYTES_MAX ||
            __builtin_popcount(found.block_bytes) != 1 || found.blocks < 2 ||
            found.blocks > disk->bytes / found.block_bytes) {
            continue;
        }
        little_t *little = little_new(disk, found.block_bytes, found.blocks);
        if (little == NULL) {
            return -ENOMEM;
        }
        result = lfs2_mount(&little->fs, &little->config);
        if (result == 0) {
            *volume = &little->volume;
        } else {
            result = result == LFS2_ERR_IO ? -EIO : -ENODEV;
            free(little);
        }
    }
    return result;
}

int littlefs_format(disk_t *disk)
{
    uint64_t blocks = MIN(disk->bytes / BLOCK_BYTES, INT32_MAX);
    little_t *little = blocks < 4 ? NULL : little_new(disk, BLOCK_BYTES, blocks);
    if (little == NULL) {
        return blocks < 4 ? -ENOSPC : -ENOMEM;
    }
    int result = lfs2_format(&little->fs, &little->config);
    free(little);
    return errno_of(result);
}
