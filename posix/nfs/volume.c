/*
 * An NFS export as a volume. Writes are gathered, and then sent as stable writes to a fixed place:
 * one that is repeated after a restart changes nothing, and one that was answered is never lost.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "posix/nfs/session.h"
#include "runtime/fs/mount.h"
#include "runtime/macros.h"

#define BUFFER_BYTES ((size_t)32 * 1024)
#define TRANSFER_BYTES_MAX ((size_t)128 * 1024)

typedef struct {
    volume_t volume;
    session_t session;
} remote_t;

typedef struct {
    remote_file_t remote;
    uint64_t unsent_place;
    size_t unsent_bytes;
    uint8_t unsent[]; /* only if it is open for writing */
} open_file_t;

static int call(volume_t *volume, call_t wanted)
{
    return session_call(&((remote_t *)volume)->session, wanted);
}

static int remote_open(volume_t *volume, node_t *node, unsigned flags)
{
    bool writes = flags & OPEN_WRITE;
    open_file_t *file = calloc(1, sizeof(open_file_t) + (writes ? BUFFER_BYTES : 0));
    if (file == NULL) {
        return -ENOMEM;
    }
    file->remote.flags = (writes ? O_RDWR | O_SYNC : O_RDONLY) |
                         (flags & OPEN_TRUNCATE ? O_TRUNC : 0) |
                         (flags & OPEN_EXCLUSIVE ? O_CREAT | O_EXCL : 0);
    /* To create a file that exists could change its mode. */
    call_t opening = {CALL_NOTHING, node->path, .file = &file->remote};
    int result = call(volume, opening);
    if (result == -ENOENT && (flags & OPEN_CREATE)) {
        file->remote.flags |= O_CREAT;
        result = call(volume, opening);
    }
    if (result < 0) {
        free(file);
        /* Version 3 calls it invalid to empty a folder. */
        file_info_t info;
        bool is_folder = result == -EINVAL && volume->kind->stat(volume, node->path, &info) == 0 &&
                         info.is_folder;
        return is_folder ? -EISDIR : result;
    }
    node->open = file;
    node->bytes = file->remote.bytes;
    return 0;
}

static int remote_open_shortened(volume_t *volume, node_t *node, uint64_t bytes)
{
    int result = call(volume, (call_t){CALL_TRUNCATE, node->path, .place = bytes});
    return result < 0 ? result : remote_open(volume, node, OPEN_WRITE);
}

static int remote_sync(volume_t *volume, node_t *node)
{
    open_file_t *file = node->open;
    while (file->unsent_bytes > 0) {
        int sent = call(volume, (call_t){CALL_WRITE, node->path, .file = &file->remote,
                                         .place = file->unsent_place, .data = file->unsent,
                                         .bytes = file->unsent_bytes});
        if (sent <= 0 || (size_t)sent > file->unsent_bytes) {
            return sent < 0 ? sent : -EIO;
        }
        file->unsent_place += sent;
        file->unsent_bytes -= sent;
        memmove(file->unsent, file->unsent + sent, file->unsent_bytes);
    }
    return 0;
}

static int remote_close(volume_t *volume, node_t *node)
{
    int result = remote_sync(volume, node);
    session_close_file(&((remote_t *)volume)->session, &((open_file_t *)node->open)->remote);
    free(node->open);
    return result;
}

static ssize_t remote_read(volume_t *volume, node_t *node, uint64_t place, void *data, size_t bytes)
{
    open_file_t *file = node->open;
    int result = remote_sync(volume, node);
    if (result == 0) {
        result = call(volume, (call_t){CALL_READ, node->path, .file = &file->remote, .place = place,
                                       .data = data, .bytes = MIN(bytes, TRANSFER_BYTES_MAX)});
    }
    node->bytes = result > 0 ? MAX(node->bytes, place + result) : node->bytes;
    return result;
}

