#include "modules/native/bundle_fs.h"

#include <string.h>

#include "extmod/vfs.h"
#include "py/mperrno.h"
#include "py/objstr.h"
#include "py/runtime.h"

#include "lib/pd.h"

typedef struct {
    mp_obj_base_t base;
    const bundle_entry_t *current;
} bundle_fs_t;

typedef struct {
    mp_obj_base_t base;
    mp_fun_1_t next;
    const bundle_entry_t *folder;
    const bundle_entry_t *previous;
    bool as_text;
} listing_t;

static const bundle_entry_t *find(const bundle_fs_t *self, const char *path, size_t path_bytes)
{
    char plain[BUNDLE_PATH_BYTES_MAX];
    size_t length = path_bytes > 0 && path[0] == '/' ? 0 : self->current->path_bytes;
    memcpy(plain, bundle_at(self->current->path_offset), MIN(length, sizeof(plain)));
    for (const char *name = path, *end = path + path_bytes; name < end;) {
        const char *slash = memchr(name, '/', end - name);
        size_t name_bytes = (slash != NULL ? slash : end) - name;
        if (name_bytes == 2 && name[0] == '.' && name[1] == '.') {
            for (bool at_slash = false; length > 0 && !at_slash; length--) {
                at_slash = plain[length - 1] == '/';
            }
        } else if (name_bytes > 1 || (name_bytes == 1 && name[0] != '.')) {
            if (length + (length > 0) + name_bytes > sizeof(plain)) {
                return NULL;
            }
            if (length > 0) {
                plain[length++] = '/';
            }
            memcpy(plain + length, name, name_bytes);
            length += name_bytes;
        }
        name += name_bytes + 1;
    }
    return bundle_find(plain, length);
}

static const bundle_entry_t *find_or_raise(mp_obj_t self, mp_obj_t path)
{
    size_t bytes;
    const char *text = mp_obj_str_get_data(path, &bytes);
    const bundle_entry_t *entry = find(MP_OBJ_TO_PTR(self), text, bytes);
    if (entry == NULL) {
        mp_raise_OSError(MP_ENOENT);
    }
    return entry;
}

static const bundle_entry_t *find_folder(mp_obj_t self, mp_obj_t path)
{
    const bundle_entry_t *entry = find_or_raise(self, path);
    if (!entry->is_folder) {
        mp_raise_OSError(MP_ENOTDIR);
    }
    return entry;
}

static mp_obj_t mode_of(const bundle_entry_t *entry)
{
    return mp_obj_new_int(entry->is_folder ? MP_S_IFDIR : MP_S_IFREG);
}

static mp_import_stat_t fs_import_stat(void *self, const char *path)
{
    const bundle_entry_t *entry = find(self, path, strlen(path));
    if (entry == NULL) {
        return MP_IMPORT_STAT_NO_EXIST;
    }
    return entry->is_folder ? MP_IMPORT_STAT_DIR : MP_IMPORT_STAT_FILE;
}

static mp_obj_t fs_open(mp_obj_t self, mp_obj_t path, mp_obj_t mode_object)
{
    const char *mode = mp_obj_str_get_str(mode_object);
    if (strpbrk(mode, "wax+") != NULL) {
        mp_raise_OSError(MP_EROFS);
    }
    const bundle_entry_t *entry = find_or_raise(self, path);
    if (entry->is_folder) {
        mp_raise_OSError(MP_EISDIR);
    }
    return bundle_file_new(entry, strchr(mode, 'b') == NULL);
}
static MP_DEFINE_CONST_FUN_OBJ_3(fs_open_obj, fs_open);

