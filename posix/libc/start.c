/*
 * Starts musl and the app. musl's own start would link open() and mmap() into every app, for cases
 * that cannot arise here. The build gathers the app's constructors apart from the runtime's.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "libc.h"
#include "pthread_impl.h"
#include "stdio_impl.h"

/* The system calls run on the thread's stack too, so musl's 128 KiB would be tight. */
#define THREAD_STACK_BYTES (256 * 1024)

typedef void hook_t(void);
extern weak hook_t *const __start_app_constructors[], *const __stop_app_constructors[];
extern weak hook_t *const __start_app_destructors[], *const __stop_app_destructors[];

int main(int count, char **arguments, char **environment);

/* It is held while a thread ends, and the layer clears it when the thread is gone. */
volatile int __thread_list_lock;

/* musl's stdin takes its place, in an app that uses that stream. */
static FILE *volatile no_stream;
weak_alias(no_stream, __stdin_used);

/* `memory` has libc.tls_size bytes. Variables of threads are on the heap, so they need none. */
void *__copy_tls(unsigned char *memory)
{
    return memory + -(uintptr_t)memory % _Alignof(struct pthread);
}

void __reset_tls(void)
{
}

static void start_first_thread(void)
{
    static struct pthread first;
    first.self = first.next = first.prev = &first;
    first.detach_state = DT_JOINABLE;
    first.locale = &libc.global_locale;
    first.robust_list.head = &first.robust_list.head;
    __lions_thread_pointer = (uintptr_t)&first;
    first.tid = (int)__syscall(SYS_set_tid_address, &__thread_list_lock);
    libc.can_do_threads = 1;
    libc.tls_size = sizeof(first) + _Alignof(struct pthread);
    libc.tls_size += -libc.tls_size % 16; /* A thread's stack ends just below. */
    __default_stacksize = THREAD_STACK_BYTES;
}

void __lions_start(long *vector)
{
    char **arguments = (char **)vector + 1;
    char **end = __environ = arguments + vector[0] + 1;
    while (*end++ != NULL) {
    }
    libc.auxv = (size_t *)end;
    libc.page_size = 4096;
    __progname = __progname_full = arguments[0];
    start_first_thread();
    if (__stdin_used != NULL) { /* Apps poll before getchar, and poll cannot see into a buffer. */
        __stdin_used->buf_size = 0;
    }
    for (hook_t *const *hook = __start_app_constructors; hook < __stop_app_constructors; hook++) {
        (*hook)();
    }
    exit(main((int)vector[0], arguments, __environ));
}

void __libc_exit_fini(void)
{
    for (hook_t *const *hook = __stop_app_destructors; hook > __start_app_destructors;) {
        (*--hook)();
    }
}

int *__lions_errno(void)
{
    return &errno;
}
