/* Sends back whatever comes to port 7, by UDP or TCP. The same file compiles for Linux. */
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define PORT 7
#define CLIENTS_MAX 200
#define TURN_MAX 64 /* datagrams, before the connections have a turn */

enum {
    DATAGRAMS,
    LISTENER,
    FIRST_CLIENT,
};

typedef struct {
    size_t start, end; /* of what is yet to be sent back */
    char data[16384];
} backlog_t;

static struct pollfd entries[FIRST_CLIENT + CLIENTS_MAX];
static backlog_t *backlogs[FIRST_CLIENT + CLIENTS_MAX];
static nfds_t count = FIRST_CLIENT;

static int open_port(int type)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    int port = socket(AF_INET, type | SOCK_NONBLOCK, 0);
    if (port < 0 || bind(port, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        (type == SOCK_STREAM && listen(port, SOMAXCONN) != 0)) {
        perror("cannot open the port");
        exit(1);
    }
    return port;
}

static void echo_datagrams(int port)
{
    static char data[65536];
    for (int left = TURN_MAX; left > 0; left--) {
        struct sockaddr_in peer;
        socklen_t peer_bytes = sizeof(peer);
        ssize_t bytes =
            recvfrom(port, data, sizeof(data), 0, (struct sockaddr *)&peer, &peer_bytes);
        if (bytes < 0) {
            return;
        }
        /* With no room it is dropped, as UDP allows. */
        sendto(port, data, bytes, 0, (struct sockaddr *)&peer, peer_bytes);
    }
}

static void add_client(int listener)
{
    int client = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    if (client < 0) {
        return;
    }
    if ((backlogs[count] = malloc(sizeof(backlog_t))) == NULL) {
        close(client);
        return;
    }
    backlogs[count]->start = backlogs[count]->end = 0;
    entries[count++] = (struct pollfd){.fd = client, .events = POLLIN};
}

/* Returns 0 once the connection has ended. It reads only when it has sent all that it read. */
static int echo_stream(struct pollfd *entry, backlog_t *backlog)
{
    if (backlog->start == backlog->end) {
        ssize_t received = recv(entry->fd, backlog->data, sizeof(backlog->data), 0);
        if (received <= 0) {
            return received < 0 && errno == EAGAIN;
        }
        backlog->start = 0;
        backlog->end = received;
    }
    ssize_t sent = send(entry->fd, backlog->data + backlog->start, backlog->end - backlog->start,
                        MSG_NOSIGNAL);
    backlog->start += sent > 0 ? sent : 0;
    entry->events = backlog->start == backlog->end ? POLLIN : POLLOUT;
    return sent >= 0 || errno == EAGAIN;
}

int main(void)
{
    entries[DATAGRAMS] = (struct pollfd){.fd = open_port(SOCK_DGRAM), .events = POLLIN};
    entries[LISTENER] = (struct pollfd){.fd = open_port(SOCK_STREAM)};
    printf("echoing on port %d\n", PORT);
    for (;;) {
        entries[LISTENER].events = count < FIRST_CLIENT + CLIENTS_MAX ? POLLIN : 0;
        poll(entries, count, -1);
        if (entries[DATAGRAMS].revents != 0) {
            echo_datagrams(entries[DATAGRAMS].fd);
        }
        for (nfds_t index = count - 1; index >= FIRST_CLIENT; index--) {
            if (entries[index].revents != 0 && !echo_stream(&entries[index], backlogs[index])) {
                close(entries[index].fd);
                free(backlogs[index]);
                entries[index] = entries[--count];
                backlogs[index] = backlogs[count];
            }
        }
        if (entries[LISTENER].revents != 0) {
            add_client(entries[LISTENER].fd);
        }
    }
}
