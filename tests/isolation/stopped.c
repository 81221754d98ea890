/*
 * Runs one service's init() on memory that a test has prepared, an instruction at a time. Whenever
 * that memory has changed, a copy of it is given to a restart of the service, which must end with
 * just what an undisturbed run ends with. It prints how many restarts did, and how many did not.
 *
 * Arguments: a mode, the memory's descriptor, and for each region "address,bytes,offset,compared".
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/pd.h"

#define SMALL_BYTES 32768 /* Larger regions hold only data, which some index must then publish. */

static struct region {
    uint8_t *start, *seen, *expected;
    size_t bytes, offset;
    bool compared;
} regions[64], *regions_end = regions;
static int memory;

// clang-format off
void microkit_notify(microkit_channel channel) { (void)channel; }
void microkit_mr_set(uint8_t index, seL4_Word value) { (void)index; (void)value; }
seL4_Word microkit_mr_get(uint8_t index) { (void)index; return 0; }
microkit_msginfo microkit_ppcall(microkit_channel channel, microkit_msginfo request)
{ (void)channel; (void)request; abort(); }
// clang-format on

__attribute__((weak)) microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    return microkit_ppcall(channel, request);
}

void microkit_deferred_notify(microkit_channel channel)
{
    microkit_notify(channel);
}

static void map_all(int sharing)
{
    for (struct region *each = regions; each < regions_end; each++) {
        if (mmap(each->start, each->bytes, PROT_READ | PROT_WRITE, sharing | MAP_FIXED, memory,
                 (off_t)each->offset) == MAP_FAILED) {
            abort();
        }
    }
}

/* In a new process, which has the service's variables as they were at first. */
static bool restart_on_a_copy(bool recover, bool is_the_reference)
{
    pid_t child = fork();
    if (child == 0) {
        map_all(MAP_PRIVATE);
        if (recover) {
            pd_recover();
        }
        init();
        for (struct region *each = regions; each < regions_end; each++) {
            if (is_the_reference) {
                memcpy(each->expected, each->start, each->bytes);
            } else if (each->compared && memcmp(each->expected, each->start, each->bytes) != 0) {
                _exit(1);
            }
        }
        _exit(0);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool memory_has_changed(void)
{
    bool changed = false;
    for (struct region *each = regions; each < regions_end; each++) {
        if (each->bytes <= SMALL_BYTES && memcmp(each->seen, each->start, each->bytes) != 0) {
            memcpy(each->seen, each->start, each->bytes);
            changed = true;
        }
    }
    return changed;
}

static void sweep(bool recover)
{
    unsigned outcomes[2] = {0};
    restart_on_a_copy(true, true);
    memory_has_changed();
    pid_t traced = fork();
    if (traced == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        init();
        _exit(0);
    }
    for (int status; waitpid(traced, &status, 0) == traced && WIFSTOPPED(status);) {
        if (WSTOPSIG(status) != SIGTRAP && WSTOPSIG(status) != SIGSTOP) {
            abort();
        }
        if (memory_has_changed()) {
            outcomes[restart_on_a_copy(recover, false)]++;
        }
        ptrace(PTRACE_SINGLESTEP, traced, NULL, NULL);
    }
    printf("%u %u\n", outcomes[true], outcomes[false]);
}

int main(int count, char **arguments)
{
    memory = atoi(arguments[2]);
    for (int index = 3; index < count; index++, regions_end++) {
        char *rest = arguments[index];
        regions_end->start = (uint8_t *)strtoul(rest, &rest, 10);
        regions_end->bytes = strtoul(rest + 1, &rest, 10);
        regions_end->offset = strtoul(rest + 1, &rest, 10);
        regions_end->compared = rest[1] == '1';
        regions_end->seen = calloc(1, SMALL_BYTES);
        regions_end->expected = mmap(NULL, regions_end->bytes, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    }
    map_all(MAP_SHARED);
    if (strncmp(arguments[1], "sweep", 5) == 0) {
        sweep(strcmp(arguments[1], "sweep-without-recovery") != 0);
        return 0;
    }
    init();
    if (strcmp(arguments[1], "run") != 0) {
        protected(atoi(arguments[1]), microkit_msginfo_new(PD_ATTACH, 0));
    }
}
