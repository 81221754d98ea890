#include "runtime/fs/volume.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/timer.h"
#include "runtime/clock.h"
#include "runtime/macros.h"

static int first_failure(int earlier, int later)
{
    return earlier < 0 ? earlier : later;
}

/* "" if the path is `ancestor` itself, "/..." if it is below it, and otherwise NULL. */
static const char *below(const volume_t *volume, const char *path, const char *ancestor)
{
    const char *rest;
    if (volume->kind->after_prefix != NULL) {
        rest = volume->kind->after_prefix(path, ancestor);
    } else {
        rest = strncmp(path, ancestor, strlen(ancestor)) == 0 ? path + strlen(ancestor) : NULL;
    }
    return rest != NULL && (*rest == '\0' || *rest == '/') ? rest : NULL;
}

node_t *volume_open_node(const volume_t *volume, const char *path)
{
    for (node_t *node = volume->nodes; node != NULL; node = node->next) {
        const char *rest = node->path != NULL ? below(volume, node->path, path) : NULL;
        if (rest != NULL && *rest == '\0') {
            return node;
        }
    }
    return NULL;
}

static int shut(volume_t *volume, node_t *node)
{
    if (node == NULL || node->open == NULL) {
        return 0;
    }
    int result = volume->kind->close(volume, node);
    node->open = NULL;
    return result;
}

/* For a call that is not the writer's own. The writer must still learn of what was lost. */
static int shut_for_another(volume_t *volume, node_t *node)
{
    int result = shut(volume, node);
    node->unreported = first_failure(node->unreported, result);
    node->losses += result < 0;
    return result;
}

static int with_unreported(node_t *node, int result)
{
    result = first_failure(node->unreported, result);
    node->unreported = 0;
    return result;
}

static void orphan(node_t *node)
{
    if (node != NULL) {
        free(node->path);
        node->path = NULL;
        node->version++;
    }
}

static void note_change(node_t *node)
{
    node->changed_s = (int64_t)(clock_time_ns() / NS_PER_S);
}

static int wake(handle_t *handle)
{
    node_t *node = handle->node;
    if (node->path == NULL) {
        return -ESTALE;
    }
    unsigned flags = OPEN_READ | (node->writers > 0 ? OPEN_WRITE : 0);
    return node->open != NULL ? 0 : handle->volume->kind->open(handle->volume, node, flags);
}

static node_t *take_node(volume_t *volume, const char *path)
{
    node_t *node = volume_open_node(volume, path);
    if (node == NULL && (node = calloc(1, sizeof(node_t))) != NULL) {
        node->path = strdup(path);
        if (node->path == NULL) {
            free(node);
            return NULL;
        }
        node->next = volume->nodes;
        volume->nodes = node;
    }
    return node;
}

int volume_open(volume_t *volume, const char *path, unsigned flags, handle_t **opened)
{
    if ((flags & OPEN_WRITE) && volume->read_only) {
        return -EROFS;
    }
    if (*path == '\0') {
        return -EISDIR;
    }
    handle_t *handle = calloc(1, sizeof(handle_t));
    node_t *node = handle != NULL ? take_node(volume, path) : NULL;
    if (node == NULL) {
        free(handle);
        return -ENOMEM;
    }
    *handle = (handle_t){.volume = volume, .node = node, .flags = flags, .losses = node->losses};
    node->handles++;
    /* To shut it would commit a version that its writer has not finished. */
    if (flags == OPEN_READ && node->writers > 0 && node->open != NULL) {
        *opened = handle;
        return 0;
    }
    node->writers += (flags & OPEN_WRITE) != 0;
    node->version++;
    /* Afresh even if it is open: it may now need writing, or have changed on a server. */
    int result = shut_for_another(volume, node);
    if (result == 0) {
        result = volume->kind->open(volume, node, flags | (node->writers > 0 ? OPEN_WRITE : 0));
    }
    if (result < 0) {
        handle->flags = OPEN_READ; /* Its closing must not take a report that is another's. */
        node->writers -= (flags & OPEN_WRITE) != 0;
        handle_close(handle);
        return result;
    }
    if ((flags & (OPEN_CREATE | OPEN_TRUNCATE)) && node->bytes == 0) {
        note_change(node);
    }
    handle->position = flags & OPEN_APPEND ? node->bytes : 0;
    *opened = handle;
    return 0;
}

static void free_if_unused(volume_t *volume)
{
    if (volume->released && volume->nodes == NULL) {
        if (volume->owns_worker) {
            worker_release(volume->worker);
        }
        free(volume);
    }
}

