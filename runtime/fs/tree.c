#include "runtime/fs/tree.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/app.h"
#include "runtime/error_text.h"
#include "runtime/events.h"
#include "runtime/events_sharing.h"
#include "runtime/fs/granted.h"
#include "runtime/fs/rom.h"

#define ROM GRANTED_MOUNTS_MAX /* its number follows those of the system file's mounts */
#define ATTACHED_MAX 8
#define MOUNTS_MAX (ROM + 1 + ATTACHED_MAX)

typedef struct {
    tree_place_t place;
    void *argument;
    unsigned flags;
    ssize_t (*run)(const tree_place_t *, void *);
} request_t;

static volume_t *volumes[MOUNTS_MAX];
static bool is_being_mounted[MOUNTS_MAX];

/* Those in use, in the order of their numbers. A point has no slash at its start. */
static struct {
    const char *point;
    size_t point_bytes;
    size_t number;
} mounts[MOUNTS_MAX];
static size_t mount_count;
static bool left_out[MOUNTS_MAX];
static char current_folder[PATH_BYTES_MAX + 2];

static ssize_t run_release(void *volume)
{
    return volume_release(volume);
}

static void unmount_all(void)
{
    for (size_t number = 0; number < MOUNTS_MAX; number++) {
        if (volumes[number] != NULL) {
            worker_call(volumes[number]->worker, run_release, volumes[number]);
            volumes[number] = NULL;
        }
    }
}

static events_part_t part = {.reset = unmount_all};

static void add_mount(const char *path, size_t number)
{
    mounts[mount_count].point = path + 1;
    mounts[mount_count].point_bytes = strlen(path + 1);
    mounts[mount_count++].number = number;
}

static void list_mounts(void)
{
    if (mount_count > 0) {
        return;
    }
    for (size_t number = 0; number < GRANTED_MOUNTS_MAX; number++) {
        if (granted_at(number) != NULL) {
            add_mount(granted_at(number)->path, number);
        }
    }
    add_mount(ROM_PATH, ROM);
}

int tree_attach(const char *path, volume_t *volume)
{
    list_mounts();
    size_t number = mounts[mount_count - 1].number + 1;
    char *copy = number < MOUNTS_MAX ? strdup(path) : NULL;
    if (copy == NULL) {
        return -ENOMEM;
    }
    volumes[number] = volume;
    add_mount(copy, number);
    return 0;
}

static int mount_anew(size_t number)
{
    events_register(&part);
    if (number == ROM) {
        return rom_mount(&volumes[ROM]);
    }
    const char *problem = NULL;
    int result = number == APP_RAM_DISK ? granted_empty_ram_disk() : 0;
    if (result == 0) {
        result = granted_mount(number, &volumes[number], &problem);
    }
    if (result < 0 && result != -ENOMEM) { /* The app may free some memory, and try again. */
        granted_report_failure(number, problem != NULL ? problem : error_text(-result));
        left_out[number] = true;
    }
    return result;
}

/* Another thread may have begun it. */
static int mount(size_t number)
{
    while (is_being_mounted[number]) {
        events_wait_sharing();
    }
    if (volumes[number] != NULL || left_out[number]) {
        return volumes[number] != NULL ? 0 : -ENOENT;
    }
    is_being_mounted[number] = true;
    int result = mount_anew(number);
    is_being_mounted[number] = false;
    events_note();
    return result;
}

/* What is left of `path` inside the folder, or NULL. */
static const char *within(const char *path, const char *folder, size_t bytes)
{
    if (bytes == 0) {
        return path;
    }
    if (*path != *folder || strncmp(path, folder, bytes) != 0 ||
        (path[bytes] != '\0' && path[bytes] != '/')) {
        return NULL;
    }
    return path + bytes + (path[bytes] == '/');
}

int tree_locate(const char *path, tree_place_t *place)
{
    const char *folder = tree_current_folder() + 1;
    int result = path_resolve(place->whole, folder, strlen(folder), path, strlen(path));
    if (result < 0 || *path == '\0') {
        return result < 0 ? result : -ENOENT;
    }
    list_mounts();
    size_t deepest = MOUNTS_MAX;
    for (size_t index = 0; index < mount_count; index++) {
        const char *inner = within(place->whole, mounts[index].point, mounts[index].point_bytes);
        if (inner != NULL && !left_out[mounts[index].number] &&
            (deepest == MOUNTS_MAX || inner > place->inner)) {
            deepest = mounts[index].number;
            place->inner = inner;
        }
    }
    if (deepest == MOUNTS_MAX) {
        return -ENOENT;
    }
    result = mount(deepest);
    place->volume = volumes[deepest];
    return result;
}

