/* Uses a device for each command on its console, and answers with a line. A command is WORD NUMBER.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <lions.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static long turns;

static long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long copy_console(long bytes)
{
    for (long left = bytes; left > 0; left--) {
        putchar(getchar());
    }
    return bytes;
}

static long timed_sleep(long delay_us)
{
    long start_us = now_us();
    usleep(delay_us);
    return now_us() - start_us;
}

static long date(long unused)
{
    (void)unused;
    return time(NULL);
}

static long draw(long unused)
{
    long drawn = unused;
    return getentropy(&drawn, sizeof(drawn)) == 0 ? drawn : -errno;
}

static long unique_id(long id)
{
    for (size_t index = 0; index < 6; index++) {
        id = id << 8 | lions_unique_id()[index];
    }
    return id;
}

/* Sends back what a server of the host's sends, until it closes. */
static long echo_to_host(long port)
{
    struct sockaddr_in host = {.sin_family = AF_INET, .sin_port = htons(port)};
    inet_pton(AF_INET, "10.0.2.2", &host.sin_addr);
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    if (peer < 0 || connect(peer, (struct sockaddr *)&host, sizeof(host)) != 0) {
        return -errno;
    }
    char data[1024];
    long total = 0;
    for (ssize_t bytes; (bytes = read(peer, data, sizeof(data))) > 0;) {
        total += write(peer, data, bytes);
    }
    close(peer);
    return total;
}

static long load(long address)
{
    return *(volatile long *)address;
}

static long count_turns(long unused)
{
    (void)unused;
    return turns;
}

static const struct {
    const char *word;
    long (*run)(long number);
} commands[] = {
    {"copy ", copy_console}, {"sleep ", timed_sleep}, {"date ", date},         {"draw ", draw},
    {"echo ", echo_to_host}, {"load ", load},         {"turns ", count_turns}, {"id ", unique_id},
};

int main(void)
{
    puts("ready");
    for (char line[64]; fgets(line, sizeof(line), stdin) != NULL; turns++) {
        for (size_t index = 0; index < sizeof(commands) / sizeof(commands[0]); index++) {
            size_t length = strlen(commands[index].word);
            if (strncmp(line, commands[index].word, length) == 0) {
                printf("%ld\n", commands[index].run(strtol(line + length, NULL, 0)));
            }
        }
    }
    return 0;
}
