/*
 * The calls of machine.UART that start with an "a". Each makes a job, and lions._uart steps that
 * whenever it polls as ready. Nothing happens between steps, so a cancelled job leaves no trace.
 */
#include "modules/machine/uart/port.h"

typedef enum {
    READ_FRAME,
    WRITE,
    FLUSH,
} verb_t;

typedef struct {
    mp_obj_base_t base;
    mp_obj_t uart, buffer;
    verb_t verb;
    size_t sent, bytes;
} job_t;

static bool can_step(const job_t *job)
{
    const uart_port_t *port = ((uart_object_t *)MP_OBJ_TO_PTR(job->uart))->port;
    if (!port->status->is_open) {
        return true; /* to raise */
    }
    return job->verb == READ_FRAME ? uart_frame_bytes(port) > 0
           : job->verb == WRITE    ? uart_has_room_for(port, job->bytes - job->sent)
                                   : uart_has_sent_all(port);
}

/* Returns the job itself until there is a result. */
static mp_obj_t job_step(mp_obj_t self)
{
    job_t *job = MP_OBJ_TO_PTR(self);
    const uart_object_t *uart = uart_if_open(job->uart);
    if (!can_step(job)) { /* Another task came first. */
        return self;
    }
    if (job->verb == WRITE) {
        job->sent += uart_put_buffer(uart, job->buffer, job->sent, job->bytes);
        return job->sent == job->bytes ? mp_obj_new_int_from_uint(job->sent) : self;
    }
    return job->verb == READ_FRAME ? uart_take_frame(uart) : mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(job_step_obj, job_step);

static mp_uint_t job_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t wanted, int *error)
{
    unsigned ready = can_step(MP_OBJ_TO_PTR(self)) ? MP_STREAM_POLL_RD : 0;
    return answer_poll(request, wanted, ready, error);
}

static const mp_stream_p_t job_protocol = {.ioctl = job_ioctl};

static const mp_rom_map_elem_t job_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_step), MP_ROM_PTR(&job_step_obj)},
};
static MP_DEFINE_CONST_DICT(job_methods, job_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(job_type, MP_QSTR_Transfer, MP_TYPE_FLAG_NONE, protocol,
                                &job_protocol, locals_dict, &job_methods);

static mp_obj_t start(job_t values)
{
    job_t *job = m_new_obj(job_t);
    *job = values;
    job->base.type = &job_type;
    return call_frozen(qstr_from_str("lions._uart"), MP_QSTR_finished, MP_OBJ_FROM_PTR(job));
}

static mp_obj_t areadframe(mp_obj_t self)
{
    return start((job_t){.uart = self, .verb = READ_FRAME});
}
MP_DEFINE_CONST_FUN_OBJ_1(uart_areadframe_obj, areadframe);

static mp_obj_t awrite(mp_obj_t self, mp_obj_t buffer)
{
    mp_buffer_info_t data;
    mp_get_buffer_raise(buffer, &data, MP_BUFFER_READ);
    return start((job_t){.uart = self, .verb = WRITE, .buffer = buffer, .bytes = data.len});
}
MP_DEFINE_CONST_FUN_OBJ_2(uart_awrite_obj, awrite);

static mp_obj_t aflush(mp_obj_t self)
{
    return start((job_t){.uart = self, .verb = FLUSH});
}
MP_DEFINE_CONST_FUN_OBJ_1(uart_aflush_obj, aflush);
