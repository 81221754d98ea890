/* The class SSLSocket: a connection of runtime/tls/ as a stream. */
#include "modules/socket/socket.h"
#include "modules/tls/tls.h"

#include "lib/timer.h"
#include "micropython-port/threads.h"

static void raise_what_was_kept(tls_socket_t *self)
{
    if (self->raised != MP_OBJ_NULL) {
        mp_obj_t raised = self->raised;
        self->raised = MP_OBJ_NULL;
        nlr_raise(raised);
    }
}

static _Noreturn void raise_failure(tls_socket_t *self, ssize_t result)
{
    tls_failure_t failure = self->connection.failure;
    if (result == -EPROTO && failure.code == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED) {
        nlr_raise(tls_verification_error(failure.flags, mp_obj_is_true(self->roots)));
    }
    if (result == -EPROTO) {
        nlr_raise(tls_error(failure.code));
    }
    mp_raise_OSError(result == -EIO ? self->stream_error : (int)-result);
}

/* Takes the result of a call into the connection. Returns a count or -EAGAIN, or else raises. */
static ssize_t checked(tls_socket_t *self, ssize_t result)
{
    /*
     * A socket is closed at once, since servers such as Microdot's drop a connection that raises.
     * Any other stream is left for close().
     */
    if (self->connection.state == TLS_FAILED &&
        mp_obj_is_exact_type(self->transport, &socket_type)) {
        mp_stream_close(self->transport);
    }
    raise_what_was_kept(self);
    if (result < 0 && result != -EAGAIN) {
        raise_failure(self, result);
    }
    return result;
}

typedef ssize_t operation_t(tls_connection_t *connection, void *data, size_t bytes);

static ssize_t write_record(tls_connection_t *connection, void *data, size_t bytes)
{
    return tls_write(connection, data, bytes);
}

static ssize_t shake_hands(tls_connection_t *connection, void *data, size_t bytes)
{
    (void)data, (void)bytes;
    return tls_handshake(connection);
}

/* How long a call may wait outside mbedTLS. Otherwise the transport waits, if it is one that does.
 */
static uint64_t patience_ns(const tls_socket_t *self)
{
    bool is_socket = threads_exist && mp_obj_is_exact_type(self->transport, &socket_type);
    return is_socket ? ((const socket_obj_t *)MP_OBJ_TO_PTR(self->transport))->timeout_ns : 0;
}

/*
 * As checked(), for a whole call. mbedTLS bears one caller at a time, so a thread that waited
 * inside it for data would keep every other from writing or closing.
 */
static ssize_t perform(tls_socket_t *self, operation_t *operation, void *data, size_t bytes)
{
    tls_connection_t *connection = &self->connection;
    if (patience_ns(self) == 0) {
        return checked(self, operation(connection, data, bytes));
    }
    uint64_t deadline_ns = timer_add_ns(timer_now_ns(), patience_ns(self));
    for (;;) {
        self->wait_error = timer_now_ns() < deadline_ns ? EAGAIN : ETIMEDOUT;
        ssize_t result = operation(connection, data, bytes);
        self->wait_error = 0;
        if (checked(self, result) != -EAGAIN) {
            return result;
        }
        bool is_open = connection->state == TLS_OPEN;
        uint64_t due_ns = is_open ? TIME_NEVER : tls_handshake_due_ns(connection);
        wait_interruptibly(MIN(deadline_ns, due_ns));
    }
}

static mp_uint_t socket_read(mp_obj_t object, void *data, mp_uint_t bytes, int *error)
{
    tls_socket_t *self = MP_OBJ_TO_PTR(object);
    return stream_result(perform(self, tls_read, data, bytes), error);
}

static mp_uint_t socket_write(mp_obj_t object, const void *data, mp_uint_t bytes, int *error)
{
    tls_socket_t *self = MP_OBJ_TO_PTR(object);
    CLAIM_FOR_BLOCK(threads_exist ? self : NULL); /* A record that is half sent must be finished. */
    return stream_result(perform(self, write_record, (void *)data, bytes), error);
}

static mp_uint_t poll_socket(tls_socket_t *self, uintptr_t wanted, int *error)
{
    unsigned ready = tls_poll(&self->connection, wanted);
    if (ready == (unsigned)MP_STREAM_ERROR) { /* as the transport answered */
        *error = self->stream_error;
        return MP_STREAM_ERROR;
    }
    return ready;
}

