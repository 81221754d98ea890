/* How a program starts and ends. The event loop is served only inside the calls that it makes. */
#include "posix/start.h"

#include <string.h>

#include "lib/bundle.h"
#include "posix/clocks.h"
#include "posix/console.h"
#include "posix/threads.h"
#include "runtime/clock.h"
#include "runtime/console.h"
#include "runtime/events.h"
#include "runtime/events_sharing.h"
#include "runtime/journal.h"
#include "runtime/net/socket.h"
#include "runtime/net/stack.h"
#include "runtime/random.h"

#define TEXTS_BYTES_MAX ((size_t)128 * 1024)

void posix_init(bool reads_lines)
{
    journal_init();
    clock_init();
    random_init();
    net_init();
    if (app_config->net.wait) {
        net_wait_for_address();
    }
    if (!bundle_open(app_config->bundle)) {
        pd_panic("its bundle of files is damaged, or of a later version");
    }
    threads_init();
    console_open_standard(reads_lines);
}

texts_t texts_in_bundle(const char *name)
{
    const bundle_entry_t *entry = bundle_find(name, strlen(name));
    return entry != NULL ? (texts_t){bundle_at(entry->data_offset), entry->data_bytes}
                         : (texts_t){"", 0};
}

static size_t count_of(texts_t texts)
{
    size_t count = 0;
    for (size_t index = 0; index < texts.bytes; index++) {
        count += texts.start[index] == '\0';
    }
    return count;
}

/* Where the next pointer and the next text go. */
typedef struct {
    char **pointers;
    char *texts;
} cursor_t;

static bool is_set(char *const *first, char *const *end, const char *variable)
{
    size_t name_bytes = strcspn(variable, "=") + 1;
    while (first < end && strncmp(*first, variable, name_bytes) != 0) {
        first++;
    }
    return first < end;
}

/* The texts are copied, because programs write over them to change their titles. */
static void lay_out(cursor_t *cursor, texts_t texts, char *const *environment)
{
    for (size_t done = 0, bytes; done < texts.bytes; done += bytes) {
        const char *text = texts.start + done;
        bytes = strlen(text) + 1;
        if (environment == NULL || !is_set(environment, cursor->pointers, text)) {
            *cursor->pointers++ = memcpy(cursor->texts, text, bytes);
            cursor->texts += bytes;
        }
    }
}

void posix_launch(const launch_t *launch)
{
    uint8_t random_bytes[16];
    random_fill(random_bytes, sizeof(random_bytes));
    const Elf64_auxv_t usual[] = {
        {AT_PAGESZ, {PAGE_BYTES}},
        {AT_CLKTCK, {TICKS_PER_S}},
        {AT_UID, {POSIX_ID}},
        {AT_EUID, {POSIX_ID}},
        {AT_GID, {POSIX_ID}},
        {AT_EGID, {POSIX_ID}},
        {AT_SECURE, {0}},
        {AT_RANDOM, {(uintptr_t)random_bytes}},
        {AT_NULL, {0}},
    };
    size_t text_bytes = launch->arguments.bytes;
    size_t words = 3 + count_of(launch->arguments) + 2 * (launch->fact_count + ARRAY_SIZE(usual));
    for (size_t index = 0; index < ARRAY_SIZE(launch->environment); index++) {
        text_bytes += launch->environment[index].bytes;
        words += count_of(launch->environment[index]);
    }
    if (text_bytes + words * sizeof(long) > TEXTS_BYTES_MAX) {
        pd_panic("its command and environment take over 128 KiB");
    }
    long *vector = __builtin_alloca(words * sizeof(long) + text_bytes);
    cursor_t cursor = {(char **)vector + 1, (char *)(vector + words)};
    vector[0] = (long)count_of(launch->arguments);
    lay_out(&cursor, launch->arguments, NULL);
    *cursor.pointers++ = NULL;
    char **environment = cursor.pointers;
    for (size_t index = 0; index < ARRAY_SIZE(launch->environment); index++) {
        lay_out(&cursor, launch->environment[index], environment);
    }
    *cursor.pointers++ = NULL;
    Elf64_auxv_t *facts = (Elf64_auxv_t *)cursor.pointers;
    for (size_t index = 0; index < launch->fact_count; index++) {
        *facts++ = launch->facts[index];
    }
    memcpy(facts, usual, sizeof(usual));
    launch->enter(vector);
    __builtin_unreachable();
}

/* Only a program that maps files has this; elsewhere it is NULL. */
__attribute__((weak)) void maps_write_all_back(void);

void posix_wind_up(void)
{
    events_share_waits(NULL); /* No other thread runs again. */
    journal_end_line();
    if (maps_write_all_back != NULL) {
        maps_write_all_back();
    }
    descriptors_close_all();
    events_reset();
    for (net_socket_t *socket; (socket = net_socket_next(NULL)) != NULL;) {
        net_socket_close(socket);
    }
    net_drain();
    console_drain();
}

void posix_exit(int status)
{
    posix_wind_up();
    pd_exit(status);
}

static long sys_exit_group(int status)
{
    posix_exit(status);
}
SYSTEM_CALL(exit_group, sys_exit_group, 1)
