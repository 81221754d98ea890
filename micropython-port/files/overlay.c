#include "micropython-port/files/overlay.h"

#include <string.h>

#include "extmod/vfs.h"
#include "py/objstr.h"

#include "lib/bundle.h"
#include "micropython-port/module.h"
#include "micropython-port/threads.h"
#include "runtime/app.h"
#include "runtime/fs/path.h"
#include "runtime/fs/rom.h"

/* Beside the overlay, where no relative path leads. */
#define DRAFT_FILE OVERLAY_FOLDER ".new"

/* The file system last seen to have no overlay. An app that never writes asks it only once. */
static const void *known_to_have_none;

/* Each use is several calls of a file system. Threads also share the draft, and what is known. */
#define CLAIM_OVERLAY() CLAIM_FOR_BLOCK(threads_exist ? &known_to_have_none : NULL)

void overlay_note_change(void)
{
    known_to_have_none = NULL;
}

static const mp_vfs_mount_t *mounted_at(const char *path)
{
    const mp_vfs_mount_t *mount = MP_STATE_VM(vfs_mount_table);
    while (mount != NULL &&
           (mount->len != strlen(path) || memcmp(mount->str, path, mount->len) != 0)) {
        mount = mount->next;
    }
    return mount;
}

/* An NFS export is passed over: reading the app's own files would wait for its server. */
static const mp_vfs_mount_t *writable_root(void)
{
    for (size_t index = 0; index < APP_DISKS_MAX; index++) {
        const app_mount_t *granted = &app_config->disks[index].mount;
        const mp_vfs_mount_t *mount = granted->read_only ? NULL : mounted_at(granted->path);
        if (mount != NULL) {
            return mount;
        }
    }
    return mounted_at("/");
}

const char *overlay_writable_root(void)
{
    const mp_vfs_mount_t *root = writable_root();
    return root != NULL ? root->str : NULL;
}

bool overlay_applies(mp_obj_t path)
{
    const mp_vfs_mount_t *current = MP_STATE_VM(vfs_cur);
    return mp_obj_str_get_str(path)[0] != '/' && current != MP_VFS_ROOT &&
           mp_obj_get_type(current->obj)->name == MP_QSTR_VfsBundle && writable_root() != NULL;
}

overlay_use_t overlay_use_of_mode(const char *mode)
{
    const char *letter = strpbrk(mode, "rwax");
    if (letter == NULL || strpbrk(letter + 1, "rwax") || mode[strspn(mode, "rwaxbt+")] != '\0') {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("invalid mode: '%s'"), mode);
    }
    switch (*letter) {
    case 'w':
        return OVERLAY_REPLACE;
    case 'x':
        return OVERLAY_CREATE;
    case 'a':
        return OVERLAY_APPEND;
    default:
        return strchr(mode, '+') != NULL ? OVERLAY_UPDATE : OVERLAY_READ;
    }
}

/* Since ".." stops at /rom, no path leads out of the overlay either. */
static int resolve(char plain[PATH_BYTES_MAX + 1], mp_obj_t path)
{
    const char *current = mp_obj_str_get_str(mp_vfs_getcwd()) + MP_STATE_VM(vfs_cur)->len;
    current += *current == '/';
    const char *text = mp_obj_str_get_str(path);
    return path_resolve(plain, current, strlen(current), text, strlen(text));
}

static mp_obj_t in_root(const char *name, const char *plain, size_t bytes)
{
    const mp_vfs_mount_t *root = writable_root();
    if (root == NULL) { /* A callback has unmounted it. */
        raise_errno(ENODEV);
    }
    vstr_t path;
    vstr_init(&path, root->len + strlen(name) + bytes + 3);
    vstr_add_strn(&path, root->str, root->len > 1 ? root->len : 0);
    vstr_printf(&path, bytes > 0 ? "/%s/" : "/%s", name);
    vstr_add_strn(&path, plain, bytes);
    return mp_obj_new_str_from_vstr(&path);
}

static mp_import_stat_t kind_at(const char *plain, size_t bytes)
{
    return mp_vfs_import_stat(mp_obj_str_get_str(in_root(OVERLAY_FOLDER, plain, bytes)));
}

static mp_import_stat_t kind_written(const char *plain, size_t bytes)
{
    const mp_vfs_mount_t *root = writable_root();
    if (root == NULL || root->obj == known_to_have_none) {
        return MP_IMPORT_STAT_NO_EXIST;
    }
    CLAIM_OVERLAY();
    mp_import_stat_t kind = kind_at(plain, bytes);
    if (kind == MP_IMPORT_STAT_NO_EXIST && kind_at("", 0) == MP_IMPORT_STAT_NO_EXIST) {
        known_to_have_none = root->obj;
    }
    return kind;
}

bool overlay_has_folder(const char *plain)
{
    return kind_written(plain, strlen(plain)) == MP_IMPORT_STAT_DIR;
}

/* The app's own folders need no mkdir, so the overlay gets them when they are first written to. */
static void make_folders_above(const char *plain)
{
    const char *slash = strrchr(plain, '/');
    size_t parent_bytes = slash != NULL ? slash - plain : 0;
    const bundle_entry_t *parent = bundle_find(plain, parent_bytes);
    if (parent == NULL || kind_at(plain, parent_bytes) == MP_IMPORT_STAT_DIR) {
        return;
    }
    if (!parent->is_folder) {
        raise_errno(ENOTDIR);
    }
    for (size_t bytes = 0; bytes <= parent_bytes; bytes++) {
        if ((bytes == 0 || plain[bytes] == '/') && kind_at(plain, bytes) != MP_IMPORT_STAT_DIR) {
            mp_vfs_mkdir(in_root(OVERLAY_FOLDER, plain, bytes));
        }
    }
}

