/* The port's part of `os`. MicroPython includes it in its own module. */
#pragma once

#include "micropython-port/dupterm.h"
#include "micropython-port/files/calls.h"
#include "micropython-port/files/os_error.h"
#include "micropython-port/files/results.h"
#include "micropython-port/module.h"
#include "micropython-port/module_extras.h"
#include "runtime/random.h"

static mp_obj_t mp_os_urandom(mp_obj_t count)
{
    mp_int_t bytes = mp_obj_get_int(count);
    if (bytes < 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("negative argument not allowed"));
    }
    require_entropy("os.urandom");
    vstr_t result;
    vstr_init_len(&result, bytes);
    random_fill(result.buf, bytes);
    return mp_obj_new_bytes_from_vstr(&result);
}
static MP_DEFINE_CONST_FUN_OBJ_1(mp_os_urandom_obj, mp_os_urandom);

/* Not an extra, so that it reaches a user's own `os` through `from uos import *`. */
static mp_obj_t os_getenv(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_obj_t getenv = mp_load_attr(import_built_in(MP_QSTR__os_environ), MP_QSTR_getenv);
    return mp_call_function_n_kw(getenv, count, keywords->used, arguments);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(os_getenv_obj, 0, os_getenv);

#define OS_ROW(name, object) {MP_ROM_QSTR(MP_QSTR_##name), MP_ROM_PTR(&(object))}
#define OS_FILE_CALL(name) OS_ROW(name, files_##name##_obj)

#define MICROPY_PORT_OS_GLOBALS                                                                    \
    {MP_ROM_QSTR(MP_QSTR_sep), MP_ROM_QSTR(MP_QSTR__slash_)},                                      \
        {MP_ROM_QSTR(MP_QSTR_name), MP_ROM_QSTR(MP_QSTR_posix)}, OS_FILE_CALL(chdir),              \
        OS_FILE_CALL(fspath), OS_FILE_CALL(ilistdir), OS_FILE_CALL(listdir), OS_FILE_CALL(mkdir),  \
        OS_FILE_CALL(remove), OS_FILE_CALL(rename), OS_FILE_CALL(rmdir), OS_FILE_CALL(stat),       \
        OS_FILE_CALL(statvfs), OS_ROW(lstat, files_stat_obj), OS_ROW(replace, files_rename_obj),   \
        OS_ROW(unlink, files_remove_obj), OS_ROW(getcwd, mp_vfs_getcwd_obj),                       \
        OS_ROW(getenv, os_getenv_obj), OS_ROW(strerror, os_strerror_obj),                          \
        OS_ROW(error, mp_type_OSError), OS_ROW(stat_result, stat_result_type),                     \
        OS_ROW(statvfs_result, statvfs_result_type), OS_ROW(dupterm, dupterm_obj),                 \
        OS_ROW(dupterm_notify, dupterm_notify_obj),