static mp_obj_t fs_stat(mp_obj_t self, mp_obj_t path)
{
    const bundle_entry_t *entry = find_or_raise(self, path);
    mp_obj_t zero = mp_obj_new_int(0);
    mp_obj_t time = mp_obj_new_int_from_uint(entry->modified_s);
    mp_obj_t size = mp_obj_new_int(entry->data_bytes);
    mp_obj_t items[] = {mode_of(entry), zero, zero, zero, zero, zero, size, time, time, time};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_2(fs_stat_obj, fs_stat);

static mp_obj_t fs_statvfs(mp_obj_t self, mp_obj_t path)
{
    find_or_raise(self, path);
    mp_obj_t zero = mp_obj_new_int(0);
    mp_obj_t one = mp_obj_new_int(1);
    mp_obj_t blocks = mp_obj_new_int(bundle_bytes());
    mp_obj_t items[] = {one, one, blocks, zero, zero, zero, zero, zero, one, mp_obj_new_int(255)};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_2(fs_statvfs_obj, fs_statvfs);

static mp_obj_t listing_next(mp_obj_t self_object)
{
    listing_t *self = MP_OBJ_TO_PTR(self_object);
    const bundle_entry_t *entry = bundle_next_in(self->folder, self->previous);
    if (entry == NULL) {
        return MP_OBJ_STOP_ITERATION;
    }
    self->previous = entry;
    size_t skip = self->folder->path_bytes + (self->folder->path_bytes > 0);
    mp_obj_t name = mp_obj_new_str_of_type(self->as_text ? &mp_type_str : &mp_type_bytes,
                                           (const byte *)bundle_at(entry->path_offset) + skip,
                                           entry->path_bytes - skip);
    mp_obj_t items[] = {name, mode_of(entry), mp_obj_new_int(0), mp_obj_new_int(entry->data_bytes)};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}

static mp_obj_t fs_ilistdir(mp_obj_t self, mp_obj_t path)
{
    listing_t *listing = mp_obj_malloc(listing_t, &mp_type_polymorph_iter);
    listing->next = listing_next;
    listing->folder = listing->previous = find_folder(self, path);
    listing->as_text = mp_obj_is_str(path);
    return MP_OBJ_FROM_PTR(listing);
}
static MP_DEFINE_CONST_FUN_OBJ_2(fs_ilistdir_obj, fs_ilistdir);

static mp_obj_t fs_chdir(mp_obj_t self, mp_obj_t path)
{
    ((bundle_fs_t *)MP_OBJ_TO_PTR(self))->current = find_folder(self, path);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(fs_chdir_obj, fs_chdir);

static mp_obj_t fs_getcwd(mp_obj_t self)
{
    const bundle_entry_t *current = ((bundle_fs_t *)MP_OBJ_TO_PTR(self))->current;
    vstr_t path;
    vstr_init(&path, current->path_bytes + 1);
    vstr_add_byte(&path, '/');
    vstr_add_strn(&path, bundle_at(current->path_offset), current->path_bytes);
    return mp_obj_new_str_from_vstr(&path);
}
static MP_DEFINE_CONST_FUN_OBJ_1(fs_getcwd_obj, fs_getcwd);

static mp_obj_t fs_accept(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    (void)arguments;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR(fs_accept_obj, 1, fs_accept);

static mp_obj_t fs_refuse(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    (void)arguments;
    mp_raise_OSError(MP_EROFS);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR(fs_refuse_obj, 1, fs_refuse);

static const mp_rom_map_elem_t fs_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_mount), MP_ROM_PTR(&fs_accept_obj)},
    {MP_ROM_QSTR(MP_QSTR_umount), MP_ROM_PTR(&fs_accept_obj)},
    {MP_ROM_QSTR(MP_QSTR_open), MP_ROM_PTR(&fs_open_obj)},
    {MP_ROM_QSTR(MP_QSTR_stat), MP_ROM_PTR(&fs_stat_obj)},
    {MP_ROM_QSTR(MP_QSTR_statvfs), MP_ROM_PTR(&fs_statvfs_obj)},
    {MP_ROM_QSTR(MP_QSTR_ilistdir), MP_ROM_PTR(&fs_ilistdir_obj)},
    {MP_ROM_QSTR(MP_QSTR_chdir), MP_ROM_PTR(&fs_chdir_obj)},
    {MP_ROM_QSTR(MP_QSTR_getcwd), MP_ROM_PTR(&fs_getcwd_obj)},
    {MP_ROM_QSTR(MP_QSTR_mkdir), MP_ROM_PTR(&fs_refuse_obj)},
    {MP_ROM_QSTR(MP_QSTR_rmdir), MP_ROM_PTR(&fs_refuse_obj)},
    {MP_ROM_QSTR(MP_QSTR_remove), MP_ROM_PTR(&fs_refuse_obj)},
    {MP_ROM_QSTR(MP_QSTR_rename), MP_ROM_PTR(&fs_refuse_obj)},
};
static MP_DEFINE_CONST_DICT(fs_methods, fs_methods_table);

static const mp_vfs_proto_t fs_protocol = {.import_stat = fs_import_stat};

static MP_DEFINE_CONST_OBJ_TYPE(bundle_fs_type, MP_QSTR_VfsBundle, MP_TYPE_FLAG_NONE, protocol,
                                &fs_protocol, locals_dict, &fs_methods);

void bundle_fs_mount(void)
{
    if (!bundle_is_sound()) {
        pd_panic("its bundle of files is damaged, or of a later version");
    }
    bundle_fs_t *fs = mp_obj_malloc(bundle_fs_t, &bundle_fs_type);
    fs->current = bundle_find("", 0);
    mp_obj_t arguments[] = {MP_OBJ_FROM_PTR(fs), mp_obj_new_str_from_cstr("/rom")};
    mp_vfs_mount(2, arguments, (mp_map_t *)&mp_const_empty_map);
    mp_vfs_chdir(arguments[1]);
}
