/* What Linux offers as ioctl(SIOCOUTQ), for a protocol that has no acknowledgements of its own. */
#include "posix/descriptors.h"

#include "lwip/tcp.h"

#include "lib/timer.h"
#include "posix/include/lions.h"
#include "runtime/events.h"

int lions_tcp_drain(int number, uint32_t timeout_ms)
{
    const descriptor_t *descriptor = descriptor_at(number);
    net_socket_t *socket = descriptor != NULL ? descriptor->socket : NULL;
    if (socket == NULL || socket->kind != &net_tcp) {
        return (int)with_errno(descriptor == NULL ? -EBADF : -EOPNOTSUPP);
    }
    uint64_t deadline_ns = timer_now_ns() + timeout_ms * NS_PER_MS;
    while (socket->state == NET_CONNECTED && timer_now_ns() < deadline_ns) {
        if (socket->pcb.tcp->unsent == NULL && socket->pcb.tcp->unacked == NULL) {
            return 0;
        }
        events_wait(deadline_ns);
    }
    return (int)with_errno(socket->state == NET_CONNECTED ? -ETIMEDOUT : -ENOTCONN);
}
