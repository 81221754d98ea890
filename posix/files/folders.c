/* An open folder. It is read whole when its first entry is asked for. */
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "posix/files/removed.h"
#include "posix/files/special.h"
#include "posix/files/status.h"

#define DOTS 2 /* "." and "..", which no listing holds */

typedef struct folder {
    file_t file;
    struct folder *next_open;
    listing_t listing;
    const listed_t *next; /* the entry at `position`, after the dots */
    off_t position;
    char path[sizeof(((path_t *)NULL)->text)];
} folder_t;

static folder_t *first_open;

static ssize_t refuse_to_read(file_t *file, transfer_t *transfer)
{
    (void)file;
    (void)transfer;
    return -EISDIR;
}

static off_t seek(file_t *file, off_t offset, int whence)
{
    folder_t *folder = (folder_t *)file;
    offset += whence == SEEK_CUR ? folder->position : 0;
    if (offset < 0 || (whence != SEEK_SET && whence != SEEK_CUR)) {
        return -EINVAL;
    }
    folder->next = folder->listing.first;
    for (off_t position = DOTS; position < offset && folder->next != NULL; position++) {
        folder->next = folder->next->next;
    }
    return folder->position = offset;
}

static int describe(file_t *file, struct stat *status)
{
    return status_at(AT_FDCWD, ((folder_t *)file)->path, status, 0);
}

static int close_folder(file_t *file)
{
    folder_t *folder = (folder_t *)file;
    folder_t **link = &first_open;
    while (*link != folder) {
        link = &(*link)->next_open;
    }
    *link = folder->next_open;
    listing_free(&folder->listing);
    return 0;
}

static const file_kind_t folder_kind = {
    .type = S_IFDIR,
    .read = refuse_to_read,
    .seek = seek,
    .describe = describe,
    .close = close_folder,
};

int folder_open(const path_t *path, int flags)
{
    folder_t *folder = file_create(&folder_kind, sizeof(folder_t));
    if (folder != NULL) {
        memcpy(folder->path, path->text, strlen(path->text) + 1);
        folder->next_open = first_open;
        first_open = folder;
    }
    return descriptor_open(folder, flags);
}

/* False if the rename did not move it, or made its path too long. */
static bool follow(const char *path, const char *from, const char *to, path_t *moved)
{
    const char *rest = path_after(path, from);
    return rest != NULL && (size_t)snprintf(moved->text, sizeof(moved->text), "%s%s", to, rest) <
                               sizeof(moved->text);
}

void folders_follow_rename(const char *from, const char *to)
{
    path_t moved;
    for (folder_t *folder = first_open; folder != NULL; folder = folder->next_open) {
        if (follow(folder->path, from, to, &moved)) {
            memcpy(folder->path, moved.text, strlen(moved.text) + 1);
        }
    }
    if (follow(tree_current_folder(), from, to, &moved)) {
        tree_change_folder(moved.text);
    }
}

const char *folder_path(const file_t *file)
{
    return file->kind == &folder_kind ? ((const folder_t *)file)->path : NULL;
}

static int read_listing(folder_t *folder)
{
    listing_t listing = {0};
    int result = tree_list(folder->path, &listing);
    if (result == -ENOENT && special_is_folder(folder->path)) {
        result = special_list(folder->path, &listing);
    }
    listing_free(&folder->listing);
    folder->listing = listing;
    folder->next = listing.first;
    return result;
}

static unsigned char type_of(const folder_t *folder, const listed_t *listed)
{
    path_t path;
    if (link_target != NULL &&
        path_resolve(path.text, folder->path + 1, strlen(folder->path + 1), listed->name,
                     strlen(listed->name)) > 0 &&
        link_target(path.text).bytes > 0) {
        return DT_LNK;
    }
    return listed->info.is_folder ? DT_DIR : DT_REG;
}

static long sys_getdents64(int number, uint8_t *records, unsigned room)
{
    HELD file_t *file = descriptor_hold(number);
    if (file == NULL || file->kind != &folder_kind) {
        return file == NULL ? -EBADF : -ENOTDIR;
    }
    folder_t *folder = (folder_t *)file;
    tree_place_t place;
    int result = folder->position == 0 ? read_listing(folder) : 0;
    if (result < 0 || (result = tree_locate(folder->path, &place)) < 0) {
        return result;
    }
    size_t used = 0;
    for (; folder->position < DOTS || folder->next != NULL; folder->position++) {
        const listed_t *listed = folder->position < DOTS ? NULL : folder->next;
        const char *name = listed != NULL ? listed->name : folder->position == 0 ? "." : "..";
        size_t name_bytes = strlen(name) + 1;
        size_t bytes = (offsetof(struct dirent, d_name) + name_bytes + 7) / 8 * 8;
        if (used + bytes > room) {
            return used > 0 ? (long)used : -EINVAL;
        }
        const struct dirent head = {
            .d_ino = inode_of(place.inner, folder->position == 0 ? NULL : name),
            .d_off = folder->position + 1,
            .d_reclen = bytes,
            .d_type = listed != NULL ? type_of(folder, listed) : DT_DIR,
        };
        memcpy(records + used, &head, offsetof(struct dirent, d_name));
        memcpy(records + used + offsetof(struct dirent, d_name), name, name_bytes);
        used += removed_is_hidden(name) ? 0 : bytes;
        folder->next = listed != NULL ? listed->next : folder->next;
    }
    return (long)used;
}
SYSTEM_CALL(getdents64, sys_getdents64, 3)
