/* The class socket.socket: waiting, time-outs and exceptions, over the port's own sockets. */
#include "py/gc.h"

#include "modules/socket/socket.h"

#include "lib/timer.h"
#include "runtime/net/tcp.h"

_Static_assert(NET_READABLE == MP_STREAM_POLL_RD && NET_WRITABLE == MP_STREAM_POLL_WR &&
                   NET_FAILED == MP_STREAM_POLL_ERR && NET_HUNG_UP == MP_STREAM_POLL_HUP,
               "readiness is passed on as it is");

#define RECEIVE_BYTES_MAX 65536 /* more than a window or a datagram holds */

/* One call's patience. */
typedef struct {
    uint64_t timeout_ns;
    uint64_t deadline_ns; /* 0 until the first wait */
} patience_t;

static patience_t patience_of(mp_obj_t self, mp_int_t flags)
{
    const socket_obj_t *socket = MP_OBJ_TO_PTR(self);
    return (patience_t){flags & SOCKET_MSG_DONTWAIT ? 0 : socket->timeout_ns, 0};
}

/* True after waiting for an event, if `result` says to try again and there is time left. */
static bool should_retry(patience_t *patience, ssize_t *result)
{
    if (*result != -EAGAIN || patience->timeout_ns == 0) {
        return false;
    }
    uint64_t now_ns = timer_now_ns();
    if (patience->deadline_ns == 0) {
        patience->deadline_ns = timer_add_ns(now_ns, patience->timeout_ns);
    }
    if (now_ns >= patience->deadline_ns) {
        *result = -ETIMEDOUT;
        return false;
    }
    wait_interruptibly(patience->deadline_ns);
    return true;
}

net_socket_t *socket_of(mp_obj_t self)
{
    net_socket_t *socket = ((socket_obj_t *)MP_OBJ_TO_PTR(self))->socket;
    if (socket == NULL) {
        raise_errno(EBADF);
    }
    return socket;
}

static net_socket_t *tcp_socket_of(mp_obj_t self)
{
    if (socket_of(self)->kind != &net_tcp) {
        raise_errno(EOPNOTSUPP);
    }
    return socket_of(self);
}

static socket_obj_t *allocate(void)
{
    socket_obj_t *self = mp_obj_malloc_with_finaliser(socket_obj_t, &socket_type);
    self->socket = NULL;
    self->timeout_ns = TIME_NEVER;
    return self;
}

mp_obj_t socket_new(const net_kind_t *kind)
{
    socket_require_network();
    socket_obj_t *self = allocate();
    if (net_socket_open(kind, &self->socket) < 0) {
        gc_collect(); /* Sockets that were dropped unclosed may be all that is in the way. */
        raise_if_negative(net_socket_open(kind, &self->socket));
    }
    return MP_OBJ_FROM_PTR(self);
}

