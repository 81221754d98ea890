/* `_lions_fs`: what `lions.fs` and `lions.block` are made of. */
#include "extmod/vfs.h"
#include "py/gc.h"

#include "micropython-port/files/calls.h"
#include "modules/fs/storage.h"

#include "lib/bundle.h"
#include "lib/timer.h"
#include "runtime/environment.h"

static mp_obj_t fs_nfs(mp_obj_t url_object, mp_obj_t timeout_ms)
{
    const char *url = mp_obj_str_get_str(url_object);
    uint64_t timeout_ns = mp_obj_get_int(timeout_ms) * NS_PER_MS;
    volume_obj_t *self = volume_obj_new();
    const char *problem = NULL;
    int result = mount_export(url, timeout_ns, &self->volume, &problem);
    if (result == -EMFILE) {
        gc_collect(); /* An unmounted volume keeps its worker until it is collected. */
        result = mount_export(url, timeout_ns, &self->volume, &problem);
    }
    if (result == -EINVAL) {
        mp_raise_ValueError(MP_ERROR_TEXT("an NFS address is nfs://HOST/EXPORT"));
    }
    raise_if_failed(result, problem);
    return MP_OBJ_FROM_PTR(self);
}
static MP_DEFINE_CONST_FUN_OBJ_2(fs_nfs_obj, fs_nfs);

/* The volume that holds the path, and the path within it; or None for other file systems. */
static mp_obj_t fs_locate(mp_obj_t path)
{
    const char *inner;
    const mp_vfs_mount_t *mount = mp_vfs_lookup_path(mp_obj_str_get_str(path), &inner);
    if (mount == MP_VFS_NONE || mount == MP_VFS_ROOT ||
        mp_obj_get_type(mount->obj) != &volume_type) {
        return mp_const_none;
    }
    mp_obj_t items[] = {mount->obj, mp_obj_new_str_from_cstr(inner)};
    return mp_obj_new_tuple(2, items);
}
static MP_DEFINE_CONST_FUN_OBJ_1(fs_locate_obj, fs_locate);

/* The path that a file system gets for this one, if it is opened in `mode`, or with None removed.
 */
static mp_obj_t fs_place(mp_obj_t path, mp_obj_t mode)
{
    overlay_use_t use =
        mode == mp_const_none ? OVERLAY_REMOVE : overlay_use_of_mode(mp_obj_str_get_str(mode));
    return files_place(files_checked_path(path), use);
}
static MP_DEFINE_CONST_FUN_OBJ_2(fs_place_obj, fs_place);

/* HOME comes first, so that the system file can give another. */
static mp_obj_t fs_environment(void)
{
    const char *home = overlay_writable_root();
    vstr_t variables;
    vstr_init(&variables, 0);
    vstr_printf(&variables, "HOME=%s", home != NULL ? home : "/");
    vstr_add_byte(&variables, '\0');
    const bundle_entry_t *entry = bundle_find(ENVIRONMENT_ENTRY, sizeof(ENVIRONMENT_ENTRY) - 1);
    if (entry != NULL) {
        vstr_add_strn(&variables, bundle_at(entry->data_offset), entry->data_bytes);
    }
    return mp_obj_new_str_from_vstr(&variables);
}
static MP_DEFINE_CONST_FUN_OBJ_0(fs_environment_obj, fs_environment);

static const mp_rom_map_elem_t fs_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_fs)},
    {MP_ROM_QSTR(MP_QSTR_Disk), MP_ROM_PTR(&disk_type)},
    {MP_ROM_QSTR(MP_QSTR_nfs), MP_ROM_PTR(&fs_nfs_obj)},
    {MP_ROM_QSTR(MP_QSTR_locate), MP_ROM_PTR(&fs_locate_obj)},
    {MP_ROM_QSTR(MP_QSTR_place), MP_ROM_PTR(&fs_place_obj)},
    {MP_ROM_QSTR(MP_QSTR_environment), MP_ROM_PTR(&fs_environment_obj)},
};
static MP_DEFINE_CONST_DICT(fs_globals, fs_globals_table);

const mp_obj_module_t lions_fs_module = {{&mp_type_module}, (mp_obj_dict_t *)&fs_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_fs, lions_fs_module);
