#include "micropython-port/files/os_error.h"

#include "py/mperrno.h"
#include "py/objexcept.h"
#include "py/runtime.h"
#include "shared/runtime/pyexec.h"

#include "runtime/error_text.h"

/* OSError(errno, strerror, filename, winerror, filename2) */
enum {
    ERRNO,
    STRERROR,
    FILENAME,
    WINERROR,
    FILENAME2,
    ARGUMENTS_MAX
};

MP_DEFINE_EXCEPTION(BlockingIOError, OSError)
MP_DEFINE_EXCEPTION(ChildProcessError, OSError)
MP_DEFINE_EXCEPTION(ConnectionError, OSError)
MP_DEFINE_EXCEPTION(BrokenPipeError, ConnectionError)
MP_DEFINE_EXCEPTION(ConnectionAbortedError, ConnectionError)
MP_DEFINE_EXCEPTION(ConnectionRefusedError, ConnectionError)
MP_DEFINE_EXCEPTION(ConnectionResetError, ConnectionError)
MP_DEFINE_EXCEPTION(FileExistsError, OSError)
MP_DEFINE_EXCEPTION(FileNotFoundError, OSError)
MP_DEFINE_EXCEPTION(InterruptedError, OSError)
MP_DEFINE_EXCEPTION(IsADirectoryError, OSError)
MP_DEFINE_EXCEPTION(NotADirectoryError, OSError)
MP_DEFINE_EXCEPTION(PermissionError, OSError)
MP_DEFINE_EXCEPTION(ProcessLookupError, OSError)
MP_DEFINE_EXCEPTION(TimeoutError, OSError)

static const mp_obj_type_t *const subclasses[] = {
    [MP_EPERM] = &mp_type_PermissionError,
    [MP_ENOENT] = &mp_type_FileNotFoundError,
    [MP_ESRCH] = &mp_type_ProcessLookupError,
    [MP_EINTR] = &mp_type_InterruptedError,
    [MP_ECHILD] = &mp_type_ChildProcessError,
    [MP_EAGAIN] = &mp_type_BlockingIOError,
    [MP_EACCES] = &mp_type_PermissionError,
    [MP_EEXIST] = &mp_type_FileExistsError,
    [MP_ENOTDIR] = &mp_type_NotADirectoryError,
    [MP_EISDIR] = &mp_type_IsADirectoryError,
    [MP_EPIPE] = &mp_type_BrokenPipeError,
    [MP_ECONNABORTED] = &mp_type_ConnectionAbortedError,
    [MP_ECONNRESET] = &mp_type_ConnectionResetError,
    [MP_ETIMEDOUT] = &mp_type_TimeoutError,
    [MP_ECONNREFUSED] = &mp_type_ConnectionRefusedError,
    [MP_EALREADY] = &mp_type_BlockingIOError,
    [MP_EINPROGRESS] = &mp_type_BlockingIOError,
};

/* 0, which is no error's, for any other object. */
static int number_in(mp_obj_t number)
{
    mp_int_t value = mp_obj_is_small_int(number) ? MP_OBJ_SMALL_INT_VALUE(number) : 0;
    return value == (int)value ? (int)value : 0;
}

static mp_obj_t os_strerror(mp_obj_t number)
{
    int value = (int)mp_obj_get_int(number);
    vstr_t text;
    vstr_init(&text, 32);
    const char *known = error_text_if_known(value);
    vstr_printf(&text, known != NULL ? known : "Unknown error %d", value);
    return mp_obj_new_str_from_vstr(&text);
}
MP_DEFINE_CONST_FUN_OBJ_1(os_strerror_obj, os_strerror);

static bool is_os_error(mp_obj_t exception)
{
    return mp_obj_is_subclass_fast(mp_obj_get_type(exception), &mp_type_OSError);
}

static void set_member(mp_obj_exception_t *self, qstr name, mp_obj_t value)
{
    if (self->members == MP_OBJ_NULL) {
        self->members = mp_obj_new_dict(1);
    }
    mp_obj_dict_store(self->members, MP_OBJ_NEW_QSTR(name), value);
}

static mp_obj_t member(const mp_obj_exception_t *self, qstr name, mp_obj_t otherwise)
{
    const mp_map_elem_t *found = self->members == MP_OBJ_NULL
                                     ? NULL
                                     : mp_map_lookup(mp_obj_dict_get_map(self->members),
                                                     MP_OBJ_NEW_QSTR(name), MP_MAP_LOOKUP);
    return found != NULL ? found->value : otherwise;
}

/* Unlike in CPython, a number alone is an errno, since MicroPython raises OSError(errno). */
static mp_obj_t errno_of(const mp_obj_exception_t *self)
{
    const mp_obj_tuple_t *args = self->args;
    bool has_one = args->len == 1 ? mp_obj_is_int(args->items[ERRNO])
                                  : args->len > 1 && args->len <= ARGUMENTS_MAX;
    return member(self, MP_QSTR_errno, has_one ? args->items[ERRNO] : mp_const_none);
}

