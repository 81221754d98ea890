#include "micropython-port/mpy_check.h"

#include "py/bc.h"
#include "py/bc0.h"
#include "py/cstack.h"
#include "py/persistentcode.h"
#include "py/runtime.h"
#include "py/unicode.h"

#define HEADER_BYTES 4
#define STATIC_NAME_LAST MP_QSTR_zip /* A file gives these by number. */
#define SIGNATURE_BYTES_MAX 8
#define SLOTS_MAX 0xffff /* A frame counts its values in 16 bits. */

typedef struct {
    const uint8_t *file, *at, *end;
    bool in_function; /* so `end` is the function's, not the file's */
    size_t names, constants;
} cursor_t;

typedef struct {
    size_t slots, children;
} function_t;

static void require(const cursor_t *cursor, bool holds, const char *fault)
{
    if (!holds) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("corrupt .mpy file: %s at byte %u"),
                          fault, (unsigned)(cursor->at - cursor->file));
    }
}

static void require_left(const cursor_t *cursor, size_t bytes)
{
    if (bytes > (size_t)(cursor->end - cursor->at)) {
        require(cursor, !cursor->in_function, "a function is cut short");
        mp_raise_ValueError(MP_ERROR_TEXT("truncated .mpy file"));
    }
}

static const uint8_t *take(cursor_t *cursor, size_t bytes)
{
    require_left(cursor, bytes);
    cursor->at += bytes;
    return cursor->at - bytes;
}

/* Splits the next bytes off, as a function or a part of one. */
static cursor_t take_part(cursor_t *cursor, size_t bytes)
{
    cursor_t part = *cursor;
    take(cursor, bytes);
    part.end = cursor->at;
    part.in_function = true;
    return part;
}

/* Seven bits a byte, the high ones first. */
static size_t take_bits(cursor_t *cursor, unsigned bytes_max)
{
    size_t number = 0;
    for (unsigned count = 1;; count++) {
        uint8_t next = *take(cursor, 1);
        number = number << 7 | (next & 0x7f);
        if (next < 0x80) {
            return number;
        }
        require(cursor, count < bytes_max, "a number is too long");
    }
}

static size_t take_number(cursor_t *cursor)
{
    return take_bits(cursor, 5);
}

static void take_index(cursor_t *cursor, size_t count, const char *fault)
{
    require(cursor, take_number(cursor) < count, fault);
}

static void check_string(cursor_t *cursor, size_t bytes, bool is_text)
{
    const uint8_t *string = take(cursor, bytes + 1);
    require(cursor, string[bytes] == '\0', "a string has no end");
    require(cursor, !is_text || utf8_check(string, bytes), "a string is not UTF-8");
}

static void check_name(cursor_t *cursor)
{
    size_t code = take_number(cursor);
    if (code & 1) {
        require(cursor, code > 1 && code >> 1 <= STATIC_NAME_LAST, "an unknown built-in name");
    } else {
        require(cursor, code >> 1 < 1 << 8 * MICROPY_QSTR_BYTES_IN_LEN, "a name is too long");
        check_string(cursor, code >> 1, true);
    }
}

static void check_constant(cursor_t *cursor) // NOLINT(misc-no-recursion): the stack is checked
{
    mp_cstack_check();
    uint8_t kind = *take(cursor, 1);
    require(cursor, kind >= MP_PERSISTENT_OBJ_NONE && kind <= MP_PERSISTENT_OBJ_TUPLE,
            "an unknown kind of constant");
    if (kind <= MP_PERSISTENT_OBJ_ELLIPSIS) {
        return;
    }
    size_t length = take_number(cursor);
    if (kind == MP_PERSISTENT_OBJ_TUPLE) {
        while (length-- > 0) {
            check_constant(cursor);
        }
    } else if (kind == MP_PERSISTENT_OBJ_STR || kind == MP_PERSISTENT_OBJ_BYTES) {
        check_string(cursor, length, kind == MP_PERSISTENT_OBJ_STR);
    } else {
        take(cursor, length); /* The loader parses a number, and raises ValueError itself. */
    }
}

