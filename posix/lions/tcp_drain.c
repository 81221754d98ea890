/* Waits until ioctl(SIOCOUTQ) would give 0, for a protocol that acknowledges nothing itself. */
#include "posix/sockets/socket.h"

#include "lwip/tcp.h"

#include "posix/lions/results.h"
#include "posix/threads.h"

int lions_tcp_drain(int number, uint32_t timeout_ms)
{
    HELD file_t *file = descriptor_hold(number);
    net_socket_t *net = socket_check(file) == 0 ? ((socket_t *)file)->net : NULL;
    if (net == NULL || net->kind != &net_tcp) {
        return with_errno(file == NULL ? -EBADF : -EOPNOTSUPP);
    }
    uint64_t deadline_ns = timer_now_ns() + timeout_ms * NS_PER_MS;
    while (net->state == NET_CONNECTED && timer_now_ns() < deadline_ns) {
        if (net->pcb.tcp->unsent == NULL && net->pcb.tcp->unacked == NULL) {
            return 0;
        }
        thread_await_event_firmly(deadline_ns);
    }
    return with_errno(net->state == NET_CONNECTED ? -ETIMEDOUT : -ENOTCONN);
}