int handle_close(handle_t *handle)
{
    volume_t *volume = handle->volume;
    node_t *node = handle->node;
    bool wrote = handle->flags & OPEN_WRITE;
    node->writers -= wrote;
    node->changed_s = node->writers > 0 ? node->changed_s : 0;
    int result = --node->handles == 0 || wrote ? shut(volume, node) : 0;
    result = wrote ? with_unreported(node, result) : result;
    if (node->handles == 0) {
        node_t **link = &volume->nodes;
        while (*link != node) {
            link = &(*link)->next;
        }
        *link = node->next;
        free(node->path);
        free(node);
    }
    free(handle->buffer.data);
    free(handle);
    free_if_unused(volume);
    return result;
}

size_t handle_read_buffered(handle_t *handle, uint64_t *place, void *data, size_t bytes)
{
    uint64_t offset = *place - handle->buffer.place;
    if (offset >= handle->buffer.bytes || handle->buffer.version != handle->node->version) {
        return 0;
    }
    bytes = MIN(bytes, handle->buffer.bytes - offset);
    memcpy(data, handle->buffer.data + offset, bytes);
    *place += bytes;
    return bytes;
}

static ssize_t read_some(handle_t *handle, uint64_t *place, void *data, size_t bytes)
{
    volume_t *volume = handle->volume;
    size_t buffer_bytes = volume->kind->buffer_bytes;
    if (bytes < buffer_bytes && handle->buffer.data == NULL) {
        handle->buffer.data = malloc(buffer_bytes);
    }
    bool direct = bytes >= buffer_bytes || handle->buffer.data == NULL;
    handle->buffer.bytes = 0;
    ssize_t count =
        volume->kind->read(volume, handle->node, *place, direct ? data : handle->buffer.data,
                           direct ? bytes : buffer_bytes);
    if (count <= 0 || direct) {
        *place += MAX(count, 0);
        return count;
    }
    handle->buffer.place = *place;
    handle->buffer.bytes = count;
    handle->buffer.version = handle->node->version;
    return (ssize_t)handle_read_buffered(handle, place, data, bytes);
}

ssize_t handle_read(handle_t *handle, uint64_t *place, void *data, size_t bytes)
{
    ssize_t result = handle->flags & OPEN_READ ? wake(handle) : -EBADF;
    uint64_t start = *place;
    size_t done = result < 0 ? 0 : handle_read_buffered(handle, place, data, bytes);
    while (result >= 0 && done < bytes &&
           (result = read_some(handle, place, (uint8_t *)data + done, bytes - done)) > 0) {
        done += result;
    }
    if (result < 0) {
        *place = start;
    }
    return result < 0 ? result : (ssize_t)done;
}

ssize_t handle_write(handle_t *handle, uint64_t *place, const void *data, size_t bytes)
{
    ssize_t result = handle->flags & OPEN_WRITE ? wake(handle) : -EBADF;
    node_t *node = handle->node;
    if (handle->flags & OPEN_APPEND) {
        *place = node->bytes;
    } else if (result == 0 && handle->losses != node->losses) {
        return -EIO; /* It would mix the rest of a new version into the old one. */
    }
    for (size_t done = 0; result >= 0 && done < bytes; done += result) {
        node->version++;
        result = handle->volume->kind->write(handle->volume, node, *place,
                                             (const uint8_t *)data + done, bytes - done);
        if (result <= 0) {
            return result < 0 ? result : -ENOSPC;
        }
        *place += result;
        node->bytes = MAX(node->bytes, *place);
        note_change(node);
    }
    return result < 0 ? result : (ssize_t)bytes;
}

int handle_resize(handle_t *handle, uint64_t bytes)
{
    volume_t *volume = handle->volume;
    node_t *node = handle->node;
    int result = handle->flags & OPEN_WRITE ? wake(handle) : -EBADF;
    if (result < 0 || bytes == node->bytes) {
        return result;
    }
    if (bytes > node->bytes) { /* Every kind fills a gap with zeros. */
        handle_t placed = {volume, node, OPEN_WRITE, .losses = handle->losses};
        uint64_t last = bytes - 1;
        ssize_t written = handle_write(&placed, &last, "", 1);
        return (int)MIN(written, 0);
    }
    node->version++;
    note_change(node);
    result = shut_for_another(volume, node);
    return result < 0 ? result : volume->kind->open_shortened(volume, node, bytes);
}

static int sync_node(volume_t *volume, node_t *node)
{
    return node->writers > 0 && node->open != NULL ? volume->kind->sync(volume, node) : 0;
}

int handle_sync(handle_t *handle)
{
    node_t *node = handle->node;
    int result = node->path == NULL ? -ESTALE : sync_node(handle->volume, node);
    return handle->flags & OPEN_WRITE ? with_unreported(node, result) : result;
}

void handle_discard(handle_t *handle)
{
    node_t *node = handle->node;
    if (node->open != NULL) {
        handle->volume->kind->discard(handle->volume, node);
        node->open = NULL;
        node->version++;
    }
    wake(handle); /* for its size */
}

