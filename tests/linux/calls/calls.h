/*
 * An ordinary program, which prints what Linux's calls return. It prints only what is the same on
 * every Linux, with glibc or musl, as root or not, and however busy the machine is.
 */
#pragma once

#define _GNU_SOURCE 1

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* No call is then optimised away, and the program compiles in half the time. */
#pragma clang optimize off

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define CLOSED 99         /* a descriptor that is never open */
#define PATIENCE_MS 30000 /* for what must happen */
#define MOMENT_MS 10      /* for what must not */
#define MOMENT_NS (MOMENT_MS * 1000000L)
#define MOMENT (&(struct timespec){.tv_nsec = MOMENT_NS})

/* Each prints its line, the call and the result. NEED prints only a failure. */
#define SHOW(call) show(__LINE__, #call, (errno = 0, (long)(call)))
#define NEED(call) need(__LINE__, #call, (errno = 0, (long)(call)))
#define SHOW_ERROR(call) show_text(__LINE__, #call, error_name(call)) /* It returns an errno. */
#define SHOW_POINTER(call) show_pointer(__LINE__, #call, (errno = 0, (call)))
#define SHOW_TEXT(call) show_text(__LINE__, #call, (errno = 0, (call)))
#define SHOW_READ(call) show_read(__LINE__, #call, (errno = 0, (call))) /* It fills `data`. */

/* Runs a case, and closes what it left open. */
#define RUN(test) (puts("-- " #test), test(), close_all())

extern char data[200000];
extern unsigned long long random_state;

int show(int line, const char *call, long result);
int need(int line, const char *call, long result);
void show_pointer(int line, const char *call, const void *result);
void show_text(int line, const char *call, const char *result);
void show_read(int line, const char *call, long result);
const char *error_name(int error);
const char *event_names(unsigned events);
unsigned digest(const void *start, size_t bytes);

typedef struct {
    int reader, writer;
} ends_t;

void close_all(void);
unsigned random_below(unsigned limit);
char *random_data(size_t bytes);
int file_with(const char *path, const char *text); /* open to read and write, at its start */
long contents(const char *path);                   /* into `data` */
long size_of(int file);
int flags_of(int file);
int bytes_waiting(int file);
ends_t new_pipe(int flags);
ends_t new_pair(int type);
long fill(int file); /* until a write fails, whose result it returns */
long drain(int file);
const char *events_now(int file);
const char *events_after(int file, short awaited);
int64_t now_ns(clockid_t clock);
struct timespec in_ms(clockid_t clock, int ms);
void handle(int number, void (*handler)(int), int flags);
void mask(int how, int number);

/* Another thread acts after a moment, by when the caller has most likely begun to wait. */
void write_soon(int file);
void drain_soon(int file);
void close_soon(int file);
void join_other(void);

void clocks(void);
void descriptors(void);
void devices(void);
void ending(void);
void epoll(void);
void event_files(void);
void file_maps(void);
void files(void);
void folders(void);
void ipv4(void);
void ipv6(void);
void memory(void);
void paths(void);
void pipes(void);
void polling(void);
void process(void);
void random_calls(void);
void signals(void);
void streams(void);
void threads(void);