static ssize_t remote_write(volume_t *volume, node_t *node, uint64_t place, const void *data,
                            size_t bytes)
{
    open_file_t *file = node->open;
    if (file->unsent_bytes == BUFFER_BYTES || place != file->unsent_place + file->unsent_bytes) {
        int result = remote_sync(volume, node);
        if (result < 0) {
            return result;
        }
        file->unsent_place = place;
    }
    bytes = MIN(bytes, BUFFER_BYTES - file->unsent_bytes);
    memcpy(file->unsent + file->unsent_bytes, data, bytes);
    file->unsent_bytes += bytes;
    return (ssize_t)bytes;
}

static int remote_stat(volume_t *volume, const char *path, file_info_t *info)
{
    struct nfs_stat_64 found = {0};
    int result = call(volume, (call_t){CALL_STAT, path, .data = &found, .bytes = sizeof(found)});
    *info = (file_info_t){S_ISDIR(found.nfs_mode), found.nfs_size, (int64_t)found.nfs_mtime};
    return result;
}

static int remote_list(volume_t *volume, const char *path, listing_t *listing)
{
    struct nfsdir *folder = NULL;
    int result = call(volume, (call_t){CALL_LIST, path, .data = &folder});
    if (result < 0) {
        return result;
    }
    struct nfs_context *context = ((remote_t *)volume)->session.context;
    for (struct nfsdirent *entry; result == 0 && (entry = nfs_readdir(context, folder)) != NULL;) {
        file_info_t info = {S_ISDIR(entry->mode), entry->size, entry->mtime.tv_sec};
        result = listing_add(listing, entry->name, strlen(entry->name), info);
    }
    nfs_closedir(context, folder);
    return result;
}

static int remote_make_folder(volume_t *volume, const char *path)
{
    return call(volume, (call_t){CALL_MAKE_FOLDER, .path = path});
}

static int remote_remove(volume_t *volume, const char *path, bool is_folder)
{
    return call(volume, (call_t){is_folder ? CALL_REMOVE_FOLDER : CALL_REMOVE, .path = path});
}

static int remote_rename(volume_t *volume, const char *from, const char *to)
{
    return call(volume, (call_t){CALL_RENAME, from, .other = to});
}

static int remote_space(volume_t *volume, space_t *space)
{
    struct nfs_statvfs_64 found = {0};
    int result = call(volume, (call_t){CALL_SPACE, "", .data = &found, .bytes = sizeof(found)});
    *space = (space_t){found.f_frsize, found.f_blocks, found.f_bavail};
    return result;
}

static int remote_unmount(volume_t *volume)
{
    session_end(&((remote_t *)volume)->session);
    return 0;
}

static const volume_kind_t remote_kind = {
    .name = "nfs",
    .buffer_bytes = BUFFER_BYTES,
    .open = remote_open,
    .close = remote_close,
    .read = remote_read,
    .write = remote_write,
    .sync = remote_sync,
    .open_shortened = remote_open_shortened,
    .stat = remote_stat,
    .list = remote_list,
    .make_folder = remote_make_folder,
    .remove = remote_remove,
    .rename = remote_rename,
    .space = remote_space,
    .unmount = remote_unmount,
};

int nfs_volume_mount(const char *url, uint64_t timeout_ns, volume_t **volume)
{
    if (strncmp(url, "nfs://", 6) != 0 || strchr(url + 6, '/') == NULL) {
        return -EINVAL;
    }
    remote_t *remote = calloc(1, sizeof(remote_t) + strlen(url) + 1);
    if (remote == NULL) {
        return -ENOMEM;
    }
    remote->volume.kind = &remote_kind;
    remote->session.url = memcpy(remote + 1, url, strlen(url) + 1);
    remote->session.timeout_ns = timeout_ns;
    remote->session.version = strstr(url, "version=3") ? 3 : strstr(url, "version=4") ? 4 : 0;
    *volume = &remote->volume;
    return 0;
}