int volume_sync(volume_t *volume)
{
    int result = 0;
    for (node_t *node = volume->nodes; node != NULL; node = node->next) {
        result = first_failure(result, sync_node(volume, node));
    }
    return result;
}

int volume_stat(volume_t *volume, const char *path, file_info_t *info)
{
    int result = volume->kind->stat(volume, path, info);
    const node_t *node = volume_open_node(volume, path);
    if (result == 0 && node != NULL && node->writers > 0) {
        info->bytes = node->bytes;
        info->modified_s = node->changed_s != 0 ? node->changed_s : info->modified_s;
    }
    return result;
}

int volume_list(volume_t *volume, const char *path, listing_t *listing)
{
    int result = volume->kind->list(volume, path, listing);
    if (result < 0) {
        listing_free(listing);
    }
    return result;
}

int volume_make_folder(volume_t *volume, const char *path)
{
    if (*path == '\0') {
        return -EEXIST;
    }
    return volume->read_only ? -EROFS : volume->kind->make_folder(volume, path);
}

int volume_remove(volume_t *volume, const char *path, bool is_folder)
{
    if (volume->read_only || *path == '\0') {
        return volume->read_only ? -EROFS : -EBUSY;
    }
    file_info_t info;
    int result = volume->kind->stat(volume, path, &info);
    if (result < 0 || info.is_folder != is_folder) {
        return first_failure(result, is_folder ? -ENOTDIR : -EISDIR);
    }
    node_t *node = volume_open_node(volume, path);
    shut(volume, node); /* What it fails to write was about to go. */
    result = volume->kind->remove(volume, path, is_folder);
    orphan(result == 0 ? node : NULL);
    return result;
}

static void follow_rename(const volume_t *volume, node_t *node, const char *from, const char *to)
{
    const char *rest = node->path != NULL ? below(volume, node->path, from) : NULL;
    if (rest != NULL) {
        size_t to_bytes = strlen(to);
        char *path = malloc(to_bytes + strlen(rest) + 1);
        if (path != NULL) {
            memcpy(path, to, to_bytes + 1);
            memcpy(path + to_bytes, rest, strlen(rest) + 1);
        }
        free(node->path);
        node->path = path;
    }
}

int volume_rename(volume_t *volume, const char *from, const char *to)
{
    if (volume->read_only || *from == '\0' || *to == '\0') {
        return volume->read_only ? -EROFS : -EBUSY;
    }
    const char *inside = below(volume, to, from);
    int result = inside != NULL && *inside != '\0' ? -EINVAL : 0;
    node_t *replaced = inside == NULL ? volume_open_node(volume, to) : NULL;
    for (node_t *node = volume->nodes; result == 0 && node != NULL; node = node->next) {
        if (node == replaced || (node->path != NULL && below(volume, node->path, from) != NULL)) {
            result = shut_for_another(volume, node);
        }
    }
    if (result < 0 || (result = volume->kind->rename(volume, from, to)) < 0) {
        return result;
    }
    orphan(replaced);
    for (node_t *node = volume->nodes; node != NULL; node = node->next) {
        follow_rename(volume, node, from, to);
    }
    return 0;
}

int volume_unmount(volume_t *volume)
{
    int result = 0;
    for (node_t *node = volume->nodes; node != NULL; node = node->next) {
        result = first_failure(result, shut(volume, node));
        orphan(node);
    }
    volume->unmounted = true;
    return first_failure(result, volume->kind->unmount(volume));
}

int volume_release(volume_t *volume)
{
    int result = volume->unmounted ? 0 : volume_unmount(volume);
    volume->released = true;
    free_if_unused(volume);
    return result;
}

int64_t position_seek(uint64_t *position, uint64_t end, int64_t offset, int whence)
{
    const uint64_t origins[] = {[SEEK_SET] = 0, [SEEK_CUR] = *position, [SEEK_END] = end};
    if (whence < SEEK_SET || whence > SEEK_END ||
        __builtin_add_overflow(origins[whence], offset, &offset) || offset < 0) {
        return -EINVAL;
    }
    *position = offset;
    return offset;
}

int listing_add(listing_t *listing, const char *name, size_t name_bytes, file_info_t info)
{
    if (name_bytes <= 2 && memcmp(name, "..", name_bytes) == 0) {
        return 0;
    }
    listed_t *entry = calloc(1, sizeof(listed_t) + name_bytes + 1);
    if (entry == NULL) {
        return -ENOMEM;
    }
    entry->info = info;
    memcpy(entry->name, name, name_bytes);
    *(listing->first == NULL ? &listing->first : &listing->last->next) = entry;
    listing->last = entry;
    return 0;
}

void listing_free(listing_t *listing)
{
    while (listing->first != NULL) {
        listed_t *entry = listing->first;
        listing->first = entry->next;
        free(entry);
    }
}
