/* Start-up. Each argument is one grant: its kind, then up to four numbers in hexadecimal. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "hosted/runtime/launcher_link.h"

grants_t grants;

void die(const char *what)
{
    err(EXIT_FAILURE, "%s", what);
}

void launcher_request(request_t request, uint64_t first, uint64_t second, uint64_t third)
{
    uint64_t words[] = {request, first, second, third};
    if (send(grants.launcher, words, sizeof(words), MSG_NOSIGNAL) != sizeof(words)) {
        _exit(EXIT_FAILURE); /* The system is being switched off. */
    }
}

static void map(int file, uint64_t address, uint64_t bytes, uint64_t offset, int protection)
{
    int flags = MAP_SHARED | MAP_FIXED_NOREPLACE;
    void *start = (void *)address;
    if (bytes == 0 || mmap(start, bytes, protection, flags, file, (off_t)offset) != start) {
        die("cannot map a memory region");
    }
}

static void take_grant(const char *kind, const uint64_t numbers[4])
{
    int file = (int)numbers[0];
    unsigned channel = numbers[1] % CHANNEL_COUNT;
    if (strcmp(kind, "map-r") == 0) {
        map(file, numbers[1], numbers[2], numbers[3], PROT_READ);
    } else if (strcmp(kind, "map-rw") == 0) {
        map(file, numbers[1], numbers[2], numbers[3], PROT_READ | PROT_WRITE);
    } else if (strcmp(kind, "close") == 0) {
        close(file);
    } else if (strcmp(kind, "signal-out") == 0) {
        grants.signal_out[channel] = file;
    } else if (strcmp(kind, "signal-in") == 0) {
        grants.signal_in[channel] = file;
    } else if (strcmp(kind, "call-out") == 0) {
        grants.call_out[channel] = file;
    } else if (strcmp(kind, "call-in") == 0) {
        grants.call_in[channel] = file;
    } else if (strcmp(kind, "timer") == 0) {
        grants.timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
        grants.timer_channel = channel;
        grants.signal_in[channel] = grants.timer;
    } else if (strcmp(kind, "faults") == 0) {
        grants.faults = file;
    } else if (strcmp(kind, "launcher") == 0) {
        grants.launcher = file;
        grants.reset_time_ns = numbers[1];
    } else {
        errx(EXIT_FAILURE, "unknown grant: %s", kind);
    }
}

void take_grants(int count, char **arguments)
{
    for (int index = 1; index < count; index++) {
        char *rest = arguments[index];
        const char *kind = strsep(&rest, ",");
        uint64_t numbers[4] = {0};
        for (unsigned place = 0; place < 4 && rest != NULL; place++) {
            numbers[place] = strtoull(strsep(&rest, ","), NULL, 16);
        }
        take_grant(kind, numbers);
    }
}