/* Leaves the cursor at the first instruction, and returns the frame's number of values. */
static size_t check_prelude(cursor_t *code)
{
    const uint8_t *next = code->at;
    take_bits(code, SIGNATURE_BYTES_MAX);
    take_bits(code, 4);
    MP_BC_PRELUDE_SIG_DECODE(next);
    MP_BC_PRELUDE_SIZE_DECODE(next);
    size_t named = n_pos_args + n_kwonly_args;
    size_t starred =
        !!(scope_flags & MP_SCOPE_FLAG_VARARGS) + !!(scope_flags & MP_SCOPE_FLAG_VARKEYWORDS);
    require(code,
            n_state <= SLOTS_MAX && named + starred <= n_state && n_def_pos_args <= n_pos_args,
            "an impossible signature");

    cursor_t info = take_part(code, n_info);
    for (size_t index = 0; index <= named; index++) { /* its own name, and its arguments' */
        take_index(&info, code->names, "no such name");
    }
    while (info.at < info.end) { /* line numbers, of one or two bytes each */
        take(&info, *info.at & 0x80 ? 2 : 1);
    }
    while (n_cell-- > 0) {
        require(code, *take(code, 1) < n_state, "no such variable");
    }
    return n_state;
}

static bool is_instruction(uint8_t opcode)
{
    return (opcode >= MP_BC_LOAD_CONST_STRING && opcode <= MP_BC_IMPORT_FROM) ||
           (opcode >= MP_BC_MAKE_CLOSURE && opcode <= MP_BC_CALL_METHOD_VAR_KW) ||
           opcode == MP_BC_UNWIND_JUMP || (opcode >= MP_BC_JUMP && opcode <= MP_BC_FOR_ITER) ||
           (opcode >= MP_BC_LOAD_CONST_FALSE && opcode <= MP_BC_GET_ITER_STACK) ||
           (opcode >= MP_BC_STORE_MAP && opcode <= MP_BC_IMPORT_STAR) ||
           (opcode >= MP_BC_LOAD_CONST_SMALL_INT_MULTI &&
            opcode < MP_BC_BINARY_OP_MULTI + MP_BC_BINARY_OP_MULTI_NUM);
}

static void check_operand(cursor_t *code, uint8_t opcode, const function_t *function)
{
    switch (opcode) {
    case MP_BC_LOAD_CONST_SMALL_INT:
        take_bits(code, MP_ENCODE_UINT_MAX_BYTES);
        break;
    case MP_BC_LOAD_CONST_OBJ:
        take_index(code, code->constants, "no such constant");
        break;
    case MP_BC_MAKE_FUNCTION:
    case MP_BC_MAKE_FUNCTION_DEFARGS:
    case MP_BC_MAKE_CLOSURE:
    case MP_BC_MAKE_CLOSURE_DEFARGS:
        take_index(code, function->children, "no such function");
        break;
    case MP_BC_LOAD_FAST_N ... MP_BC_DELETE_DEREF:
        take_index(code, function->slots, "no such variable");
        break;
    case MP_BC_BUILD_TUPLE:
    case MP_BC_BUILD_LIST:
    case MP_BC_BUILD_SET:
    case MP_BC_UNPACK_SEQUENCE:
        take_index(code, function->slots + 1, "more values than the frame holds");
        break;
    case MP_BC_CALL_FUNCTION ... MP_BC_CALL_METHOD_VAR_KW: {
        size_t counts = take_number(code); /* of arguments by position, and by keyword */
        require(code, (counts & 0xff) + 2 * (counts >> 8 & 0xff) < function->slots,
                "more values than the frame holds");
        break;
    }
    default:
        take_number(code);
    }
}