static void call_ignoring_errors(mp_fun_1_t function, mp_obj_t argument)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        function(argument);
        nlr_pop();
    }
}

/* Whole or not at all, since half a copy would hide the original for good. */
static void copy_own_file(const bundle_entry_t *own, mp_obj_t to)
{
    mp_obj_t draft = in_root(DRAFT_FILE, "", 0);
    mp_obj_t arguments[] = {draft, MP_OBJ_NEW_QSTR(MP_QSTR_wb)};
    mp_obj_t file = mp_vfs_open(2, arguments, (mp_map_t *)&mp_const_empty_map);
    nlr_buf_t handler;
    if (nlr_push(&handler) != 0) {
        call_ignoring_errors(mp_stream_close, file);
        call_ignoring_errors(mp_vfs_remove, draft);
        nlr_jump(handler.ret_val);
    }
    mp_get_stream_raise(file, MP_STREAM_OP_WRITE | MP_STREAM_OP_IOCTL);
    int error = 0;
    if (mp_stream_write_exactly(file, bundle_at(own->data_offset), own->data_bytes, &error) !=
        own->data_bytes) {
        mp_raise_OSError(error != 0 ? error : MP_ENOSPC);
    }
    mp_stream_close(file);
    mp_vfs_rename(draft, to);
    nlr_pop();
}

static void warn_if_in_ram(void)
{
    static bool has_warned;
    if (!has_warned && app_config->disks[APP_RAM_DISK].mount.path[0] != '\0' &&
        writable_root() == mounted_at("/")) {
        has_warned = true;
        pd_notice("files written by a relative path are in RAM, and a restart loses them; "
                  "give the app a disk to keep them");
    }
}

mp_obj_t overlay_place(mp_obj_t path, overlay_use_t use)
{
    if (!overlay_applies(path)) {
        return path;
    }
    char plain[PATH_BYTES_MAX + 1];
    int resolved = resolve(plain, path);
    CLAIM_OVERLAY(); /* only now, since another thread may change the current folder meanwhile */
    if (resolved < 0 && use == OVERLAY_READ) {
        return path;
    }
    size_t bytes = raise_if_negative(resolved);
    const bundle_entry_t *own = bundle_find(plain, bytes);
    bool is_own_folder = own != NULL && own->is_folder;
    if (!is_own_folder && kind_written(plain, bytes) != MP_IMPORT_STAT_NO_EXIST) {
        return in_root(OVERLAY_FOLDER, plain, bytes);
    }
    if (use == OVERLAY_READ || (use == OVERLAY_REMOVE && own != NULL)) {
        return path;
    }
    if (own == NULL && (use == OVERLAY_REMOVE || use == OVERLAY_UPDATE)) {
        raise_errno(ENOENT);
    }
    if (own != NULL && (use == OVERLAY_CREATE || is_own_folder)) {
        raise_errno(use == OVERLAY_CREATE ? EEXIST : EISDIR);
    }
    overlay_note_change();
    make_folders_above(plain);
    warn_if_in_ram();
    mp_obj_t written = in_root(OVERLAY_FOLDER, plain, bytes);
    if (own != NULL && use != OVERLAY_REPLACE) {
        copy_own_file(own, written);
    }
    return written;
}

/* An entry replaces an earlier one of its name, unless that is a folder. */
static void add_entries(mp_obj_t entries, mp_obj_t folder)
{
    mp_obj_t listing = mp_getiter(mp_vfs_ilistdir(1, &folder), NULL);
    for (mp_obj_t entry; (entry = mp_iternext(listing)) != MP_OBJ_STOP_ITERATION;) {
        mp_obj_t name = mp_obj_subscr(entry, MP_OBJ_NEW_SMALL_INT(0), MP_OBJ_SENTINEL);
        const mp_map_elem_t *earlier =
            mp_map_lookup(mp_obj_dict_get_map(entries), name, MP_MAP_LOOKUP);
        if (earlier == NULL || mp_obj_subscr(earlier->value, MP_OBJ_NEW_SMALL_INT(1),
                                             MP_OBJ_SENTINEL) != MP_OBJ_NEW_SMALL_INT(MP_S_IFDIR)) {
            mp_obj_dict_store(entries, name, entry);
        }
    }
}

mp_obj_t overlay_list(mp_obj_t path)
{
    char plain[PATH_BYTES_MAX + 1];
    int bytes = resolve(plain, path);
    if (bytes < 0 || kind_written(plain, bytes) == MP_IMPORT_STAT_NO_EXIST) {
        return mp_vfs_ilistdir(1, &path);
    }
    mp_obj_t entries = mp_obj_new_dict(0);
    const bundle_entry_t *own = bundle_find(plain, bytes);
    if (own != NULL && own->is_folder) {
        add_entries(entries, path);
    }
    const char *written = mp_obj_str_get_str(in_root(OVERLAY_FOLDER, plain, bytes));
    add_entries(entries, mp_obj_new_str_of_type(mp_obj_get_type(path), (const byte *)written,
                                                strlen(written)));
    return mp_getiter(mp_call_function_0(mp_load_attr(entries, MP_QSTR_values)), NULL);
}

mp_obj_t overlay_space(mp_obj_t path)
{
    mp_vfs_stat(overlay_place(path, OVERLAY_READ));
    return mp_vfs_statvfs(in_root("", "", 0));
}
