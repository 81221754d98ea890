/* Starts musl and the app. The build gathers the app's constructors apart from the runtime's. */
#include <errno.h>

#include "libc.h"
#include "pthread_impl.h"

/* The system calls run on the thread's stack too, so musl's 128 KiB would be tight. */
#define THREAD_STACK_BYTES (256 * 1024)

typedef void hook_t(void);
extern weak hook_t *const __start_app_constructors[], *const __stop_app_constructors[];
extern weak hook_t *const __start_app_destructors[], *const __stop_app_destructors[];

int main(int count, char **arguments, char **environment);
int __libc_start_main(int (*run)(int, char **, char **), int count, char **arguments);

void __libc_start_init(void)
{
    for (hook_t *const *hook = __start_app_constructors; hook < __stop_app_constructors; hook++) {
        (*hook)();
    }
}

void __libc_exit_fini(void)
{
    for (hook_t *const *hook = __stop_app_destructors; hook > __start_app_destructors;) {
        (*--hook)();
    }
}

/* In the place of musl's, which would link mmap for a large TLS. Here TLS is on the heap. */
void __init_tls(size_t *facts)
{
    (void)facts;
    static struct {
        uintptr_t modules[2];
        struct pthread thread;
    } first;
    libc.tls_size = sizeof(first);
    libc.tls_align = _Alignof(struct pthread);
    __default_stacksize = THREAD_STACK_BYTES;
    __init_tp(__copy_tls((unsigned char *)&first));
}

int __set_thread_area(void *thread)
{
    __lions_thread_pointer = (uintptr_t)thread;
    return 0;
}

void __lions_start(long *vector)
{
    __libc_start_main(main, (int)vector[0], (char **)vector + 1);
    __builtin_unreachable();
}

int *__lions_errno(void)
{
    return &errno;
}
