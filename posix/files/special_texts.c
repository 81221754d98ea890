/* The files of /etc and /proc that C libraries and servers read. */
#include "posix/files/special.h"

#include <stdio.h>

#include "lwip/dns.h"

#include "posix/clocks.h"
#include "posix/pages.h"
#include "posix/threads.h"
#include "runtime/app.h"
#include "runtime/identity.h"
#include "runtime/net/address_text.h"
#include "runtime/net/socket.h"

#define WRITE(...) snprintf(text, SPECIAL_TEXT_BYTES_MAX, __VA_ARGS__)
#define ID TEXT_OF(POSIX_ID)
#define KIB 1024

static void write_hostname(char *text)
{
    WRITE("%s\n", identity_get()->hostname);
}

static void write_hosts(char *text)
{
    WRITE("127.0.0.1 localhost\n::1 localhost\n127.0.0.1 %s\n", identity_get()->hostname);
}

static void write_name_server(char *text)
{
    char address[NET_IP_TEXT_BYTES];
    net_format_ip(net_destination(dns_getserver(0)), address);
    WRITE("nameserver %s\n", address);
}

static void write_memory(char *text)
{
    size_t free_kib = pages_free_bytes() / KIB;
    WRITE("MemTotal: %zu kB\nMemFree: %zu kB\nMemAvailable: %zu kB\nBuffers: 0 kB\nCached: 0 kB\n"
          "SwapTotal: 0 kB\nSwapFree: 0 kB\n",
          app_config->heap.bytes / KIB, free_kib, free_kib);
}

static void write_uptime(char *text)
{
    uint64_t ticks = timer_now_ns() / NS_PER_TICK;
    WRITE("%lu.%02lu 0.00\n", ticks / 100, ticks % 100);
}

/* As far as the field with the resident pages. */
static void write_process(char *text)
{
    size_t used_bytes = app_config->heap.bytes - pages_free_bytes();
    WRITE(ID " (%s) R 1 " ID " " ID " 0 -1 0 0 0 0 0 %lu 0 0 0 20 0 1 0 0 %zu %zu 0\n",
          thread_running->name, threads_busy_ns() / NS_PER_TICK, used_bytes,
          used_bytes / PAGE_BYTES);
}

/* glibc learns from this where the first thread's stack is. */
static void write_maps(char *text)
{
    const region_t *stack = &app_config->stack;
    const region_t *heap = &app_config->heap;
    WRITE("%lx-%lx rw-p 00000000 00:00 0 [stack]\n%lx-%lx rw-p 00000000 00:00 0 [heap]\n",
          (uintptr_t)stack->start, (uintptr_t)stack->start + stack->bytes, (uintptr_t)heap->start,
          (uintptr_t)heap->start + heap->bytes);
}

const special_text_t special_texts[] = {
    {"/etc/group", .fixed_text = "root:x:0:\napp:x:" ID ":\nnogroup:x:65534:\n"},
    {"/etc/hostname", .write = write_hostname},
    {"/etc/hosts", .write = write_hosts},
    {"/etc/nsswitch.conf", .fixed_text = "passwd: files\ngroup: files\nhosts: files dns\n"},
    {"/etc/passwd", .fixed_text = "root:x:0:0::/:/bin/false\n"
                                  "app:x:" ID ":" ID "::/home/app:/bin/false\n"
                                  "nobody:x:65534:65534::/:/bin/false\n"},
    {"/etc/resolv.conf", .write = write_name_server},
    {"/proc/cpuinfo", .fixed_text = "processor\t: 0\n\n"},
    {"/proc/meminfo", .write = write_memory},
    {"/proc/self/maps", .write = write_maps},
    {"/proc/self/stat", .write = write_process},
    {"/proc/uptime", .write = write_uptime},
    {0},
};