static mp_uint_t close_socket(tls_socket_t *self, int *error)
{
    if (self->connection.busy) {
        raise_errno(EBUSY);
    }
    if (self->connection.state == TLS_CLOSED) {
        return 0;
    }
    tls_close(&self->connection);
    if (mp_obj_is_exact_type(self->transport, &tls_wire_type)) {
        return 0;
    }
    return mp_get_stream(self->transport)->ioctl(self->transport, MP_STREAM_CLOSE, 0, error);
}

static mp_uint_t socket_ioctl(mp_obj_t object, mp_uint_t request, uintptr_t argument, int *error)
{
    if (request == MP_STREAM_POLL) {
        return poll_socket(MP_OBJ_TO_PTR(object), argument, error);
    }
    if (request == MP_STREAM_CLOSE) {
        return close_socket(MP_OBJ_TO_PTR(object), error);
    }
    *error = MP_EINVAL;
    return MP_STREAM_ERROR;
}

/* The transport has a finaliser of its own, and may have outlived this. */
static mp_obj_t tls_finalise(mp_obj_t object)
{
    tls_socket_t *self = MP_OBJ_TO_PTR(object);
    if (!self->connection.busy) {
        tls_release(&self->connection, TLS_CLOSED);
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(tls_finalise_obj, tls_finalise);

static mp_obj_t tls_do_handshake(mp_obj_t object)
{
    tls_socket_t *self = MP_OBJ_TO_PTR(object);
    while (perform(self, shake_hands, NULL, 0) == -EAGAIN) {
        if (!self->connection.paused) {
            wait_interruptibly(tls_handshake_due_ns(&self->connection));
        }
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(tls_do_handshake_obj, tls_do_handshake);

static void set_transport(tls_socket_t *self, qstr method, mp_obj_t value, bool takes_turns)
{
    mp_call_function_1(mp_load_attr(self->transport, method), value);
    self->connection.takes_turns = takes_turns;
    /*
     * A poll must now let the handshake begin: a client has to speak before it can read, and a
     * server's time-out has to run even if nothing comes.
     */
    self->connection.paused = takes_turns;
}

static mp_obj_t tls_setblocking(mp_obj_t self, mp_obj_t blocking)
{
    set_transport(MP_OBJ_TO_PTR(self), MP_QSTR_setblocking, blocking, !mp_obj_is_true(blocking));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(tls_setblocking_obj, tls_setblocking);

static mp_obj_t tls_settimeout(mp_obj_t self, mp_obj_t seconds)
{
    bool never_waits = seconds != mp_const_none && !mp_obj_is_true(seconds);
    set_transport(MP_OBJ_TO_PTR(self), MP_QSTR_settimeout, seconds, never_waits);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(tls_settimeout_obj, tls_settimeout);

/* NULL unless the handshake is over. */
static const mbedtls_ssl_context *open_session(mp_obj_t object)
{
    const tls_socket_t *self = MP_OBJ_TO_PTR(object);
    return self->connection.state == TLS_OPEN ? &self->connection.session : NULL;
}

static mp_obj_t text_or_none(const char *text)
{
    return text == NULL ? mp_const_none : mp_obj_new_str_from_cstr(text);
}

static mp_obj_t tls_version(mp_obj_t self)
{
    const mbedtls_ssl_context *session = open_session(self);
    return text_or_none(session == NULL ? NULL : mbedtls_ssl_get_version(session));
}
static MP_DEFINE_CONST_FUN_OBJ_1(tls_version_obj, tls_version);

static mp_obj_t tls_cipher(mp_obj_t self)
{
    const mbedtls_ssl_context *session = open_session(self);
    if (session == NULL) {
        return mp_const_none;
    }
    mp_obj_t items[] = {text_or_none(mbedtls_ssl_get_ciphersuite(session)), tls_version(self)};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_1(tls_cipher_obj, tls_cipher);

static mp_obj_t tls_selected_alpn_protocol(mp_obj_t self)
{
    const mbedtls_ssl_context *session = open_session(self);
    return text_or_none(session == NULL ? NULL : mbedtls_ssl_get_alpn_protocol(session));
}
static MP_DEFINE_CONST_FUN_OBJ_1(tls_selected_alpn_protocol_obj, tls_selected_alpn_protocol);

static mp_obj_t tls_getpeercert(size_t count, const mp_obj_t *arguments)
{
    if (count < 2 || !mp_obj_is_true(arguments[1])) {
        mp_raise_NotImplementedError(MP_ERROR_TEXT("only getpeercert(True), which gives DER"));
    }
    const mbedtls_x509_crt *peer = mbedtls_ssl_get_peer_cert(open_session(arguments[0]));
    return peer == NULL ? mp_const_none : mp_obj_new_bytes(peer->raw.p, peer->raw.len);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(tls_getpeercert_obj, 1, 2, tls_getpeercert);

/* `context` can be set, which is how an SNI callback chooses a certificate. */
static void tls_attribute(mp_obj_t object, qstr name, mp_obj_t *slots)
{
    tls_socket_t *self = MP_OBJ_TO_PTR(object);
    bool loading = slots[0] == MP_OBJ_NULL;
    if (loading && name == MP_QSTR_context) {
        slots[0] = self->context;
    } else if (loading && name == MP_QSTR_session_reused) {
        bool is_open = self->connection.state == TLS_OPEN;
        slots[0] = is_open ? mp_obj_new_bool(!self->connection.certified) : mp_const_none;
    } else if (loading) {
        slots[1] = MP_OBJ_SENTINEL; /* Look among the methods. */
    } else if (name == MP_QSTR_context && slots[1] != MP_OBJ_NULL) {
        self->context = slots[1];
        slots[0] = MP_OBJ_NULL;
    }
}

static const mp_rom_map_elem_t tls_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR___del__), MP_ROM_PTR(&tls_finalise_obj)},
    {MP_ROM_QSTR(MP_QSTR___enter__), MP_ROM_PTR(&mp_identity_obj)},
    {MP_ROM_QSTR(MP_QSTR___exit__), MP_ROM_PTR(&mp_stream___exit___obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&mp_stream_close_obj)},
    {MP_ROM_QSTR(MP_QSTR_ioctl), MP_ROM_PTR(&mp_stream_ioctl_obj)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&mp_stream_read_obj)},
    {MP_ROM_QSTR(MP_QSTR_readinto), MP_ROM_PTR(&mp_stream_readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_readline), MP_ROM_PTR(&mp_stream_unbuffered_readline_obj)},
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&mp_stream_write_obj)},
    {MP_ROM_QSTR(MP_QSTR_recv), MP_ROM_PTR(&mp_stream_read1_obj)},
    {MP_ROM_QSTR(MP_QSTR_send), MP_ROM_PTR(&mp_stream_write1_obj)},
    {MP_ROM_QSTR(MP_QSTR_sendall), MP_ROM_PTR(&mp_stream_write_obj)},
    {MP_ROM_QSTR(MP_QSTR_do_handshake), MP_ROM_PTR(&tls_do_handshake_obj)},
    {MP_ROM_QSTR(MP_QSTR_setblocking), MP_ROM_PTR(&tls_setblocking_obj)},
    {MP_ROM_QSTR(MP_QSTR_settimeout), MP_ROM_PTR(&tls_settimeout_obj)},
    {MP_ROM_QSTR(MP_QSTR_version), MP_ROM_PTR(&tls_version_obj)},
    {MP_ROM_QSTR(MP_QSTR_cipher), MP_ROM_PTR(&tls_cipher_obj)},
    {MP_ROM_QSTR(MP_QSTR_selected_alpn_protocol), MP_ROM_PTR(&tls_selected_alpn_protocol_obj)},
    {MP_ROM_QSTR(MP_QSTR_getpeercert), MP_ROM_PTR(&tls_getpeercert_obj)},
};
static MP_DEFINE_CONST_DICT(tls_methods, tls_methods_table);

static const mp_stream_p_t tls_protocol = {
    .read = socket_read,
    .write = socket_write,
    .ioctl = socket_ioctl,
};

MP_DEFINE_CONST_OBJ_TYPE(tls_socket_type, MP_QSTR_SSLSocket, MP_TYPE_FLAG_NONE, make_new,
                         tls_socket_make_new, attr, tls_attribute, protocol, &tls_protocol,
                         locals_dict, &tls_methods);
