/* Pipes, and pairs of local sockets. */
#include "calls.h"

static void a_pipe(void)
{
    ends_t ends = new_pipe(O_NONBLOCK);
    struct stat status;
    SHOW(fstat(ends.reader, &status) == 0 && S_ISFIFO(status.st_mode));
    SHOW(pipe2((int[2]){0}, O_APPEND));
    SHOW(flags_of(ends.reader));
    SHOW(flags_of(ends.writer));
    SHOW_TEXT(events_now(ends.reader));
    SHOW_TEXT(events_now(ends.writer));
    SHOW(read(ends.reader, data, 1));
    SHOW(read(ends.reader, data, 0));
    SHOW(write(ends.writer, data, 0));
    SHOW(write(ends.writer, "one ", 4));
    SHOW(writev(ends.writer, (struct iovec[]){{"two ", 4}, {"three", 5}}, 2));
    SHOW(bytes_waiting(ends.reader));
    SHOW_TEXT(events_now(ends.reader));
    SHOW_READ(readv(ends.reader, (struct iovec[]){{data, 1}, {data + 1, 5}}, 2));
    SHOW(read(ends.writer, data, 1));
    SHOW(write(ends.reader, data, 1));
    SHOW(lseek(ends.reader, 0, SEEK_CUR));
    SHOW(pread(ends.reader, data, 1, 0));
    SHOW(pwrite(ends.writer, data, 1, 0));
    SHOW(fsync(ends.writer));
    SHOW(ftruncate(ends.writer, 0));
    SHOW(send(ends.writer, data, 1, 0));
    SHOW(fcntl(ends.writer, F_GETPIPE_SZ) >= PIPE_BUF);

    int copy = NEED(dup(ends.writer));
    SHOW(close(ends.writer));
    SHOW_TEXT(events_now(ends.reader));
    SHOW(close(copy));
    SHOW_TEXT(events_now(ends.reader));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW_TEXT(events_now(ends.reader));
    SHOW_READ(read(ends.reader, data, 99));

    ends = new_pipe(0);
    SHOW(close(ends.reader));
    SHOW_TEXT(events_now(ends.writer));
    SHOW(write(ends.writer, "x", 1));
}

static void a_full_pipe(void)
{
    ends_t ends = new_pipe(O_NONBLOCK);
    SHOW(fill(ends.writer));
    SHOW(bytes_waiting(ends.reader) == fcntl(ends.reader, F_GETPIPE_SZ));
    SHOW_TEXT(events_now(ends.writer));
    SHOW(read(ends.reader, data, 10));
    SHOW(write(ends.writer, data, 11)); /* A small write is all or nothing. */
    SHOW(writev(ends.writer, (struct iovec[]){{data, 6}, {data, 6}}, 2));
    SHOW_TEXT(events_now(ends.writer));
    drain(ends.reader);
    SHOW_TEXT(events_now(ends.writer));
    long taken = write(ends.writer, data, sizeof(data));
    SHOW(taken > 0 && taken == bytes_waiting(ends.reader));
}

static void *write_much(void *file)
{
    return (void *)(intptr_t)write(*(int *)file, data, sizeof(data));
}

static void wait_on(ends_t ends)
{
    write_soon(ends.writer);
    SHOW_READ(read(ends.reader, data, 99));
    join_other();

    static char received[sizeof(data)];
    pthread_t writer;
    void *written = NULL;
    random_data(sizeof(data));
    SHOW_ERROR(pthread_create(&writer, NULL, write_much, &ends.writer));
    for (long done = 0, bytes = 1; done < (long)sizeof(data) && bytes > 0; done += bytes) {
        bytes = NEED(read(ends.reader, received + done, sizeof(data) - done));
    }
    SHOW_ERROR(pthread_join(writer, &written));
    SHOW((intptr_t)written);
    SHOW(memcmp(received, data, sizeof(data)) == 0);

    close_soon(ends.writer);
    SHOW_READ(read(ends.reader, data, 99));
    join_other();
}

