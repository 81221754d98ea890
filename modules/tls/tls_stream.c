/*
 * Records over a stream of Python's.
 *
 * No exception may unwind through mbedTLS, which would lose what it has allocated. So a transfer
 * catches, and leaves the exception for tls_socket.c to raise.
 */
#include "modules/socket/socket.h"
#include "modules/tls/tls.h"

#include "lib/timer.h"

MP_DEFINE_CONST_OBJ_TYPE(tls_wire_type, MP_QSTR_socket, MP_TYPE_FLAG_NONE);

/* A blocking socket would wait past DTLS's timer. False if it is time to resend. It may raise. */
static bool wait_for_datagram(tls_socket_t *self)
{
    if (self->connection.resend_ns == TIME_NEVER || self->wait_error != 0 ||
        !mp_obj_is_exact_type(self->transport, &socket_type)) {
        return true;
    }
    const socket_obj_t *transport = MP_OBJ_TO_PTR(self->transport);
    uint64_t until_ns = tls_handshake_due_ns(&self->connection);
    if (timer_add_ns(timer_now_ns(), transport->timeout_ns) <= until_ns) {
        return true; /* The socket's own time-out comes first. */
    }
    for (;;) {
        net_socket_t *socket = socket_of(self->transport);
        if (socket->kind->readiness(socket) & (NET_READABLE | NET_FAILED)) {
            return true;
        }
        if (timer_now_ns() >= until_ns) {
            return false;
        }
        wait_interruptibly(until_ns);
    }
}

static mp_uint_t use_transport(tls_socket_t *self, void *data, size_t bytes, bool reading,
                               int *error)
{
    if (self->wait_error == 0) {
        const mp_stream_p_t *stream = mp_get_stream(self->transport);
        return reading ? stream->read(self->transport, data, bytes, error)
                       : stream->write(self->transport, data, bytes, error);
    }
    net_socket_t *socket = socket_of(self->transport);
    net_address_t from;
    ssize_t result = reading ? socket->kind->receive(socket, data, bytes, false, &from)
                             : socket->kind->send(socket, data, bytes, NULL);
    return stream_result(result == -EAGAIN ? -self->wait_error : result, error);
}

static ssize_t transfer(tls_socket_t *self, void *data, size_t bytes, bool reading)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) != 0) {
        self->raised = MP_OBJ_FROM_PTR(handler.ret_val);
        return -EAGAIN; /* so that the connection survives */
    }
    if (reading && !wait_for_datagram(self)) {
        nlr_pop();
        return -EINTR;
    }
    int error = 0;
    mp_uint_t count = use_transport(self, data, bytes, reading, &error);
    nlr_pop();
    if (count != MP_STREAM_ERROR) {
        return (ssize_t)MIN(count, bytes);
    }
    self->stream_error = error;
    return error == MP_EAGAIN ? -EAGAIN : error == MP_ETIMEDOUT ? -ETIMEDOUT : -EIO;
}

static ssize_t send_to_stream(void *self, const void *data, size_t bytes)
{
    return transfer(self, (void *)data, bytes, false);
}

static ssize_t receive_from_stream(void *self, void *data, size_t bytes)
{
    return transfer(self, data, bytes, true);
}

/* mbedTLS is not running, so this may raise. */
static unsigned poll_stream(void *socket, unsigned wanted)
{
    tls_socket_t *self = socket;
    const mp_stream_p_t *stream = mp_get_stream(self->transport);
    return (unsigned)stream->ioctl(self->transport, MP_STREAM_POLL, wanted, &self->stream_error);
}

const tls_transport_t tls_over_stream = {send_to_stream, receive_from_stream, poll_stream};