static mp_obj_t socket_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                                const mp_obj_t *arguments)
{
    (void)type;
    static const mp_arg_t allowed[] = {
        {MP_QSTR_family, MP_ARG_INT, {.u_int = SOCKET_AF_INET}},
        {MP_QSTR_type, MP_ARG_INT, {.u_int = SOCKET_STREAM}},
        {MP_QSTR_proto, MP_ARG_INT, {.u_int = 0}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all_kw_array(count, keywords, arguments, MP_ARRAY_SIZE(allowed), allowed, given);
    bool ipv6 = socket_family_is_ipv6(given[0].u_int);
    if (given[1].u_int != SOCKET_STREAM && given[1].u_int != SOCKET_DGRAM) {
        raise_errno(EINVAL);
    }
    mp_obj_t self = socket_new(given[1].u_int == SOCKET_STREAM ? &net_tcp : &net_udp);
    if (ipv6) {
        net_socket_use_ipv6(socket_of(self));
    }
    return self;
}

static mp_obj_t socket_bind(mp_obj_t self, mp_obj_t address)
{
    net_address_t local = socket_parse_address(self, address);
    net_socket_t *socket = socket_of(self);
    raise_if_negative(socket->kind->bind(socket, &local));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(socket_bind_obj, socket_bind);

static mp_obj_t socket_listen(size_t count, const mp_obj_t *arguments)
{
    int backlog = count > 1 ? (int)mp_obj_get_int(arguments[1]) : 0;
    raise_if_negative(net_tcp_listen(tcp_socket_of(arguments[0]), backlog));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_listen_obj, 1, 2, socket_listen);

static mp_obj_t socket_accept(mp_obj_t self)
{
    socket_obj_t *connection = allocate();
    patience_t patience = patience_of(self, 0);
    ssize_t result;
    do {
        result = net_tcp_accept(tcp_socket_of(self), &connection->socket);
    } while (should_retry(&patience, &result));
    raise_if_negative(result);
    /* Its callback is called for as long as it takes something. */
    net_socket_tell(socket_of(self));
    mp_obj_t items[] = {connection,
                        socket_format_address(&connection->socket->peer, connection->socket->ipv6)};
    if (net_sockets_are_running_out()) {
        gc_collect(); /* An incoming connection cannot ask for one. */
    }
    return mp_obj_new_tuple(2, items);
}
static MP_DEFINE_CONST_FUN_OBJ_1(socket_accept_obj, socket_accept);

static mp_obj_t socket_connect(mp_obj_t self, mp_obj_t address)
{
    net_address_t peer = socket_parse_address(self, address);
    net_socket_t *socket = socket_of(self);
    ssize_t result =
        socket->kind->connect == NULL ? -EOPNOTSUPP : socket->kind->connect(socket, &peer);
    patience_t patience = patience_of(self, 0);
    if (result == -EINPROGRESS && patience.timeout_ns != 0) {
        do {
            socket = socket_of(self);
            result = socket->state == NET_CONNECTING ? -EAGAIN : -net_socket_take_error(socket);
        } while (should_retry(&patience, &result));
    }
    raise_if_negative(result);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(socket_connect_obj, socket_connect);

static ssize_t send_some(mp_obj_t self, const void *data, size_t bytes, const net_address_t *to,
                         patience_t *patience)
{
    ssize_t result;
    do {
        net_socket_t *socket = socket_of(self);
        result = socket->kind->send(socket, data, bytes, to);
    } while (should_retry(patience, &result));
    return result;
}

/* A socket that may wait sends all, unless it fails or its time runs out first. */
static mp_obj_t send_object(mp_obj_t self, mp_obj_t data, const net_address_t *to, mp_int_t flags,
                            bool must_finish)
{
    patience_t patience = patience_of(self, flags);
    size_t sent = 0;
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(data, &buffer, MP_BUFFER_READ);
    do {
        ssize_t result =
            send_some(self, (uint8_t *)buffer.buf + sent, buffer.len - sent, to, &patience);
        if (result < 0 && sent > 0 && !must_finish) {
            break;
        }
        sent += raise_if_negative(result);
    } while (sent < buffer.len);
    return mp_obj_new_int_from_uint(sent);
}

static mp_int_t flags_at(size_t index, size_t count, const mp_obj_t *arguments)
{
    return count > index ? mp_obj_get_int(arguments[index]) : 0;
}

static mp_obj_t socket_send(size_t count, const mp_obj_t *arguments)
{
    return send_object(arguments[0], arguments[1], NULL, flags_at(2, count, arguments), false);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_send_obj, 2, 3, socket_send);

static mp_obj_t socket_sendall(mp_obj_t self, mp_obj_t data)
{
    send_object(self, data, NULL, 0, true);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(socket_sendall_obj, socket_sendall);

static mp_obj_t socket_sendto(mp_obj_t self, mp_obj_t data, mp_obj_t address)
{
    net_address_t to = socket_parse_address(self, address);
    return send_object(self, data, &to, 0, false);
}
static MP_DEFINE_CONST_FUN_OBJ_3(socket_sendto_obj, socket_sendto);

static ssize_t receive_some(mp_obj_t self, void *data, size_t bytes, mp_int_t flags,
                            net_address_t *from)
{
    patience_t patience = patience_of(self, flags);
    ssize_t result;
    do {
        net_socket_t *socket = socket_of(self);
        result = socket->kind->receive(socket, data, bytes, flags & SOCKET_MSG_PEEK, from);
        if (result > 0 && !(flags & SOCKET_MSG_PEEK)) {
            net_socket_tell(socket);
        }
    } while (should_retry(&patience, &result));
    return result;
}

static mp_obj_t receive_bytes(size_t count, const mp_obj_t *arguments, net_address_t *from)
{
    mp_int_t wanted = mp_obj_get_int(arguments[1]);
    if (wanted < 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("negative buffer size"));
    }
    vstr_t data;
    vstr_init_len(&data, MIN(wanted, RECEIVE_BYTES_MAX));
    data.len = raise_if_negative(
        receive_some(arguments[0], data.buf, data.len, flags_at(2, count, arguments), from));
    return mp_obj_new_bytes_from_vstr(&data);
}

static mp_obj_t socket_recv(size_t count, const mp_obj_t *arguments)
{
    net_address_t from;
    return receive_bytes(count, arguments, &from);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_recv_obj, 2, 3, socket_recv);

static mp_obj_t socket_recvfrom(size_t count, const mp_obj_t *arguments)
{
    net_address_t from;
    mp_obj_t items[] = {receive_bytes(count, arguments, &from), MP_OBJ_NULL};
    items[1] = socket_format_address(&from, socket_of(arguments[0])->ipv6);
    return mp_obj_new_tuple(2, items);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_recvfrom_obj, 2, 3, socket_recvfrom);

static mp_obj_t receive_into(size_t count, const mp_obj_t *arguments, net_address_t *from)
{
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(arguments[1], &buffer, MP_BUFFER_WRITE);
    mp_int_t wanted = count > 2 ? mp_obj_get_int(arguments[2]) : 0;
    if (wanted < 0 || (size_t)wanted > buffer.len) {
        mp_raise_ValueError(MP_ERROR_TEXT("nbytes does not fit the buffer"));
    }
    size_t bytes = wanted == 0 ? buffer.len : (size_t)wanted;
    return mp_obj_new_int_from_uint(raise_if_negative(
        receive_some(arguments[0], buffer.buf, bytes, flags_at(3, count, arguments), from)));
}

static mp_obj_t socket_recv_into(size_t count, const mp_obj_t *arguments)
{
    net_address_t from;
    return receive_into(count, arguments, &from);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_recv_into_obj, 2, 4, socket_recv_into);

static mp_obj_t socket_recvfrom_into(size_t count, const mp_obj_t *arguments)
{
    net_address_t from;
    mp_obj_t items[] = {receive_into(count, arguments, &from), MP_OBJ_NULL};
    items[1] = socket_format_address(&from, socket_of(arguments[0])->ipv6);
    return mp_obj_new_tuple(2, items);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_recvfrom_into_obj, 2, 4, socket_recvfrom_into);

static mp_obj_t socket_shutdown(mp_obj_t self, mp_obj_t how)
{
    net_socket_t *socket = tcp_socket_of(self);
    if ((mp_uint_t)mp_obj_get_int(how) > SOCKET_SHUT_RDWR) {
        raise_errno(EINVAL);
    }
    if (mp_obj_get_int(how) != SOCKET_SHUT_RD) {
        raise_if_negative(net_tcp_finish(socket));
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(socket_shutdown_obj, socket_shutdown);

static mp_obj_t socket_settimeout(mp_obj_t self, mp_obj_t seconds)
{
    mp_float_t ns = seconds == mp_const_none ? 1e19 : mp_obj_get_float(seconds) * 1e9;
    if (!(ns >= 0)) {
        mp_raise_ValueError(MP_ERROR_TEXT("timeout out of range"));
    }
    ((socket_obj_t *)MP_OBJ_TO_PTR(self))->timeout_ns = ns < 1e19 ? (uint64_t)ns : TIME_NEVER;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(socket_settimeout_obj, socket_settimeout);

static mp_obj_t socket_setblocking(mp_obj_t self, mp_obj_t blocking)
{
    return socket_settimeout(self, mp_obj_is_true(blocking) ? mp_const_none : mp_obj_new_int(0));
}
static MP_DEFINE_CONST_FUN_OBJ_2(socket_setblocking_obj, socket_setblocking);

static mp_obj_t socket_getsockname(mp_obj_t self)
{
    return socket_format_address(&socket_of(self)->local, socket_of(self)->ipv6);
}
static MP_DEFINE_CONST_FUN_OBJ_1(socket_getsockname_obj, socket_getsockname);

static mp_obj_t socket_getpeername(mp_obj_t self)
{
    if (socket_of(self)->peer.port == 0) {
        raise_errno(ENOTCONN);
    }
    return socket_format_address(&socket_of(self)->peer, socket_of(self)->ipv6);
}
static MP_DEFINE_CONST_FUN_OBJ_1(socket_getpeername_obj, socket_getpeername);

static mp_obj_t socket_fileno(mp_obj_t self)
{
    const net_socket_t *socket = ((socket_obj_t *)MP_OBJ_TO_PTR(self))->socket;
    return mp_obj_new_int(socket == NULL ? -1 : net_socket_number(socket));
}
static MP_DEFINE_CONST_FUN_OBJ_1(socket_fileno_obj, socket_fileno);

/* A socket is already a stream. */
static mp_obj_t socket_makefile(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    return arguments[0];
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_makefile_obj, 1, 3, socket_makefile);

static mp_uint_t socket_read(mp_obj_t self, void *data, mp_uint_t bytes, int *error)
{
    net_address_t from;
    return stream_result(receive_some(self, data, bytes, 0, &from), error);
}

static mp_uint_t socket_write(mp_obj_t self, const void *data, mp_uint_t bytes, int *error)
{
    patience_t patience = patience_of(self, 0);
    return stream_result(send_some(self, data, bytes, NULL, &patience), error);
}

static mp_uint_t socket_ioctl(mp_obj_t self_object, mp_uint_t request, uintptr_t wanted, int *error)
{
    socket_obj_t *self = MP_OBJ_TO_PTR(self_object);
    net_socket_t *socket = self->socket;
    if (request == MP_STREAM_CLOSE) {
        if (socket != NULL) {
            self->socket = NULL;
            net_socket_close(socket);
        }
        return 0;
    }
    unsigned ready = socket == NULL ? MP_STREAM_POLL_NVAL : socket->kind->readiness(socket);
    return answer_poll(request, wanted, ready, error);
}

static const mp_rom_map_elem_t socket_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR___del__), MP_ROM_PTR(&mp_stream_close_obj)},
    {MP_ROM_QSTR(MP_QSTR___enter__), MP_ROM_PTR(&mp_identity_obj)},
    {MP_ROM_QSTR(MP_QSTR___exit__), MP_ROM_PTR(&mp_stream___exit___obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&mp_stream_close_obj)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&mp_stream_read_obj)},
    {MP_ROM_QSTR(MP_QSTR_readinto), MP_ROM_PTR(&mp_stream_readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_readline), MP_ROM_PTR(&mp_stream_unbuffered_readline_obj)},
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&mp_stream_write_obj)},
    {MP_ROM_QSTR(MP_QSTR_bind), MP_ROM_PTR(&socket_bind_obj)},
    {MP_ROM_QSTR(MP_QSTR_listen), MP_ROM_PTR(&socket_listen_obj)},
    {MP_ROM_QSTR(MP_QSTR_accept), MP_ROM_PTR(&socket_accept_obj)},
    {MP_ROM_QSTR(MP_QSTR_connect), MP_ROM_PTR(&socket_connect_obj)},
    {MP_ROM_QSTR(MP_QSTR_send), MP_ROM_PTR(&socket_send_obj)},
    {MP_ROM_QSTR(MP_QSTR_sendall), MP_ROM_PTR(&socket_sendall_obj)},
    {MP_ROM_QSTR(MP_QSTR_sendto), MP_ROM_PTR(&socket_sendto_obj)},
    {MP_ROM_QSTR(MP_QSTR_recv), MP_ROM_PTR(&socket_recv_obj)},
    {MP_ROM_QSTR(MP_QSTR_recvfrom), MP_ROM_PTR(&socket_recvfrom_obj)},
    {MP_ROM_QSTR(MP_QSTR_recv_into), MP_ROM_PTR(&socket_recv_into_obj)},
    {MP_ROM_QSTR(MP_QSTR_recvfrom_into), MP_ROM_PTR(&socket_recvfrom_into_obj)},
    {MP_ROM_QSTR(MP_QSTR_shutdown), MP_ROM_PTR(&socket_shutdown_obj)},
    {MP_ROM_QSTR(MP_QSTR_settimeout), MP_ROM_PTR(&socket_settimeout_obj)},
    {MP_ROM_QSTR(MP_QSTR_setblocking), MP_ROM_PTR(&socket_setblocking_obj)},
    {MP_ROM_QSTR(MP_QSTR_setsockopt), MP_ROM_PTR(&socket_setsockopt_obj)},
    {MP_ROM_QSTR(MP_QSTR_getsockopt), MP_ROM_PTR(&socket_getsockopt_obj)},
    {MP_ROM_QSTR(MP_QSTR_getsockname), MP_ROM_PTR(&socket_getsockname_obj)},
    {MP_ROM_QSTR(MP_QSTR_getpeername), MP_ROM_PTR(&socket_getpeername_obj)},
    {MP_ROM_QSTR(MP_QSTR_fileno), MP_ROM_PTR(&socket_fileno_obj)},
    {MP_ROM_QSTR(MP_QSTR_makefile), MP_ROM_PTR(&socket_makefile_obj)},
};
static MP_DEFINE_CONST_DICT(socket_methods, socket_methods_table);

static const mp_stream_p_t socket_protocol = {
    .read = socket_read,
    .write = socket_write,
    .ioctl = socket_ioctl,
};

MP_DEFINE_CONST_OBJ_TYPE(socket_type, MP_QSTR_socket, MP_TYPE_FLAG_NONE, make_new, socket_make_new,
                         protocol, &socket_protocol, locals_dict, &socket_methods);
