#include "runtime/fs/rom.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/app.h"
#include "runtime/live.h"
#include "runtime/macros.h"

typedef struct {
    volume_t volume;
    const bundle_entry_t *top; /* NULL for the whole bundle */
} rom_t;

void rom_open(void)
{
    if (!bundle_open(live_bundle(app_config->bundle))) {
        pd_panic("its bundle of files is damaged, or of a later version");
    }
}

static const bundle_entry_t *find(const volume_t *volume, const char *path)
{
    const bundle_entry_t *top = ((const rom_t *)volume)->top;
    size_t bytes = strlen(path);
    if (top == NULL || bytes == 0) {
        return top != NULL ? top : bundle_find(path, bytes);
    }
    char whole[BUNDLE_PATH_BYTES_MAX + 1];
    if (top->path_bytes + 1 + bytes > BUNDLE_PATH_BYTES_MAX) {
        return NULL;
    }
    memcpy(whole, bundle_at(top->path_offset), top->path_bytes);
    whole[top->path_bytes] = '/';
    memcpy(whole + top->path_bytes + 1, path, bytes + 1);
    return bundle_find(whole, top->path_bytes + 1 + bytes);
}

static file_info_t info_of(const bundle_entry_t *entry)
{
    return (file_info_t){entry->is_folder, entry->data_bytes, (int64_t)entry->modified_s};
}

static int rom_open_file(volume_t *volume, node_t *node, unsigned flags)
{
    (void)flags;
    const bundle_entry_t *entry = find(volume, node->path);
    if (entry == NULL || entry->is_folder) {
        return entry == NULL ? -ENOENT : -EISDIR;
    }
    node->open = (void *)bundle_at(entry->data_offset);
    node->bytes = entry->data_bytes;
    return 0;
}

static int rom_close(volume_t *volume, node_t *node)
{
    (void)volume;
    (void)node;
    return 0;
}

static ssize_t rom_read(volume_t *volume, node_t *node, uint64_t place, void *data, size_t bytes)
{
    (void)volume;
    if (place >= node->bytes) {
        return 0;
    }
    bytes = MIN(bytes, node->bytes - place);
    memcpy(data, (const char *)node->open + place, bytes);
    return (ssize_t)bytes;
}

static int rom_stat(volume_t *volume, const char *path, file_info_t *info)
{
    const bundle_entry_t *entry = find(volume, path);
    if (entry == NULL) {
        return -ENOENT;
    }
    *info = info_of(entry);
    return 0;
}

static int rom_list(volume_t *volume, const char *path, listing_t *listing)
{
    const bundle_entry_t *folder = find(volume, path);
    if (folder == NULL || !folder->is_folder) {
        return folder == NULL ? -ENOENT : -ENOTDIR;
    }
    size_t skip = folder->path_bytes + (folder->path_bytes > 0);
    int result = 0;
    for (const bundle_entry_t *entry = folder;
         result == 0 && (entry = bundle_next_in(folder, entry)) != NULL;) {
        result = listing_add(listing, bundle_at(entry->path_offset) + skip,
                             entry->path_bytes - skip, info_of(entry));
    }
    return result;
}

static int rom_space(volume_t *volume, space_t *space)
{
    (void)volume;
    *space = (space_t){.block_bytes = 1, .blocks = bundle_bytes()};
    return 0;
}

static int rom_unmount(volume_t *volume)
{
    (void)volume;
    return 0;
}

static const volume_kind_t rom_kind = {
    .name = "rom",
    .open = rom_open_file,
    .close = rom_close,
    .read = rom_read,
    .stat = rom_stat,
    .list = rom_list,
    .space = rom_space,
    .unmount = rom_unmount,
};

int rom_mount_folder(const bundle_entry_t *folder, volume_t **volume)
{
    rom_t *rom = malloc(sizeof(rom_t));
    if (rom == NULL) {
        return -ENOMEM;
    }
    *rom = (rom_t){{.kind = &rom_kind, .read_only = true}, folder};
    *volume = &rom->volume;
    return 0;
}

int rom_mount(volume_t **volume)
{
    rom_open();
    return rom_mount_folder(NULL, volume);
}
