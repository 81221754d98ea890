/* Preloaded into QEMU, under either kernel, for two things that it has no option for. */
#include <linux/can.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * QEMU's forwarded ports listen with a backlog of 1, so of connections made together, as a browser
 * makes them, most would stall for a second or more.
 */
int listen(int socket, int backlog)
{
    (void)backlog;
    return (int)syscall(SYS_listen, socket, SOMAXCONN);
}

/*
 * CAN frames leave QEMU only through SocketCAN, which needs root to set up and which many kernels
 * lack. The rest of this file lets the interface "fd:N" stand for a socket that QEMU has inherited.
 */
#define INHERITED "fd:"
#define INHERITED_INDEX (-1)

static int undecided = -1; /* a CAN socket whose interface has not been named yet */

int socket(int domain, int type, int protocol)
{
    if (domain == AF_CAN) {
        return undecided = (int)syscall(SYS_socket, AF_UNIX, SOCK_DGRAM, 0);
    }
    return (int)syscall(SYS_socket, domain, type, protocol);
}

static int decide(int file, const char *name)
{
    undecided = -1;
    int chosen = strncmp(name, INHERITED, strlen(INHERITED)) == 0
                     ? (int)strtol(name + strlen(INHERITED), NULL, 10)
                     : (int)syscall(SYS_socket, AF_CAN, SOCK_RAW, CAN_RAW);
    return chosen < 0 || dup2(chosen, file) < 0 ? -1 : close(chosen);
}

int ioctl(int file, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    struct ifreq *interface = va_arg(rest, struct ifreq *);
    va_end(rest);
    if (request == SIOCGIFINDEX && file == undecided && decide(file, interface->ifr_name) < 0) {
        return -1;
    }
    if ((request == SIOCGIFINDEX || request == SIOCGIFMTU) &&
        strncmp(interface->ifr_name, INHERITED, strlen(INHERITED)) == 0) {
        interface->ifr_ifindex = request == SIOCGIFINDEX ? INHERITED_INDEX : (int)CAN_MTU;
        return 0;
    }
    return (int)syscall(SYS_ioctl, file, request, interface);
}

int bind(int socket, const struct sockaddr *address, socklen_t bytes)
{
    if (address->sa_family == AF_CAN &&
        ((const struct sockaddr_can *)address)->can_ifindex == INHERITED_INDEX) {
        return 0;
    }
    return (int)syscall(SYS_bind, socket, address, bytes);
}
