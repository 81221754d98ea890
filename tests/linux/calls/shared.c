/* The steps that many subjects take. */
#include "calls.h"

char data[200000];
unsigned long long random_state;

static pthread_t other;

void close_all(void)
{
    for (int file = 3; file < CLOSED; file++) {
        close(file);
    }
}

unsigned random_below(unsigned limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(random_state >> 33) % limit;
}

char *random_data(size_t bytes)
{
    for (size_t index = 0; index < bytes; index++) {
        data[index] = (char)random_below(256);
    }
    return data;
}

int file_with(const char *path, const char *text)
{
    int file = NEED(open(path, O_RDWR | O_CREAT | O_TRUNC, 0666));
    NEED(pwrite(file, text, strlen(text), 0));
    return file;
}

long contents(const char *path)
{
    int file = open(path, O_RDONLY);
    if (file < 0) {
        return -1;
    }
    long bytes = read(file, data, sizeof(data));
    NEED(close(file));
    return bytes;
}

long size_of(int file)
{
    struct stat status;
    return fstat(file, &status) < 0 ? -1 : status.st_size;
}

/* The other flags have values that depend on the processor. */
int flags_of(int file)
{
    int flags = fcntl(file, F_GETFL);
    return flags < 0 ? -1 : flags & (O_WRONLY | O_RDWR | O_APPEND | O_NONBLOCK);
}

int bytes_waiting(int file)
{
    int bytes = -2;
    return ioctl(file, FIONREAD, &bytes) < 0 ? -1 : bytes;
}

ends_t new_pipe(int flags)
{
    int ends[2] = {-1, -1};
    NEED(pipe2(ends, flags));
    return (ends_t){ends[0], ends[1]};
}

ends_t new_pair(int type)
{
    int ends[2] = {-1, -1};
    NEED(socketpair(AF_UNIX, type, 0, ends));
    return (ends_t){ends[0], ends[1]};
}

long fill(int file)
{
    long result;
    while ((result = write(file, data, 4096)) > 0) {
    }
    return result;
}

long drain(int file)
{
    static char sink[8192];
    long total = 0;
    for (long bytes = 1; bytes > 0 && bytes_waiting(file) > 0; total += bytes) {
        bytes = NEED(read(file, sink, sizeof(sink)));
    }
    return total;
}

const char *events_now(int file)
{
    struct pollfd polled = {file, POLLIN | POLLPRI | POLLOUT | POLLRDHUP, 0};
    return poll(&polled, 1, 0) < 0 ? NULL : event_names(polled.revents);
}

const char *events_after(int file, short awaited)
{
    NEED(poll(&(struct pollfd){file, awaited, 0}, 1, PATIENCE_MS) - 1);
    return events_now(file);
}

int64_t now_ns(clockid_t clock)
{
    struct timespec now = {0};
    NEED(clock_gettime(clock, &now));
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

struct timespec in_ms(clockid_t clock, int ms)
{
    int64_t then_ns = now_ns(clock) + ms * 1000000L;
    return (struct timespec){then_ns / 1000000000, then_ns % 1000000000};
}

void handle(int number, void (*handler)(int), int flags)
{
    NEED(sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL));
}

void mask(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    NEED(sigprocmask(how, &set, NULL));
}

static void *write_later(void *file)
{
    nanosleep(MOMENT, NULL);
    NEED(write((int)(intptr_t)file, "wake up!", 8)); /* An eventfd takes eight bytes. */
    return NULL;
}

static void *drain_later(void *file)
{
    nanosleep(MOMENT, NULL);
    drain((int)(intptr_t)file);
    return NULL;
}

static void *close_later(void *file)
{
    nanosleep(MOMENT, NULL);
    NEED(close((int)(intptr_t)file));
    return NULL;
}

static void start_other(void *(*act)(void *), intptr_t file)
{
    NEED((errno = pthread_create(&other, NULL, act, (void *)file)) == 0 ? 0 : -1);
}

void write_soon(int file)
{
    start_other(write_later, file);
}

void drain_soon(int file)
{
    start_other(drain_later, file);
}

void close_soon(int file)
{
    start_other(close_later, file);
}

void join_other(void)
{
    NEED((errno = pthread_join(other, NULL)) == 0 ? 0 : -1);
}
