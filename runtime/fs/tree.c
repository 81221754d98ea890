#include "runtime/fs/tree.h"

#include <string.h>

#include "runtime/app.h"
#include "runtime/error_text.h"
#include "runtime/events.h"
#include "runtime/fs/granted.h"
#include "runtime/fs/path.h"
#include "runtime/fs/rom.h"

#define ROM GRANTED_MOUNTS_MAX /* its number follows those of the system file's mounts */
#define MOUNTS_MAX (ROM + 1)

/* Where a path leads. */
typedef struct {
    char whole[PATH_BYTES_MAX + 1]; /* from the tree's root, as path.h has it */
    const char *inner;              /* the end of that, from the volume's root */
    volume_t *volume;
} place_t;

typedef struct {
    place_t place;
    void *argument;
    unsigned flags;
} request_t;

static volume_t *volumes[MOUNTS_MAX];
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

/* With no slash at its start. NULL if there is no such mount. */
static const char *mount_point(size_t number)
{
    if (number == ROM) {
        return &ROM_PATH[1];
    }
    const app_mount_t *mount = granted_at(number);
    return mount == NULL || left_out[number] ? NULL : &mount->path[1];
}

static int mount(size_t number)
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

/* What is left of `path` inside `folder`, or NULL. */
static const char *within(const char *path, const char *folder)
{
    size_t bytes = strlen(folder);
    if (bytes == 0) {
        return path;
    }
    if (strncmp(path, folder, bytes) != 0 || (path[bytes] != '\0' && path[bytes] != '/')) {
        return NULL;
    }
    return path + bytes + (path[bytes] == '/');
}

static int locate(const char *path, place_t *place)
{
    const char *folder = tree_current_folder() + 1;
    int result = path_resolve(place->whole, folder, strlen(folder), path, strlen(path));
    if (result < 0 || *path == '\0') {
        return result < 0 ? result : -ENOENT;
    }
    size_t deepest = MOUNTS_MAX;
    for (size_t number = 0; number < MOUNTS_MAX; number++) {
        const char *point = mount_point(number);
        const char *inner = point != NULL ? within(place->whole, point) : NULL;
        if (inner != NULL && (deepest == MOUNTS_MAX || inner > place->inner)) {
            deepest = number;
            place->inner = inner;
        }
    }
    if (deepest == MOUNTS_MAX) {
        return -ENOENT;
    }
    result = volumes[deepest] == NULL ? mount(deepest) : 0;
    place->volume = volumes[deepest];
    return result;
}

static int call_at(const char *path, ssize_t (*run)(void *), request_t *request)
{
    int result = locate(path, &request->place);
    return result < 0 ? result : (int)worker_call(request->place.volume->worker, run, request);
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
    for (size_t number = 0; result == 0 && number < MOUNTS_MAX; number++) {
        const char *point = mount_point(number);
        const char *name = point != NULL ? within(point, request.place.whole) : NULL;
        if (name != NULL && strchr(name, '/') == NULL && !is_listed(listing, name)) {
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
    const place_t *to = request->argument;
    if (to->volume != request->place.volume) {
        return -EXDEV;
    }
    return volume_rename(to->volume, request->place.inner, to->inner);
}

int tree_rename(const char *from, const char *to)
{
    place_t target;
    int result = locate(to, &target);
    return result < 0 ? result : call_at(from, run_rename, &(request_t){.argument = &target});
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
