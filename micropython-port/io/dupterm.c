/*
 * As in MicroPython, a stream is read when the program waits for a key, or calls dupterm_notify. So
 * a file that only collects output is not found to be at its end. A socket or a UART can say that
 * it has input, and that is taken at any time, so that Ctrl-C needs no help from the program.
 */
#include "micropython-port/dupterm.h"

#include <string.h>

#include "py/gc.h"
#include "py/mphal.h"

#include "lib/timer.h"
#include "micropython-port/io/raw.h"
#include "micropython-port/keyboard.h"
#include "micropython-port/module.h"
#include "micropython-port/threads.h"

#define SLOTS 3
#define ASK_AGAIN_NS (20 * NS_PER_MS) /* a stream in Python may get input without any event */

typedef struct {
    mp_obj_t stream;   /* MP_OBJ_NULL in a free slot */
    bool is_watched;   /* It answers polls. */
    bool has_ended;    /* It stays attached until what it typed has been answered. */
    bool has_notified; /* So it need not be asked again and again. */
    bool is_reading, is_writing;
} terminal_t;

/* The slots, or NULL until the first call of os.dupterm. */
MP_REGISTER_ROOT_POINTER(void *dupterm_roots);

static terminal_t *terminals(void)
{
    return MP_STATE_VM(dupterm_roots);
}

typedef void (*step_t)(mp_obj_t stream, void *context);

/* Returns what the step raised, or MP_OBJ_NULL. Ctrl-C is kept for the program. */
static mp_obj_t attempt(step_t step, mp_obj_t stream, void *context)
{
    volatile mp_obj_t pending = MP_STATE_THREAD(mp_pending_exception);
    volatile mp_obj_t failure = MP_OBJ_NULL;
    MP_STATE_THREAD(mp_pending_exception) = MP_OBJ_NULL;
    mp_sched_lock();
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        step(stream, context);
        nlr_pop();
    } else if (handler.ret_val == &MP_STATE_VM(mp_kbd_exception)) {
        pending = handler.ret_val;
    } else {
        failure = handler.ret_val;
    }
    mp_sched_unlock();
    if (pending != MP_OBJ_NULL) {
        mp_sched_exception(pending);
    }
    if (pending != MP_OBJ_NULL || MP_STATE_VM(sched_state) == MP_SCHED_PENDING) {
        events_note(); /* A wait within the step may have used up their event. */
    }
    return failure;
}

static void close_stream(mp_obj_t stream, void *unused)
{
    (void)unused;
    if (raw_call_if_any(stream, MP_QSTR_close) == MP_OBJ_NULL) {
        mp_stream_close(stream);
    }
}

/* The words are MicroPython's, which tools look for. `failure` may be MP_OBJ_NULL. */
static void detach(terminal_t *terminal, mp_obj_t stream, const char *cause, mp_obj_t failure)
{
    if (terminal->stream != stream) {
        return; /* It has put another in its own place. */
    }
    terminal->stream = MP_OBJ_NULL;
    mp_printf(&mp_plat_print, "dupterm: %s, deactivating%s", cause, failure ? ": " : "\n");
    if (failure != MP_OBJ_NULL) {
        mp_obj_print_exception(&mp_plat_print, failure);
    }
    attempt(close_stream, stream, NULL);
}

/* What a stream that does not block has no room for is dropped. */
static void write_piece(mp_obj_t stream, const char *data, size_t bytes)
{
    if (bytes > 0) {
        mp_stream_write(stream, data, bytes, MP_STREAM_RW_WRITE);
    }
}

typedef struct {
    const char *data;
    size_t bytes;
    bool is_text;
} output_t;

static void write_output(mp_obj_t stream, void *context)
{
    const output_t *output = context;
    const char *next = output->data, *end = next + output->bytes, *newline;
    while (output->is_text && next < end && (newline = memchr(next, '\n', end - next)) != NULL) {
        write_piece(stream, next, newline - next);
        write_piece(stream, "\r\n", 2);
        next = newline + 1;
    }
    write_piece(stream, next, end - next);
}

static bool is_in_python(mp_obj_t stream)
{
    return mp_obj_is_instance_type(mp_obj_get_type(stream));
}

void dupterm_write(const char *data, size_t bytes, bool is_text)
{
    for (size_t index = 0; terminals() != NULL && index < SLOTS; index++) {
        terminal_t *terminal = &terminals()[index];
        CLAIM_FOR_BLOCK(threads_exist && terminal->stream != MP_OBJ_NULL ? terminal : NULL);
        mp_obj_t stream = terminal->stream;
        /* A stream's own prints would never end, and a call of Python needs the heap. */
        if (stream == MP_OBJ_NULL || terminal->is_writing ||
            (gc_is_locked() && is_in_python(stream))) {
            continue;
        }
        terminal->is_writing = true;
        mp_obj_t failure = attempt(write_output, stream, &(output_t){data, bytes, is_text});
        terminal->is_writing = false;
        if (failure != MP_OBJ_NULL) {
            detach(terminal, stream, "Exception in write() method", failure);
        }
    }
}

enum {
    NO_INPUT = -1,
    END_OF_INPUT = -2,
};

