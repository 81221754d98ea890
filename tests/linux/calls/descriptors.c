/* The table of descriptors, and what its entries share. */
#include "calls.h"

#include <sys/resource.h>

#define CLOSE_ON_EXEC_INSTEAD 4 /* CLOSE_RANGE_CLOEXEC, which musl does not name */

static void lowest_number(void)
{
    SHOW(open("/dev/null", O_RDONLY));
    SHOW(dup(3));
    SHOW(socket(AF_INET, SOCK_STREAM, 0));
    SHOW(close(4));
    ends_t ends = new_pipe(0);
    SHOW(ends.reader);
    SHOW(ends.writer);
    int input = SHOW(dup(0));
    SHOW(close(0));
    SHOW(open("/dev/zero", O_RDONLY));
    SHOW_READ(read(0, data, 2));
    SHOW(dup2(input, 0));
    SHOW(fcntl(3, F_DUPFD, 50));
    SHOW(fcntl(3, F_DUPFD, 50));
    SHOW(fcntl(3, F_DUPFD, 0));
    SHOW(fcntl(3, F_DUPFD, -1));
    SHOW(fcntl(3, F_DUPFD, INT_MAX));
}

static void copies(void)
{
    int file = file_with("copied", "0123456789");
    SHOW(dup2(file, file));
    SHOW(dup3(file, file, 0));
    SHOW(syscall(SYS_dup3, file, 20, O_APPEND)); /* musl would drop the flag. */
    SHOW(dup2(file, -1));
    SHOW(dup2(file, INT_MAX));
    SHOW(dup2(CLOSED, CLOSED));
    SHOW(dup2(CLOSED, file));
    SHOW(dup2(file, 20));
    SHOW_READ(read(file, data, 2));
    SHOW_READ(read(20, data, 2));
    int apart = NEED(open("copied", O_RDONLY));
    SHOW_READ(read(apart, data, 2));
    SHOW(lseek(20, 7, SEEK_SET));
    SHOW(close(20));
    SHOW_READ(read(file, data, 9));

    ends_t ends = new_pipe(0);
    SHOW(dup2(file, ends.writer));
    SHOW_READ(read(ends.reader, data, 1));

    int output = NEED(dup(1));
    NEED(dup2(file, 1));
    puts("led away");
    NEED(dup2(output, 1));
    SHOW_READ(contents("copied"));
}

static void close_on_exec(void)
{
    int file = NEED(open("/dev/null", O_RDONLY | O_CLOEXEC));
    SHOW(fcntl(file, F_GETFD));
    SHOW(fcntl(file, F_GETFL) & O_CLOEXEC);
    SHOW(fcntl(dup(file), F_GETFD));
    SHOW(fcntl(dup2(file, file), F_GETFD));
    SHOW(fcntl(dup3(file, 20, O_CLOEXEC), F_GETFD));
    SHOW(fcntl(dup2(file, 20), F_GETFD));
    SHOW(fcntl(fcntl(20, F_DUPFD_CLOEXEC, 0), F_GETFD));
    SHOW(fcntl(file, F_SETFD, 0));
    SHOW(fcntl(file, F_GETFD));
    SHOW(ioctl(file, FIOCLEX));
    SHOW(fcntl(file, F_GETFD));
    SHOW(ioctl(file, FIONCLEX));
    SHOW(fcntl(file, F_GETFD));
    SHOW(fcntl(new_pipe(O_CLOEXEC).writer, F_GETFD));
    SHOW(fcntl(new_pair(SOCK_STREAM | SOCK_CLOEXEC).writer, F_GETFD));
    SHOW(fcntl(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), F_GETFD));
}

static void status_flags(void)
{
    int file = file_with("flagged", "abc");
    int copy = NEED(dup(file));
    SHOW(flags_of(file));
    SHOW(fcntl(file, F_GETFL) & (O_CREAT | O_TRUNC));
    SHOW(fcntl(file, F_SETFL, O_RDONLY | O_APPEND | O_NONBLOCK | O_TRUNC));
    SHOW(flags_of(copy));
    SHOW(write(copy, "d", 1));
    SHOW(fcntl(copy, F_SETFL, 0));
    SHOW(lseek(file, 0, SEEK_SET));
    SHOW(write(file, "A", 1));
    SHOW(bytes_waiting(file));
    SHOW_READ(contents("flagged"));
    SHOW(fcntl(file, 9999));
    SHOW(isatty(file));
    SHOW(ioctl(file, TIOCGWINSZ, data));

    ends_t ends = new_pipe(0);
    SHOW(ioctl(ends.reader, FIONBIO, &(int){1}));
    SHOW(flags_of(ends.reader));
    SHOW(flags_of(ends.writer));
    SHOW(read(ends.reader, data, 1));
    SHOW(ioctl(ends.reader, FIONBIO, &(int){0}));
    SHOW(flags_of(ends.reader));
}

static void ranges(void)
{
    for (int file = 10; file < 15; file++) {
        NEED(dup2(1, file));
    }
    SHOW(syscall(SYS_close_range, 11, 12, 0));
    SHOW(syscall(SYS_close_range, 13, 13, CLOSE_ON_EXEC_INSTEAD));
    SHOW(syscall(SYS_close_range, 14, 13, 0));
    SHOW(syscall(SYS_close_range, 10, 14, 64));
    for (int file = 10; file < 15; file++) {
        SHOW(fcntl(file, F_GETFD));
    }
    SHOW(syscall(SYS_close_range, 3, ~0U, 0));
    SHOW(fcntl(14, F_GETFD));
}

static void not_open(void)
{
    SHOW(close(CLOSED));
    SHOW(close(-1));
    SHOW(close(INT_MAX));
    SHOW(dup(CLOSED));
    SHOW(read(CLOSED, data, 1));
    SHOW(read(-1, data, 0));
    SHOW(write(CLOSED, data, 1));
    SHOW(pread(CLOSED, data, 1, 0));
    SHOW(lseek(CLOSED, 0, SEEK_SET));
    SHOW(size_of(CLOSED));
    SHOW(fsync(CLOSED));
    SHOW(ftruncate(CLOSED, 0));
    SHOW(fchdir(CLOSED));
    SHOW(flags_of(CLOSED));
    SHOW(bytes_waiting(CLOSED));
    SHOW(listen(CLOSED, 1));
}

static void running_out(void)
{
    struct rlimit before;
    NEED(getrlimit(RLIMIT_NOFILE, &before));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, before.rlim_max}));
    while (SHOW(dup(1)) >= 0 && fcntl(8, F_GETFD) < 0) {
    }
    SHOW(open("unmade", O_WRONLY | O_CREAT, 0666));
    SHOW(access("unmade", F_OK));
    SHOW(socket(AF_INET, SOCK_STREAM, 0));
    SHOW(dup2(1, 8));
    SHOW(fcntl(1, F_DUPFD, 8));
    SHOW(close(5));
    SHOW(pipe((int[2]){0}));
    SHOW(fcntl(1, F_DUPFD, 6));
    SHOW(dup(1));
    SHOW(setrlimit(RLIMIT_NOFILE, &before));
}

void descriptors(void)
{
    RUN(lowest_number);
    RUN(copies);
    RUN(close_on_exec);
    RUN(status_flags);
    RUN(ranges);
    RUN(not_open);
    RUN(running_out);
}
