/* Linux's echo server on port 7. A burst of datagrams takes it two system calls. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#define PORT 7
#define BURST_MAX 64
#define DATAGRAM_BYTES_MAX 2048

static int bound_socket(int type)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    int file = socket(AF_INET, type, 0);
    if (file < 0 || bind(file, (struct sockaddr *)&address, sizeof(address)) != 0) {
        _exit(1);
    }
    return file;
}

static void echo_datagrams(int file)
{
    static char buffers[BURST_MAX][DATAGRAM_BYTES_MAX];
    static struct sockaddr_in senders[BURST_MAX];
    static struct iovec vectors[BURST_MAX];
    static struct mmsghdr messages[BURST_MAX];
    for (int index = 0; index < BURST_MAX; index++) {
        vectors[index] = (struct iovec){buffers[index], DATAGRAM_BYTES_MAX};
        messages[index].msg_hdr = (struct msghdr){.msg_name = &senders[index],
                                                  .msg_namelen = sizeof(senders[index]),
                                                  .msg_iov = &vectors[index],
                                                  .msg_iovlen = 1};
    }
    int count;
    while ((count = recvmmsg(file, messages, BURST_MAX, MSG_WAITFORONE, NULL)) > 0) {
        for (int index = 0; index < count; index++) {
            vectors[index].iov_len = messages[index].msg_len;
        }
        sendmmsg(file, messages, count, 0);
        for (int index = 0; index < count; index++) {
            vectors[index].iov_len = DATAGRAM_BYTES_MAX;
        }
    }
}

static void echo_streams(int listener)
{
    static char buffer[65536];
    int on = 1;
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    listen(listener, SOMAXCONN);
    int client;
    while ((client = accept(listener, NULL, NULL)) >= 0) {
        ssize_t bytes;
        do {
            bytes = recv(client, buffer, sizeof(buffer), 0);
        } while (bytes > 0 && send(client, buffer, bytes, MSG_NOSIGNAL) == bytes);
        close(client);
    }
}

int main(void)
{
    if (fork() == 0) {
        echo_datagrams(bound_socket(SOCK_DGRAM));
    } else {
        echo_streams(bound_socket(SOCK_STREAM));
    }
    return 1;
}
