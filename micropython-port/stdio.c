/* sys.stdin, stdout and stderr. MicroPython's own would make two newlines of a CRLF. */
#include <string.h>

#include "py/mphal.h"
#include "shared/runtime/pyexec.h"

#include "micropython-port/keyboard.h"
#include "micropython-port/module.h"
#include "micropython-port/standard_streams.h"
#include "runtime/journal.h"

typedef struct {
    mp_obj_base_t base;
    int descriptor;
} console_t;

static mp_uint_t console_read(mp_obj_t self, void *data, mp_uint_t bytes, int *error)
{
    (void)error;
    bool text = mp_get_stream(self)->is_text;
    if (bytes == 0) {
        return 0;
    }
    /* One at a time, so that a caller who asks for a whole buffer need not wait for that. */
    int key = text ? keyboard_read_text() : mp_hal_stdin_rx_chr();
    *(uint8_t *)data = text && key == '\r' ? '\n' : key;
    return 1;
}

static mp_uint_t console_write(mp_obj_t self, const void *data, mp_uint_t bytes, int *error)
{
    (void)error;
    if (mp_get_stream(self)->is_text) {
        mp_hal_stdout_tx_strn_cooked(data, bytes);
        return bytes;
    }
    if (pyexec_mode_kind != PYEXEC_MODE_RAW_REPL) {
        journal_print(data, bytes);
    }
    return mp_hal_stdout_tx_strn(data, bytes);
}

static mp_uint_t console_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t wanted, int *error)
{
    (void)self;
    if (request == MP_STREAM_CLOSE || request == MP_STREAM_FLUSH) {
        return 0; /* Output is never held back. */
    }
    return answer_poll(request, wanted, mp_hal_stdio_poll(wanted), error);
}

static mp_obj_t console_fileno(mp_obj_t self)
{
    return mp_obj_new_int(((const console_t *)MP_OBJ_TO_PTR(self))->descriptor);
}
static MP_DEFINE_CONST_FUN_OBJ_1(console_fileno_obj, console_fileno);

/* A board cannot tell what its serial line leads to, and a log should not be sent colours. */
static mp_obj_t console_isatty(mp_obj_t self)
{
    (void)self;
    return mp_const_false;
}
static MP_DEFINE_CONST_FUN_OBJ_1(console_isatty_obj, console_isatty);

static const console_t binary_consoles[3];

static void text_attr(mp_obj_t self, qstr name, mp_obj_t *result)
{
    if (result[0] == MP_OBJ_NULL && name == MP_QSTR_buffer) {
        result[0] =
            (mp_obj_t)&binary_consoles[((const console_t *)MP_OBJ_TO_PTR(self))->descriptor];
    } else if (result[0] == MP_OBJ_NULL && name == MP_QSTR_encoding) {
        result[0] = MP_OBJ_NEW_QSTR(MP_QSTR_utf_hyphen_8);
    } else if (result[0] == MP_OBJ_NULL && name == MP_QSTR_newlines) {
        result[0] = mp_const_none;
    } else if (result[0] == MP_OBJ_NULL) {
        result[1] = MP_OBJ_SENTINEL; /* Go on to the methods. */
    }
}

static const mp_rom_map_elem_t console_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&mp_stream_write_obj)},
    {MP_ROM_QSTR(MP_QSTR_flush), MP_ROM_PTR(&mp_stream_flush_obj)},
    {MP_ROM_QSTR(MP_QSTR_isatty), MP_ROM_PTR(&console_isatty_obj)},
    {MP_ROM_QSTR(MP_QSTR_fileno), MP_ROM_PTR(&console_fileno_obj)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&mp_stream_read_obj)},
    {MP_ROM_QSTR(MP_QSTR_readinto), MP_ROM_PTR(&mp_stream_readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_readline), MP_ROM_PTR(&mp_stream_unbuffered_readline_obj)},
    {MP_ROM_QSTR(MP_QSTR_readlines), MP_ROM_PTR(&mp_stream_unbuffered_readlines_obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&mp_stream_close_obj)},
    {MP_ROM_QSTR(MP_QSTR___enter__), MP_ROM_PTR(&mp_identity_obj)},
    {MP_ROM_QSTR(MP_QSTR___exit__), MP_ROM_PTR(&mp_stream___exit___obj)},
};
static MP_DEFINE_CONST_DICT(console_methods, console_methods_table);

static const mp_stream_p_t binary_protocol = {console_read, console_write, console_ioctl, false};
static const mp_stream_p_t text_protocol = {console_read, console_write, console_ioctl, true};

static MP_DEFINE_CONST_OBJ_TYPE(binary_type, MP_QSTR_FileIO, MP_TYPE_FLAG_ITER_IS_STREAM, protocol,
                                &binary_protocol, locals_dict, &console_methods);
static MP_DEFINE_CONST_OBJ_TYPE(text_type, MP_QSTR_TextIOWrapper, MP_TYPE_FLAG_ITER_IS_STREAM, attr,
                                text_attr, protocol, &text_protocol, locals_dict, &console_methods);

static const console_t binary_consoles[3] = {
    {{&binary_type}, 0}, {{&binary_type}, 1}, {{&binary_type}, 2}};
const console_t mp_sys_stdin_obj = {{&text_type}, 0};
const console_t mp_sys_stdout_obj = {{&text_type}, 1};
const console_t mp_sys_stderr_obj = {{&text_type}, 2};

/* What the program has put in place of each console, if anything. */
MP_REGISTER_ROOT_POINTER(mp_obj_t redirected_streams[3]);

static void end_redirection(void)
{
    memset(MP_STATE_VM(redirected_streams), 0, sizeof(MP_STATE_VM(redirected_streams)));
}

void standard_stream_attribute(qstr name, mp_obj_t *slots)
{
    static python_part_t part = {.stop = end_redirection};
    static const struct {
        qstr name, original_name;
        const console_t *console;
    } streams[] = {
        {MP_QSTR_stdin, MP_QSTR___stdin__, &mp_sys_stdin_obj},
        {MP_QSTR_stdout, MP_QSTR___stdout__, &mp_sys_stdout_obj},
        {MP_QSTR_stderr, MP_QSTR___stderr__, &mp_sys_stderr_obj},
    };
    for (size_t index = 0; index < MP_ARRAY_SIZE(streams); index++) {
        mp_obj_t *redirected = &MP_STATE_VM(redirected_streams)[index];
        bool is_named = name == streams[index].name;
        if (slots[0] == MP_OBJ_NULL && (is_named || name == streams[index].original_name)) {
            bool is_redirected = is_named && *redirected != MP_OBJ_NULL;
            slots[0] = is_redirected ? *redirected : (mp_obj_t)streams[index].console;
        } else if (is_named && slots[1] != MP_OBJ_NULL) {
            python_register(&part);
            *redirected = slots[1];
            slots[0] = MP_OBJ_NULL;
        }
    }
}
