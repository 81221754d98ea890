#include "posix/files/removed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/identity.h"

#define HIDDEN ".removed-while-open-"
#define HIDDEN_BYTES sizeof(HIDDEN "ffffffffffff-4294967295")
#define CHUNK_BYTES ((size_t)16 * 1024)

bool removed_is_hidden(const char *name)
{
    return strncmp(name, HIDDEN, sizeof(HIDDEN) - 1) == 0;
}

/*
 * The name has the app's own id, as others may share a server. What a restart leaves behind is
 * replaced when its name is next used.
 */
static void choose_name(const volume_t *volume, char hidden[HIDDEN_BYTES])
{
    uint64_t id = 0;
    memcpy(&id, identity_get()->mac, IDENTITY_MAC_BYTES);
    unsigned serial = 0;
    do {
        snprintf(hidden, HIDDEN_BYTES, HIDDEN "%012lx-%u", id, serial++);
    } while (volume_open_node(volume, hidden) != NULL);
}

int removed_unlink(volume_t *volume, const char *path)
{
    if (volume_open_node(volume, path) == NULL) {
        return volume_remove(volume, path, false);
    }
    char hidden[HIDDEN_BYTES];
    choose_name(volume, hidden);
    return volume_rename(volume, path, hidden);
}

static bool pour(handle_t *source, handle_t *target)
{
    void *chunk = malloc(CHUNK_BYTES);
    ssize_t count = chunk != NULL ? 1 : -ENOMEM;
    while (count > 0 && (count = handle_read(source, &source->position, chunk, CHUNK_BYTES)) > 0) {
        count = handle_write(target, &target->position, chunk, count);
    }
    free(chunk);
    return count == 0;
}

static bool copy(volume_t *volume, const char *from, const char *to)
{
    handle_t *source;
    handle_t *target;
    if (volume_open(volume, from, OPEN_READ, &source) < 0) {
        return false;
    }
    bool is_whole = false;
    if (volume_open(volume, to, OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE, &target) == 0) {
        is_whole = pour(source, target);
        is_whole = handle_close(target) == 0 && is_whole;
    }
    handle_close(source);
    return is_whole;
}

/*
 * What is replaced is copied, because a power cut after moving it aside would leave no file with
 * its name. If there is no room for the copy, the rename goes ahead, and its readers get ESTALE.
 */
int removed_replace(volume_t *volume, const char *from, const char *to)
{
    node_t *replaced = volume_open_node(volume, to);
    bool must_last = replaced != NULL && replaced != volume_open_node(volume, from);
    char *hidden = must_last ? malloc(HIDDEN_BYTES) : NULL;
    if (hidden == NULL) {
        return volume_rename(volume, from, to);
    }
    choose_name(volume, hidden);
    bool is_copied = copy(volume, to, hidden);
    int result = volume_rename(volume, from, to);
    if (result == 0 && is_copied) {
        replaced->path = hidden;
    } else {
        volume_remove(volume, hidden, false);
        free(hidden);
    }
    return result;
}

int removed_close(handle_t *handle)
{
    const node_t *node = handle->node;
    if (node->handles == 1 && node->path != NULL && removed_is_hidden(node->path)) {
        volume_remove(handle->volume, node->path, false);
    }
    return handle_close(handle);
}
