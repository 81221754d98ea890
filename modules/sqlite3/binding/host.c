/* What runtime/sqlite/ asks of the interpreter: its mounts and folder, its threads and its zone. */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "extmod/vfs.h"

#include "micropython-port/built_in_import.h"
#include "micropython-port/files/calls.h"
#include "modules/fs/storage.h"
#include "runtime/fs/rom.h"
#include "runtime/sqlite/vfs.h"

typedef struct {
    const char *name;
    overlay_use_t use;
    char *path;
} naming_t;

static void find_full_path(void *argument)
{
    const naming_t *naming = argument;
    mp_obj_t place = files_place(mp_obj_new_str_from_cstr(naming->name), naming->use);
    const char *name = mp_obj_str_get_str(place);
    const char *folder = mp_obj_str_get_str(mp_vfs_getcwd());
    folder += *folder == '/';
    naming->path[0] = '/';
    raise_if_negative(path_resolve(naming->path + 1, folder, strlen(folder), name, strlen(name)));
}

/* A relative name leads where open(name, "a") would, or else to what can only be read. */
bool vfs_host_full_path(const char *name, char path[VFS_PATH_BYTES])
{
    mp_obj_t exception = call_guarded(find_full_path, &(naming_t){name, OVERLAY_APPEND, path});
    if (exception != MP_OBJ_NULL && mp_obj_exception_match(exception, &mp_type_OSError)) {
        exception = call_guarded(find_full_path, &(naming_t){name, OVERLAY_READ, path});
    }
    callback_failed(exception);
    return exception == MP_OBJ_NULL;
}

volume_t *vfs_host_volume(const char *path, const char **inner)
{
    static volume_t *rom;
    const mp_vfs_mount_t *mount = mp_vfs_lookup_path(path, inner);
    if (mount == MP_VFS_NONE || mount == MP_VFS_ROOT) {
        return NULL;
    }
    const mp_obj_type_t *type = mp_obj_get_type(mount->obj);
    if (type == &volume_type) {
        return ((volume_obj_t *)MP_OBJ_TO_PTR(mount->obj))->volume;
    }
    return type->name == MP_QSTR_VfsBundle && (rom != NULL || rom_mount(&rom) == 0) ? rom : NULL;
}

const char *vfs_host_temporary_folder(void)
{
    return overlay_writable_root();
}

/* The lock may be held by a cursor or a connection that CPython would have freed at once. */
void vfs_host_sleep(uint64_t deadline_ns)
{
    for (database_t *each = library_databases(); each != NULL; each = each->next) {
        if (each->depth > 0 && each->owner == thread_current() && !each->may_reenter) {
            if (!each->has_collected) {
                each->has_collected = true;
                orphans_collect(NULL);
            }
            database_sleep(each, deadline_ns);
            return;
        }
    }
}

typedef struct {
    time_t seconds;
    struct tm *fields;
} local_time_t;

static void ask_local_time(void *argument)
{
    const local_time_t *asked = argument;
    mp_obj_t localtime = mp_load_attr(import_built_in(MP_QSTR_time), MP_QSTR_localtime);
    mp_obj_t answer = mp_call_function_1(localtime, mp_obj_new_int(asked->seconds));
    int items[6];
    for (size_t index = 0; index < MP_ARRAY_SIZE(items); index++) {
        items[index] =
            int_from_python(mp_obj_subscr(answer, MP_OBJ_NEW_SMALL_INT(index), MP_OBJ_SENTINEL));
    }
    *asked->fields = (struct tm){.tm_year = items[0] - 1900,
                                 .tm_mon = items[1] - 1,
                                 .tm_mday = items[2],
                                 .tm_hour = items[3],
                                 .tm_min = items[4],
                                 .tm_sec = items[5]};
}

bool vfs_host_local_time(time_t seconds, struct tm *fields)
{
    mp_obj_t exception = call_guarded(ask_local_time, &(local_time_t){seconds, fields});
    callback_failed(exception);
    return exception == MP_OBJ_NULL;
}
