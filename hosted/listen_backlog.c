/*
 * Preloaded into QEMU, under either kernel. QEMU's forwarded ports listen with a backlog of 1, so
 * of connections made together, as a browser makes them, most would stall for a second or more.
 */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int listen(int socket, int backlog)
{
    (void)backlog;
    return (int)syscall(SYS_listen, socket, SOMAXCONN);
}
