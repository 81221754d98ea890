/* setsockopt and getsockopt. */
#include <string.h>

#include "modules/socket/socket.h"

#include "runtime/net/address_text.h"
#include "runtime/net/multicast.h"

#define KEEP_SECONDS_MAX 32767
#define KEEP_COUNT_MAX 127

/* One number for a level and an option, to switch on. */
#define KEY(level, option) ((level) << 16 | (option))
#define GENERAL(option) KEY(SOCKET_SOL_SOCKET, SOCKET_SO_##option)
#define TCP(option) KEY(IP_PROTO_TCP, SOCKET_TCP_##option)
#define IPV4(option) KEY(SOCKET_IPPROTO_IP, SOCKET_IP_##option)
#define IPV6(option) KEY(SOCKET_IPPROTO_IPV6, SOCKET_IPV6_##option)

/* An option that is one number of net_options_t. With a `max` of 1, any other value means 1. */
typedef struct {
    int key;
    size_t offset;
    int32_t min, max;
} stored_option_t;

static const stored_option_t stored_options[] = {
    {GENERAL(REUSEADDR), offsetof(net_options_t, reuse_address), 0, 1},
    {GENERAL(BROADCAST), offsetof(net_options_t, broadcast), 0, 1},
    {GENERAL(KEEPALIVE), offsetof(net_options_t, keep_alive), 0, 1},
    {TCP(KEEPIDLE), offsetof(net_options_t, keep_idle_s), 1, KEEP_SECONDS_MAX},
    {TCP(KEEPINTVL), offsetof(net_options_t, keep_interval_s), 1, KEEP_SECONDS_MAX},
    {TCP(KEEPCNT), offsetof(net_options_t, keep_count), 1, KEEP_COUNT_MAX},
    {IPV4(TOS), offsetof(net_options_t, type_of_service), 0, UINT8_MAX},
    {IPV4(TTL), offsetof(net_options_t, ttl), 1, UINT8_MAX},
    {IPV4(MULTICAST_TTL), offsetof(net_options_t, multicast_ttl), 0, UINT8_MAX},
    {IPV4(MULTICAST_LOOP), offsetof(net_options_t, multicast_loop), 0, 1},
    {IPV6(UNICAST_HOPS), offsetof(net_options_t, ttl), 1, UINT8_MAX},
    {IPV6(MULTICAST_HOPS), offsetof(net_options_t, multicast_ttl), 0, UINT8_MAX},
    {IPV6(MULTICAST_LOOP), offsetof(net_options_t, multicast_loop), 0, 1},
    {IPV6(V6ONLY), offsetof(net_options_t, ipv6_only), 0, 1},
};

static int key_of(const net_socket_t *socket, mp_obj_t level_object, mp_obj_t option_object)
{
    mp_uint_t level = mp_obj_get_int(level_object);
    mp_uint_t option = mp_obj_get_int(option_object);
    if (level > UINT8_MAX || option > UINT16_MAX ||
        (level == IP_PROTO_TCP && socket->kind != &net_tcp) ||
        (level == SOCKET_IPPROTO_IPV6 && !socket->ipv6)) {
        raise_errno(ENOPROTOOPT);
    }
    return (int)KEY(level, option);
}

static const stored_option_t *stored_option(int key)
{
    for (size_t index = 0; index < MP_ARRAY_SIZE(stored_options); index++) {
        if (stored_options[index].key == key) {
            return &stored_options[index];
        }
    }
    raise_errno(ENOPROTOOPT);
}

static int32_t *field_of(net_socket_t *socket, const stored_option_t *option)
{
    return (int32_t *)((uint8_t *)&socket->options + option->offset);
}

static const uint8_t *structure_of(mp_obj_t value, size_t bytes)
{
    mp_buffer_info_t packed;
    if (!mp_get_buffer(value, &packed, MP_BUFFER_READ) || packed.len < bytes) {
        raise_errno(EINVAL);
    }
    return packed.buf;
}

