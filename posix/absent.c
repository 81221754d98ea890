/* The calls that nothing here serves. */
#include "posix/call.h"

#include "call_lists.h" /* made by the build */
#include "posix/console.h"

long call_is_absent(const char *name, bool *is_named)
{
    if (!*is_named) {
        *is_named = true;
        console_remark((const char *[]){"lionpy: ", name, " is absent, and gives ENOSYS", NULL});
    }
    return -ENOSYS;
}

#define DEFINE_ABSENT(name)                                                                        \
    long __lions_call_##name(__attribute__((unused)) const long *words)                            \
    {                                                                                              \
        static bool is_named;                                                                      \
        return call_is_absent(#name, &is_named);                                                   \
    }
FOR_EACH_ABSENT_CALL(DEFINE_ABSENT)

/* Threads do not come this way: see __lions_start_thread, and linux/gate.c. */
static long sys_clone(void)
{
    static bool is_named;
    return call_is_absent("fork", &is_named);
}
SYSTEM_CALL(clone, sys_clone, 0)

/* glibc tries these first, and does as well without. To name them would only alarm. */
static long decline(void)
{
    return -ENOSYS;
}
SYSTEM_CALL(clone3, decline, 0)
SYSTEM_CALL(rseq, decline, 0)