/* Returns the offset in the file that the jump leads to. */
static ptrdiff_t take_jump(cursor_t *code, uint8_t opcode)
{
    bool is_signed = opcode <= MP_BC_POP_JUMP_IF_FALSE;
    ptrdiff_t distance = *take(code, 1);
    if (distance < 0x80) {
        distance -= is_signed ? 0x40 : 0;
    } else {
        distance = ((distance & 0x7f) | *take(code, 1) << 7) - (is_signed ? 0x4000 : 0);
    }
    return code->at - code->file + distance;
}

/* Returns where in the file it can lead: for any but a jump, its own offset. */
static ptrdiff_t check_instruction(cursor_t *code, const function_t *function)
{
    ptrdiff_t target = code->at - code->file;
    uint8_t opcode = *take(code, 1);
    require(code, is_instruction(opcode), "an unknown instruction");
    if (opcode >= MP_BC_LOAD_FAST_MULTI && opcode < MP_BC_UNARY_OP_MULTI) {
        require(code, opcode % MP_BC_LOAD_FAST_MULTI_NUM < function->slots, "no such variable");
    } else if (MP_BC_FORMAT(opcode) == MP_BC_FORMAT_QSTR) {
        take_index(code, code->names, "no such name");
    } else if (MP_BC_FORMAT(opcode) == MP_BC_FORMAT_VAR_UINT) {
        check_operand(code, opcode, function);
    } else if (MP_BC_FORMAT(opcode) == MP_BC_FORMAT_OFFSET) {
        target = take_jump(code, opcode);
    }
    take(code, (opcode & MP_BC_MASK_EXTRA_BYTE) == 0);
    return target;
}

static bool never_falls_through(uint8_t opcode)
{
    return opcode == MP_BC_JUMP || opcode == MP_BC_UNWIND_JUMP ||
           (opcode >= MP_BC_RETURN_VALUE && opcode <= MP_BC_RAISE_FROM);
}

static void check_instructions(cursor_t code, const function_t *function)
{
    require_left(&code, 1);
    size_t bytes = code.end - code.at;
    bool *starts = m_new0(bool, bytes);
    cursor_t walk = code;
    uint8_t last = 0;
    while (walk.at < walk.end) {
        starts[walk.at - code.at] = true;
        last = *walk.at;
        check_instruction(&walk, function);
    }
    require(&walk, never_falls_through(last), "a function runs off its end");
    for (walk = code; walk.at < walk.end;) {
        size_t target = check_instruction(&walk, function) - (code.at - code.file);
        require(&walk, target < bytes && starts[target], "a jump leads nowhere");
    }
    m_del(bool, starts, bytes);
}

static void check_function(cursor_t *cursor) // NOLINT(misc-no-recursion): the stack is checked
{
    enum {
        KIND = 3,
        HAS_CHILDREN = 4,
        LENGTH_SHIFT = 3
    };
    mp_cstack_check();
    size_t head = take_number(cursor);
    require(cursor, (head & KIND) == 0, "a function is not bytecode");
    cursor_t code = take_part(cursor, head >> LENGTH_SHIFT);
    function_t function = {.children = head & HAS_CHILDREN ? take_number(cursor) : 0};
    function.slots = check_prelude(&code);
    check_instructions(code, &function);
    for (size_t index = 0; index < function.children; index++) {
        check_function(cursor);
    }
}

void mpy_check(const uint8_t *file, size_t bytes)
{
    if (bytes < HEADER_BYTES || file[0] != 'M' || file[1] != MPY_VERSION ||
        MPY_FEATURE_DECODE_ARCH(file[2]) != MP_NATIVE_ARCH_NONE) {
        return;
    }
    cursor_t cursor = {.file = file, .at = file + HEADER_BYTES, .end = file + bytes};
    cursor.names = take_number(&cursor);
    cursor.constants = take_number(&cursor);
    for (size_t index = 0; index < cursor.names; index++) {
        check_name(&cursor);
    }
    for (size_t index = 0; index < cursor.constants; index++) {
        check_constant(&cursor);
    }
    check_function(&cursor);
}