static void waiting(void)
{
    wait_on(new_pipe(0));
    wait_on(new_pair(SOCK_STREAM));

    ends_t ends = new_pipe(O_NONBLOCK);
    fill(ends.writer);
    NEED(fcntl(ends.writer, F_SETFL, 0));
    drain_soon(ends.reader);
    SHOW(write(ends.writer, "x", 1));
    join_other();

    ends = new_pipe(O_NONBLOCK);
    fill(ends.writer);
    NEED(fcntl(ends.writer, F_SETFL, 0));
    close_soon(ends.reader);
    SHOW(write(ends.writer, "x", 1));
    join_other();
}

static void a_stream_pair(void)
{
    ends_t ends = new_pair(SOCK_STREAM | SOCK_NONBLOCK);
    struct stat status;
    struct sockaddr_storage name;
    socklen_t bytes = sizeof(name);
    int value = 0;
    SHOW(socketpair(AF_INET, SOCK_STREAM, 0, (int[2]){0}));
    SHOW(fstat(ends.reader, &status) == 0 && S_ISSOCK(status.st_mode));
    SHOW(getsockname(ends.reader, (struct sockaddr *)&name, &bytes));
    SHOW(name.ss_family == AF_UNIX && bytes == sizeof(name.ss_family));
    SHOW(getpeername(ends.reader, (struct sockaddr *)&name, &bytes));
    SHOW(getsockopt(ends.reader, SOL_SOCKET, SO_TYPE, &value, &(socklen_t){sizeof(value)}));
    SHOW(value);
    SHOW(setsockopt(ends.reader, SOL_SOCKET, SO_SNDBUF, &(int){65536}, sizeof(int)));
    SHOW(flags_of(ends.reader));
    SHOW_TEXT(events_now(ends.reader));
    SHOW(recv(ends.reader, data, 1, 0));
    SHOW(send(ends.writer, "there", 5, 0));
    SHOW(write(ends.reader, "back", 4));
    SHOW(bytes_waiting(ends.reader));
    SHOW_READ(recv(ends.reader, data, 3, MSG_PEEK));
    SHOW_READ(read(ends.writer, data, 99));
    SHOW(shutdown(ends.writer, SHUT_WR));
    SHOW_TEXT(events_now(ends.reader));
    SHOW_TEXT(events_now(ends.writer));
    SHOW(send(ends.writer, "x", 1, MSG_NOSIGNAL));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW(fill(ends.reader));
    SHOW_TEXT(events_now(ends.reader));
    drain(ends.writer);
    SHOW(close(ends.writer));
    SHOW_TEXT(events_now(ends.reader));
    SHOW(write(ends.reader, "x", 1));

    ends = new_pair(SOCK_STREAM);
    SHOW(recv(ends.reader, data, 1, MSG_DONTWAIT));
    struct timeval moment = {.tv_usec = MOMENT_NS / 1000};
    SHOW(setsockopt(ends.reader, SOL_SOCKET, SO_RCVTIMEO, &moment, sizeof(moment)));
    SHOW(read(ends.reader, data, 1));
}

static void keep_messages_apart(int type)
{
    ends_t ends = new_pair(type | SOCK_NONBLOCK);
    SHOW(write(ends.writer, "first", 5));
    SHOW(send(ends.writer, "", 0, 0));
    SHOW(writev(ends.writer, (struct iovec[]){{"thi", 3}, {"rd", 2}}, 2));
    SHOW(write(ends.writer, "fourth", 6));
    SHOW_READ(recv(ends.reader, data, 99, MSG_PEEK));
    SHOW_READ(read(ends.reader, data, 3));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW_READ(read(ends.reader, data, 99));
    struct msghdr message = {.msg_iov = &(struct iovec){data, 2}, .msg_iovlen = 1};
    SHOW(recvmsg(ends.reader, &message, MSG_TRUNC));
    SHOW(message.msg_flags == MSG_TRUNC);
    SHOW_READ(read(ends.reader, data, 99));
    SHOW(close(ends.writer));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW(write(ends.reader, "x", 1));
}

static void message_pairs(void)
{
    keep_messages_apart(SOCK_DGRAM);
    keep_messages_apart(SOCK_SEQPACKET);
}

void pipes(void)
{
    RUN(a_pipe);
    RUN(a_full_pipe);
    RUN(waiting);
    RUN(a_stream_pair);
    RUN(message_pairs);
}
