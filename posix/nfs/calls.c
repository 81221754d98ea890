#include "posix/nfs/calls.h"

#include <stdlib.h>

#include "lib/timer.h"
#include "posix/sockets/socket.h"
#include "runtime/clock.h"
#include "runtime/fs/worker.h"
#include "runtime/net/resolver.h"
#include "runtime/random.h"

int nfs_errno;

system_call_t __lions_call_socket;

static long or_errno(long result)
{
    nfs_errno = result < 0 ? (int)-result : nfs_errno;
    return MAX(result, -1);
}

long nfs_call(system_call_t *call, const long *words)
{
    return or_errno(call(words));
}

int nfs_socket(int family, int type, int protocol)
{
    long number = __lions_call_socket((const long[]){family, type | SOCK_NONBLOCK, protocol});
    return (int)or_errno(number < 0 ? number : descriptor_hide((int)number));
}

int nfs_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                    struct addrinfo **result)
{
    (void)service;
    (void)hints;
    uint32_t ticket = 0;
    net_address_t address = {0};
    int status;
    while ((status = net_resolve(host, &ticket, &address.ip)) == NET_LOOKUP_PENDING &&
           !worker_job()->cancelled) {
        worker_pause(TIME_NEVER);
    }
    socklen_t room = sizeof(struct sockaddr_storage);
    struct addrinfo *found = status == 0 ? calloc(1, sizeof(*found) + room) : NULL;
    if (found == NULL) {
        return EAI_FAIL;
    }
    *found = (struct addrinfo){.ai_family = AF_INET, .ai_addrlen = room, (void *)(found + 1)};
    *result = found;
    return address_write(&(socket_t){.family = AF_INET}, &address, found->ai_addr,
                         &found->ai_addrlen);
}

time_t nfs_time(void)
{
    return (time_t)(clock_time_ns() / NS_PER_S);
}

int nfs_getpid(void)
{
    return (int)(random_u32() >> 1);
}