static void read_byte(mp_obj_t stream, void *result)
{
    uint8_t byte = 0;
    int error = 0;
    mp_uint_t count = mp_get_stream(stream)->read(stream, &byte, 1, &error);
    if (count != MP_STREAM_ERROR) {
        *(int *)result = count == 0 ? END_OF_INPUT : byte;
    } else if (!mp_is_nonblocking_error(error)) {
        mp_raise_OSError(error);
    }
}

static void poll_stream(mp_obj_t stream, void *result)
{
    int error;
    *(mp_uint_t *)result =
        mp_get_stream(stream)->ioctl(stream, MP_STREAM_POLL, MP_STREAM_POLL_RD, &error);
}

static mp_uint_t readiness(mp_obj_t stream)
{
    mp_uint_t ready = MP_STREAM_ERROR;
    attempt(poll_stream, stream, &ready);
    return ready;
}

/* A stream that is watched may be one that blocks. Even its poll may lead back here. */
static bool take_byte(terminal_t *terminal)
{
    mp_obj_t stream = terminal->stream;
    if (stream == MP_OBJ_NULL || terminal->is_reading || terminal->has_ended ||
        !keyboard_has_room()) {
        return false;
    }
    int byte = NO_INPUT;
    terminal->is_reading = true;
    bool may_have_input = !terminal->is_watched || readiness(stream) != 0;
    mp_obj_t failure = may_have_input ? attempt(read_byte, stream, &byte) : MP_OBJ_NULL;
    terminal->is_reading = false;
    if (failure != MP_OBJ_NULL) {
        detach(terminal, stream, "Exception in read() method", failure);
    } else if (byte == END_OF_INPUT && terminal->stream == stream) {
        terminal->has_ended = true;
        events_note();
    } else if (byte >= 0) {
        keyboard_type((uint8_t)byte);
    }
    return byte >= 0;
}

static void detach_if_ended(terminal_t *terminal)
{
    if (terminal->stream != MP_OBJ_NULL && terminal->has_ended) {
        detach(terminal, terminal->stream, "EOF received", MP_OBJ_NULL);
    }
}

bool dupterm_take_byte(void)
{
    for (size_t index = 0; terminals() != NULL && index < SLOTS; index++) {
        terminal_t *terminal = &terminals()[index];
        if (take_byte(terminal)) {
            return MP_STATE_THREAD(mp_pending_exception) == MP_OBJ_NULL;
        }
        detach_if_ended(terminal);
        if (terminal->stream != MP_OBJ_NULL && is_in_python(terminal->stream) &&
            !terminal->has_notified) {
            events_wake_by(timer_now_ns() + ASK_AGAIN_NS);
        }
    }
    return false;
}

/* It stops at Ctrl-C, so that a stream which types nothing else cannot hold the program. */
static void take_all(terminal_t *terminal)
{
    while (take_byte(terminal) && MP_STATE_THREAD(mp_pending_exception) == MP_OBJ_NULL) {
    }
}

static mp_obj_t dupterm_notify(mp_obj_t unused)
{
    (void)unused;
    for (size_t index = 0; terminals() != NULL && index < SLOTS; index++) {
        terminal_t *terminal = &terminals()[index];
        terminal->has_notified = true;
        take_all(terminal);
        detach_if_ended(terminal);
    }
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_1(dupterm_notify_obj, dupterm_notify);

/* Not as a callback, since Ctrl-C must also reach a long built-in call, or another callback. */
static void take_from_watched(void)
{
    for (size_t index = 0; terminals() != NULL && index < SLOTS; index++) {
        if (terminals()[index].is_watched && !terminals()[index].is_writing) {
            take_all(&terminals()[index]);
        }
    }
}

static void forget_terminals(void)
{
    MP_STATE_VM(dupterm_roots) = NULL;
}

static mp_obj_t dupterm(size_t count, const mp_obj_t *arguments)
{
    static python_part_t part = {.poll = take_from_watched, .stop = forget_terminals};
    mp_uint_t index = count > 1 ? mp_obj_get_int(arguments[1]) : 0;
    if (index >= SLOTS) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("the index is from 0 to %d"),
                          SLOTS - 1);
    }
    mp_obj_t stream = arguments[0] == mp_const_none ? MP_OBJ_NULL : arguments[0];
    bool is_watched = false;
    if (stream != MP_OBJ_NULL) {
        mp_get_stream_raise(stream, MP_STREAM_OP_READ | MP_STREAM_OP_WRITE | MP_STREAM_OP_IOCTL);
        is_watched = !is_in_python(stream) && !raw_has(stream, MP_QSTR_seek) &&
                     !raw_has(stream, MP_QSTR_isatty) && readiness(stream) != MP_STREAM_ERROR;
    }
    if (terminals() == NULL) {
        MP_STATE_VM(dupterm_roots) = m_new0(terminal_t, SLOTS);
        python_register(&part);
    }
    terminal_t *terminal = &terminals()[index];
    mp_obj_t previous = terminal->stream;
    terminal->stream = stream;
    terminal->is_watched = is_watched;
    terminal->has_ended = terminal->has_notified = false;
    events_note(); /* The REPL may be waiting, and the stream may have input already. */
    return previous == MP_OBJ_NULL ? mp_const_none : previous;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(dupterm_obj, 1, 2, dupterm);