/* An int, or one packed in four bytes or in one. */
static mp_int_t number_of(mp_obj_t value)
{
    mp_buffer_info_t packed;
    if (!mp_get_buffer(value, &packed, MP_BUFFER_READ)) {
        return mp_obj_get_int(value);
    }
    int32_t number;
    if (packed.len < sizeof(number)) {
        return *structure_of(value, 1);
    }
    memcpy(&number, packed.buf, sizeof(number));
    return number;
}

static void store(net_socket_t *socket, int key, mp_obj_t value)
{
    const stored_option_t *option = stored_option(key);
    mp_int_t number = option->max == 1 ? number_of(value) != 0 : number_of(value);
    bool too_late = key == IPV6(V6ONLY) && socket->local.port != 0;
    if (number < option->min || number > option->max || too_late) {
        raise_errno(EINVAL);
    }
    *field_of(socket, option) = (int32_t)number;
    net_options_apply(socket);
}

/* The group is followed by four bytes that choose an interface, of which there is only one. */
static void change_membership(net_socket_t *socket, mp_obj_t request, size_t group_bytes, bool join)
{
    if (socket->kind != &net_udp) {
        raise_errno(ENOPROTOOPT);
    }
    ip_addr_t group = net_ip_from_bytes(structure_of(request, group_bytes + 4), group_bytes);
    raise_if_negative((join ? net_multicast_join : net_multicast_leave)(socket, &group));
}

static void set_linger(net_socket_t *socket, mp_obj_t value)
{
    int32_t linger[2];
    memcpy(linger, structure_of(value, sizeof(linger)), sizeof(linger));
    socket->options.linger = linger[0] != 0;
    socket->options.linger_s = linger[1];
}

static mp_obj_t socket_setsockopt(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    net_socket_t *socket = socket_of(arguments[0]);
    int key = key_of(socket, arguments[1], arguments[2]);
    mp_obj_t value = arguments[3];
    switch (key) {
    case TCP(NODELAY): /* These are fixed. Programs set them as hints, so that is no error. */
    case GENERAL(RCVBUF):
    case GENERAL(SNDBUF):
        number_of(value);
        break;
    case GENERAL(CALLBACK):
        socket_set_callback(arguments[0], value);
        break;
    case GENERAL(LINGER):
        set_linger(socket, value);
        break;
    case IPV4(ADD_MEMBERSHIP):
    case IPV4(DROP_MEMBERSHIP):
        change_membership(socket, value, SOCKET_IPV4_BYTES, key == IPV4(ADD_MEMBERSHIP));
        break;
    case IPV6(JOIN_GROUP):
    case IPV6(LEAVE_GROUP):
        change_membership(socket, value, SOCKET_IPV6_BYTES, key == IPV6(JOIN_GROUP));
        break;
    default:
        store(socket, key, value);
    }
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_setsockopt_obj, 4, 4, socket_setsockopt);

static int32_t value_of(net_socket_t *socket, int key)
{
    switch (key) {
    case TCP(NODELAY):
        return 1;
    case GENERAL(RCVBUF):
        return TCP_WND;
    case GENERAL(ERROR):
        return net_socket_take_error(socket);
    case GENERAL(SNDBUF):
        return TCP_SND_BUF;
    case GENERAL(TYPE):
        return socket->kind == &net_tcp ? SOCKET_STREAM : SOCKET_DGRAM;
    case GENERAL(LINGER):
        return socket->options.linger;
    default:
        return *field_of(socket, stored_option(key));
    }
}

/* Given a length, it returns the option's bytes. */
static mp_obj_t socket_getsockopt(size_t count, const mp_obj_t *arguments)
{
    net_socket_t *socket = socket_of(arguments[0]);
    int key = key_of(socket, arguments[1], arguments[2]);
    int32_t values[] = {value_of(socket, key), socket->options.linger_s};
    size_t wanted_bytes = count > 3 ? mp_obj_get_int(arguments[3]) : 0;
    if (wanted_bytes == 0) {
        return mp_obj_new_int(values[0]);
    }
    size_t bytes = key == GENERAL(LINGER) ? sizeof(values) : sizeof(values[0]);
    return mp_obj_new_bytes((const byte *)values, MIN(bytes, wanted_bytes));
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_getsockopt_obj, 3, 4, socket_getsockopt);
