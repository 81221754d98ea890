/* setsockopt and getsockopt. */
#include "modules/native/socket.h"

/* lwIP's flag for an option that is one, or 0. */
static uint8_t flag_of(mp_int_t level, mp_int_t option)
{
    if (level != SOCKET_SOL_SOCKET) {
        return 0;
    }
    switch (option) {
    case SOCKET_SO_REUSEADDR:
        return SOF_REUSEADDR;
    case SOCKET_SO_BROADCAST:
        return SOF_BROADCAST;
    case SOCKET_SO_KEEPALIVE:
        return SOF_KEEPALIVE;
    default:
        return 0;
    }
}

/* Nagle's algorithm is never used, so this is always on. */
static bool is_nodelay(const net_socket_t *socket, mp_int_t level, mp_int_t option)
{
    return socket->kind == &net_tcp && level == IP_PROTO_TCP && option == SOCKET_TCP_NODELAY;
}

static mp_obj_t socket_setsockopt(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    net_socket_t *socket = socket_of(arguments[0]);
    mp_int_t level = mp_obj_get_int(arguments[1]);
    mp_int_t option = mp_obj_get_int(arguments[2]);
    uint8_t flag = flag_of(level, option);
    if (flag == 0 && !is_nodelay(socket, level, option)) {
        mp_raise_OSError(MP_ENOPROTOOPT);
    }
    mp_buffer_info_t packed;
    bool on = mp_get_buffer(arguments[3], &packed, MP_BUFFER_READ)
                  ? packed.len > 0 && *(const uint8_t *)packed.buf != 0
                  : mp_obj_is_true(arguments[3]);
    struct ip_pcb *pcb = socket->pcb.ip;
    if (pcb != NULL) {
        pcb->so_options = on ? pcb->so_options | flag : pcb->so_options & ~flag;
    }
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(socket_setsockopt_obj, 4, 4, socket_setsockopt);

static mp_obj_t socket_getsockopt(mp_obj_t self, mp_obj_t level_object, mp_obj_t option_object)
{
    net_socket_t *socket = socket_of(self);
    mp_int_t level = mp_obj_get_int(level_object);
    mp_int_t option = mp_obj_get_int(option_object);
    uint8_t flag = flag_of(level, option);
    if (flag != 0) {
        return mp_obj_new_int(socket->pcb.ip != NULL && (socket->pcb.ip->so_options & flag));
    }
    if (is_nodelay(socket, level, option)) {
        return mp_obj_new_int(1);
    }
    if (level == SOCKET_SOL_SOCKET && option == SOCKET_SO_ERROR) {
        return mp_obj_new_int(net_socket_take_error(socket));
    }
    if (level == SOCKET_SOL_SOCKET && option == SOCKET_SO_TYPE) {
        return mp_obj_new_int(socket->kind == &net_tcp ? SOCKET_STREAM : SOCKET_DGRAM);
    }
    mp_raise_OSError(MP_ENOPROTOOPT);
}
MP_DEFINE_CONST_FUN_OBJ_3(socket_getsockopt_obj, socket_getsockopt);