static mp_obj_t cause_of(const mp_obj_exception_t *self)
{
    const mp_obj_tuple_t *args = self->args;
    bool has_one = args->len > STRERROR && args->len <= ARGUMENTS_MAX;
    return member(self, MP_QSTR_strerror, has_one ? args->items[STRERROR] : MP_OBJ_NULL);
}

void os_error_complete(mp_obj_t exception)
{
    mp_obj_exception_t *self = MP_OBJ_TO_PTR(exception);
    mp_obj_tuple_t *args = self->args;
    if (args->len == 0 || args->len > ARGUMENTS_MAX) {
        return;
    }
    size_t number = number_in(args->items[ERRNO]);
    if (self->base.type == &mp_type_OSError && number < MP_ARRAY_SIZE(subclasses) &&
        subclasses[number] != NULL) {
        self->base.type = subclasses[number];
    }
    if (args->len <= FILENAME || args->items[FILENAME] == mp_const_none || !is_os_error(self)) {
        return;
    }
    if (self->base.type == &mp_type_BlockingIOError && mp_obj_is_int(args->items[FILENAME])) {
        set_member(self, MP_QSTR_characters_written, args->items[FILENAME]);
        return;
    }
    set_member(self, MP_QSTR_filename, args->items[FILENAME]);
    if (args->len > FILENAME2) {
        set_member(self, MP_QSTR_filename2, args->items[FILENAME2]);
    }
    args->len = FILENAME;
}

void os_error_name_paths(mp_obj_t exception, mp_obj_t path, mp_obj_t other)
{
    if (!mp_obj_is_native_exception_instance(exception) || !is_os_error(exception) ||
        errno_of(exception) == mp_const_none) {
        return;
    }
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) { /* On a full heap, the error is better with no path than lost. */
        set_member(exception, MP_QSTR_filename, path);
        if (other != MP_OBJ_NULL) {
            set_member(exception, MP_QSTR_filename2, other);
        }
        nlr_pop();
    }
}

bool os_error_load_attribute(mp_obj_t exception, qstr name, mp_obj_t *value)
{
    if ((name != MP_QSTR_errno && name != MP_QSTR_strerror && name != MP_QSTR_filename &&
         name != MP_QSTR_filename2) ||
        !is_os_error(exception)) {
        return false;
    }
    const mp_obj_exception_t *self = MP_OBJ_TO_PTR(exception);
    if (name == MP_QSTR_errno) {
        *value = errno_of(self);
    } else if (name != MP_QSTR_strerror) {
        *value = member(self, name, mp_const_none);
    } else if ((*value = cause_of(self)) == MP_OBJ_NULL) {
        const char *text = error_text_if_known(number_in(errno_of(self)));
        *value = text != NULL ? mp_obj_new_str_from_cstr(text) : mp_const_none;
    }
    return true;
}

static void print_path(const mp_print_t *print, const char *before, mp_obj_t path)
{
    if (path != mp_const_none) {
        mp_print_str(print, before);
        mp_obj_print_helper(print, path, PRINT_REPR);
    }
}

/* [Errno 2] ENOENT: the cause, if one was given: 'path' -> 'other path' */
bool os_error_print(const mp_print_t *print, mp_obj_t exception, mp_print_kind_t kind)
{
    const mp_obj_exception_t *self = MP_OBJ_TO_PTR(exception);
    mp_print_kind_t form = kind & ~PRINT_EXC_SUBCLASS;
    if ((form != PRINT_STR && form != PRINT_EXC) || self->args == NULL || !is_os_error(exception)) {
        return false;
    }
    mp_obj_t number = errno_of(self);
    mp_obj_t path = member(self, MP_QSTR_filename, mp_const_none);
    qstr symbol = mp_obj_is_small_int(number) ? mp_errno_to_str(number) : MP_QSTRnull;
    if (symbol == MP_QSTRnull && path == mp_const_none) {
        return false;
    }
    if (kind == PRINT_EXC) {
        /* mpremote and its like tell a missing file by "OSError" in the raw REPL's traceback. */
        bool is_for_tool = pyexec_mode_kind == PYEXEC_MODE_RAW_REPL;
        mp_printf(print, "%q", is_for_tool ? MP_QSTR_OSError : (qstr)self->base.type->name);
    }
    mp_print_str(print, form == PRINT_EXC ? ": [Errno " : "[Errno ");
    mp_obj_print_helper(print, number, PRINT_STR);
    mp_printf(print, symbol != MP_QSTRnull ? "] %q" : "]", symbol);
    if (cause_of(self) != MP_OBJ_NULL) {
        mp_print_str(print, symbol != MP_QSTRnull ? ": " : " ");
        mp_obj_print_helper(print, cause_of(self), PRINT_STR);
    }
    if (path != mp_const_none) {
        print_path(print, ": ", path);
        print_path(print, " -> ", member(self, MP_QSTR_filename2, mp_const_none));
    }
    return true;
}
