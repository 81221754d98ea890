/* print() and all that the interpreter prints, to a stream or to any object that has write(). */
#include "py/mpprint.h"
#include "shared/runtime/pyexec.h"

#include "micropython-port/failures.h"
#include "micropython-port/io/hooks.h"
#include "micropython-port/io/protocols.h"
#include "micropython-port/io/raw.h"
#include "micropython-port/standard_streams.h"

/*
 * A stream takes bytes, piece by piece, and that needs no heap. A subclass of IOBase expects them
 * too, as in MicroPython, unless it is one of text.
 */
static bool takes_bytes(mp_obj_t file)
{
    const mp_obj_type_t *type = mp_obj_get_type(file);
    if (mp_obj_is_instance_type(type)) {
        return MP_OBJ_TYPE_GET_SLOT_OR_NULL(type, protocol) ==
                   MP_OBJ_TYPE_GET_SLOT(&io_base_type, protocol) &&
               !raw_has(file, MP_QSTR_newlines);
    }
    return type != &io_text_type && protocol_of(type) == PROTOCOL_STREAM &&
           raw_has(file, MP_QSTR_write);
}

static void print_one(mp_obj_t file, bool as_bytes, mp_obj_t object)
{
    if (as_bytes) {
        mp_print_t print = {MP_OBJ_TO_PTR(file), mp_stream_write_adaptor};
        mp_obj_print_helper(&print, object, PRINT_STR);
        return;
    }
    mp_obj_t method[3];
    mp_load_method(file, MP_QSTR_write, method);
    method[2] =
        mp_obj_is_str(object) ? object : mp_call_function_1(MP_OBJ_FROM_PTR(&mp_type_str), object);
    mp_call_method_n_kw(1, 0, method);
}

static mp_obj_t file_or_stdout(mp_obj_t file)
{
    return file != mp_const_none ? file : standard_stream(MP_QSTR_stdout);
}

/* MicroPython lets `sep` and `end` be bytes too. */
static mp_obj_t text_or(mp_obj_t given, qstr otherwise)
{
    if (given == mp_const_none) {
        return MP_OBJ_NEW_QSTR(otherwise);
    }
    if (mp_obj_is_exact_type(given, &mp_type_bytes)) {
        return codec_to_str(&codec_utf8, MP_OBJ_NEW_QSTR(MP_QSTR_replace), given);
    }
    return codec_str_argument(given, "sep or end");
}

static mp_obj_t io_print(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    enum {
        SEPARATOR,
        END,
        TARGET,
        FLUSH
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_sep, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_end, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_file, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_flush, MP_ARG_KW_ONLY | MP_ARG_BOOL, {.u_bool = false}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(0, NULL, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    mp_obj_t separator = text_or(given[SEPARATOR].u_obj, MP_QSTR__space_);
    mp_obj_t end = text_or(given[END].u_obj, MP_QSTR__0x0a_);
    mp_obj_t file = file_or_stdout(given[TARGET].u_obj);
    if (file == mp_const_none) {
        return mp_const_none;
    }
    bool as_bytes = takes_bytes(file);
    for (size_t index = 0; index < count; index++) {
        if (index > 0) {
            print_one(file, as_bytes, separator);
        }
        print_one(file, as_bytes, arguments[index]);
    }
    print_one(file, as_bytes, end);
    if (given[FLUSH].u_bool) {
        raw_call_if_any(file, MP_QSTR_flush);
    }
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_KW(io_print_obj, 0, io_print);

static void write_text(mp_obj_t file, const char *text, size_t bytes)
{
    if (takes_bytes(file)) {
        mp_stream_write_adaptor(MP_OBJ_TO_PTR(file), text, bytes);
    } else if (file != mp_const_none) {
        mp_obj_t encoded = mp_obj_new_bytes((const byte *)text, bytes);
        print_one(file, false, text_or(encoded, MP_QSTR_));
    }
}

static void write_to_stdout(void *unused, const char *text, size_t bytes)
{
    (void)unused;
    write_text(standard_stream(MP_QSTR_stdout), text, bytes);
}

/* For the REPL's values, input()'s prompt and help(). */
const mp_print_t mp_sys_stdout_print = {NULL, write_to_stdout};

/* In one piece, because mp_obj_print_exception would hide a failure to write. */
static void write_whole(mp_obj_t file, printer_t printer, mp_obj_t object)
{
    vstr_t text;
    mp_print_t print;
    vstr_init_print(&text, 128, &print);
    printer(&print, object);
    write_text(file, text.buf, text.len);
}

void io_print_exception(mp_obj_t exception, mp_obj_t file)
{
    file = file_or_stdout(file);
    if (file != mp_const_none && !raw_has(file, MP_QSTR_write)) {
        mp_raise_msg(&mp_type_OSError, MP_ERROR_TEXT("the file has no method write"));
    }
    if (takes_bytes(file)) {
        mp_print_t print = {MP_OBJ_TO_PTR(file), mp_stream_write_adaptor};
        mp_obj_print_exception(&print, exception);
    } else {
        write_whole(file, mp_obj_print_exception, exception);
    }
}

void io_report(printer_t printer, mp_obj_t object)
{
    mp_obj_t file = standard_stream(MP_QSTR_stderr);
    /* In the raw REPL, the traceback is how a tool learns that its code has failed. */
    if (file != standard_stream(MP_QSTR___stderr__) && file != mp_const_none &&
        pyexec_mode_kind != PYEXEC_MODE_RAW_REPL) {
        nlr_buf_t handler;
        if (nlr_push(&handler) == 0) {
            write_whole(file, printer, object);
            nlr_pop();
            return;
        }
    }
    printer(&mp_plat_print, object);
}

void io_print_uncaught(mp_obj_t exception)
{
    io_report(failures_print, exception);
}

static void print_line(const mp_print_t *print, mp_obj_t object)
{
    mp_obj_print_helper(print, object, PRINT_STR);
    mp_print_str(print, "\n");
}

void io_print_exit_message(mp_obj_t message)
{
    io_report(print_line, message);
}
