/* Reads lines of `ACTION PORT NAME`, connects to that port of the host, and prints what happened.
 */
#include <errno.h>
#include <fcntl.h>
#include <lions.h>
#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONG_BYTES 1000000
#define CHECK(truth) ((truth) ? (void)0 : (void)printf("line %d: errno %d; ", __LINE__, errno))

static const char *error_name(void)
{
    return errno == EPROTO       ? "EPROTO"
           : errno == ECONNRESET ? "ECONNRESET"
           : errno == ETIMEDOUT  ? "ETIMEDOUT"
           : errno == ENODEV     ? "ENODEV"
           : errno == EINVAL     ? "EINVAL"
           : errno == ENOMEM     ? "ENOMEM"
                                 : strerror(errno);
}

/* Once it has failed, nothing passes, in the clear or otherwise. */
static void report_failure(int server)
{
    int first = errno;
    printf("%s: %s", error_name(), lions_tls_error(server));
    struct pollfd entry = {server, POLLIN, 0};
    CHECK(poll(&entry, 1, 0) == 1 && (entry.revents & POLLERR));
    CHECK(send(server, "secret", 6, 0) < 0 && errno == first);
}

static void print_to_end(int server)
{
    char text[64];
    ssize_t count;
    while ((count = recv(server, text, sizeof(text), 0)) > 0) {
        printf("%.*s ", (int)count, text);
    }
    if (count < 0) {
        report_failure(server);
    } else {
        CHECK(read(server, text, 1) == 0 && lions_tls_error(server) == NULL);
        printf("end");
    }
}

static void greet(int server, const char *name)
{
    if (lions_tls_connect(server, name) < 0) {
        report_failure(server);
        return;
    }
    char byte;
    CHECK(lions_tls_connect(server, name) < 0 && errno == EISCONN);
    CHECK(recv(server, &byte, 1, MSG_PEEK) < 0 && errno == EOPNOTSUPP);
    CHECK(send(server, "hello", 5, 0) == 5 && shutdown(server, SHUT_WR) == 0);
    CHECK(write(server, "more", 4) < 0 && errno == EPIPE);
    print_to_end(server);
}

static short await(int server, int events)
{
    struct pollfd entry = {server, (short)events, 0};
    CHECK(poll(&entry, 1, -1) == 1);
    return entry.revents;
}

/* Writes until it is refused, says so, and then sends the rest while it reads the echo. */
static void exchange_without_blocking(int server, const char *name)
{
    static unsigned char sent[LONG_BYTES], echoed[LONG_BYTES];
    for (size_t index = 0; index < LONG_BYTES; index++) {
        sent[index] = (unsigned char)(index % 251);
    }
    CHECK(fcntl(server, F_SETFL, O_NONBLOCK) == 0);
    CHECK(lions_tls_connect(server, name) < 0 && errno == EINPROGRESS);
    if (await(server, POLLOUT) & POLLERR) {
        CHECK(read(server, echoed, 1) < 0);
        report_failure(server);
        return;
    }
    CHECK(read(server, echoed, 1) < 0 && errno == EAGAIN);
    ssize_t out = write(server, sent, LONG_BYTES), in = 0;
    CHECK(out > 0 && out < LONG_BYTES);
    CHECK(write(server, sent + out, 1) < 0 && errno == EINVAL);
    while (in < LONG_BYTES) {
        short ready = await(server, POLLIN | (out < LONG_BYTES ? POLLOUT : 0));
        bool writing = ready & POLLOUT;
        /* Short reads leave the rest of a record inside TLS, where poll must still see it. */
        ssize_t count = writing ? write(server, sent + out, LONG_BYTES - out)
                                : read(server, echoed + in, 1000 - in % 1000);
        if (count <= 0 && errno != EAGAIN) {
            report_failure(server);
            return;
        }
        *(writing ? &out : &in) += count > 0 ? count : 0;
    }
    printf(memcmp(sent, echoed, LONG_BYTES) == 0 ? "echoed" : "corrupt");
}

static void greet_on_a_full_heap(int server, const char *name)
{
    void *room = malloc(8000), **blocks = NULL;
    for (void **block; (block = malloc(4096)) != NULL; blocks = block) {
        *block = blocks;
    }
    free(room);
    greet(server, name);
    for (void **next; blocks != NULL; blocks = next) {
        next = *blocks;
        free(blocks);
    }
}

static void misuse(const char *name)
{
    int stream = socket(AF_INET, SOCK_STREAM, 0), datagrams = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(lions_tls_connect(stream, name) < 0 && errno == ENOTCONN);
    CHECK(lions_tls_connect(datagrams, name) < 0 && errno == EOPNOTSUPP);
    CHECK(lions_tls_error(stream) == NULL && close(stream) == 0 && close(datagrams) == 0);
    CHECK(lions_tls_connect(stream, name) < 0 && errno == EBADF && lions_tls_error(-1) == NULL);
}

int main(void)
{
    char line[128], action[16], port[8], name[64];
    while (fgets(line, sizeof(line), stdin) != NULL) {
        name[0] = '\0';
        sscanf(line, "%15s %7s %63s", action, port, name);
        printf("<");
        misuse(name);
        struct addrinfo *found;
        CHECK(getaddrinfo("10.0.2.2", port, NULL, &found) == 0);
        int server = socket(AF_INET, SOCK_STREAM, 0);
        CHECK(connect(server, found->ai_addr, found->ai_addrlen) == 0);
        freeaddrinfo(found);
        if (strcmp(action, "poll") == 0) {
            exchange_without_blocking(server, name);
        } else if (strcmp(action, "starve") == 0) {
            greet_on_a_full_heap(server, name);
        } else {
            greet(server, name);
        }
        CHECK(close(server) == 0);
        puts(">");
    }
}
