/* All that passes between the C library of an app in C, in posix/libc/, and the layer beneath. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each call NAME is a function __lions_call_NAME of this type. It is given six words. */
typedef long system_call_t(const long *words);

/* Makes the call, lets other threads and the network have their turn, and delivers signals. */
long __lions_call(system_call_t *call, long number, const long *words);

/*
 * The running thread's structure in the C library. The processor's own register for that is left
 * to the runtime's library, which on the hosted kernel is the host's.
 */
extern uintptr_t __lions_thread_pointer;

typedef struct {
    int (*run)(void *argument);
    void *argument;
    uint8_t *stack;
    size_t stack_bytes;
    uintptr_t thread_pointer;
    int *id_to_clear; /* when it ends */
} thread_plan_t;

/* Returns its id, or a negative errno. It does not run before the caller's next call. */
int __lions_start_thread(const thread_plan_t *plan);

/* The runtime's heap is the app's too. `alignment` is a power of two, or 0 for the usual. */
void *__lions_allocate(size_t alignment, size_t bytes);
void *__lions_reallocate(void *memory, size_t bytes);
void __lions_free(void *memory);
size_t __lions_usable_bytes(void *memory);

/* Finds the host's address of AF_INET or AF_INET6. Returns 0 or a code of getaddrinfo's. */
int __lions_look_up(const char *name, int family, uint8_t address[16]);

/* The C library gives these two. `vector` has argc, argv, the environment and the aux vector. */
_Noreturn void __lions_start(long *vector);
int *__lions_errno(void);