static int call_at(const char *path, ssize_t (*run)(void *), request_t *request)
{
    int result = tree_locate(path, &request->place);
    return result < 0 ? result : (int)worker_call(request->place.volume->worker, run, request);
}

static ssize_t run_given(void *argument)
{
    const request_t *request = argument;
    return request->run(&request->place, request->argument);
}

int tree_call(const char *path, ssize_t (*run)(const tree_place_t *, void *), void *argument)
{
    return call_at(path, run_given, &(request_t){.argument = argument, .run = run});
}

static ssize_t run_open(void *argument)
{
    const request_t *request = argument;
    return volume_open(request->place.volume, request->place.inner, request->flags,
                       request->argument);
}

int tree_open(const char *path, unsigned flags, handle_t **handle)
{
    return call_at(path, run_open, &(request_t){.argument = handle, .flags = flags});
}

static ssize_t run_stat(void *argument)
{
    const request_t *request = argument;
    return volume_stat(request->place.volume, request->place.inner, request->argument);
}

int tree_stat(const char *path, file_info_t *info, bool *read_only)
{
    request_t request = {.argument = info};
    int result = call_at(path, run_stat, &request);
    *read_only = result == 0 && request.place.volume->read_only;
    return result;
}

static ssize_t run_list(void *argument)
{
    const request_t *request = argument;
    return volume_list(request->place.volume, request->place.inner, request->argument);
}

static bool is_listed(const listing_t *listing, const char *name)
{
    const listed_t *entry = listing->first;
    while (entry != NULL && strcmp(entry->name, name) != 0) {
        entry = entry->next;
    }
    return entry != NULL;
}

int tree_list(const char *path, listing_t *listing)
{
    request_t request = {.argument = listing};
    int result = call_at(path, run_list, &request);
    const char *folder = request.place.whole;
    for (size_t index = 0; result == 0 && index < mount_count; index++) {
        const char *name = within(mounts[index].point, folder, strlen(folder));
        if (name != NULL && !left_out[mounts[index].number] && strchr(name, '/') == NULL &&
            !is_listed(listing, name)) {
            result = listing_add(listing, name, strlen(name), (file_info_t){.is_folder = true});
        }
    }
    if (result < 0) {
        listing_free(listing);
    }
    return result;
}

static ssize_t run_make_folder(void *argument)
{
    const request_t *request = argument;
    return volume_make_folder(request->place.volume, request->place.inner);
}

int tree_make_folder(const char *path)
{
    return call_at(path, run_make_folder, &(request_t){0});
}

static ssize_t run_remove(void *argument)
{
    const request_t *request = argument;
    return volume_remove(request->place.volume, request->place.inner, request->flags);
}

int tree_remove(const char *path, bool is_folder)
{
    return call_at(path, run_remove, &(request_t){.flags = is_folder});
}

static ssize_t run_rename(void *argument)
{
    const request_t *request = argument;
    const tree_place_t *to = request->argument;
    if (to->volume != request->place.volume) {
        return -EXDEV;
    }
    return volume_rename(to->volume, request->place.inner, to->inner);
}

int tree_rename(const char *from, const char *to)
{
    tree_place_t target;
    int result = tree_locate(to, &target);
    return result < 0 ? result : call_at(from, run_rename, &(request_t){.argument = &target});
}

static ssize_t run_sync(void *volume)
{
    return volume_sync(volume);
}

int tree_sync(void)
{
    int result = 0;
    for (size_t number = 0; number < MOUNTS_MAX; number++) {
        if (volumes[number] != NULL && !is_being_mounted[number]) {
            int synced = (int)worker_call(volumes[number]->worker, run_sync, volumes[number]);
            result = result < 0 ? result : synced;
        }
    }
    return result;
}

int tree_change_folder(const char *path)
{
    file_info_t info = {0};
    request_t request = {.argument = &info};
    int result = call_at(path, run_stat, &request);
    if (result < 0 || !info.is_folder) {
        return result < 0 ? result : -ENOTDIR;
    }
    current_folder[0] = '/';
    memcpy(current_folder + 1, request.place.whole, sizeof(request.place.whole));
    return 0;
}

const char *tree_current_folder(void)
{
    return current_folder[0] != '\0' ? current_folder : app_config->folder;
}
