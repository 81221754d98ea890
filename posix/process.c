/* What a program asks about itself and its machine. It is the only process, on one processor. */
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <sys/utsname.h>

#include "posix/clocks.h"
#include "posix/descriptors.h"
#include "posix/threads.h"
#include "runtime/app.h"
#include "runtime/identity.h"
#include "runtime/random.h"

#if defined(__aarch64__)
#define MACHINE "aarch64"
#elif defined(__riscv)
#define MACHINE "riscv64"
#else
#define MACHINE "x86_64"
#endif

#define NICE_BIAS 20

static long own_id(void)
{
    return POSIX_ID;
}
SYSTEM_CALL(getpid, own_id, 0)
SYSTEM_CALL(getpgid, own_id, 0)
SYSTEM_CALL(getsid, own_id, 0)
SYSTEM_CALL(setsid, own_id, 0)
SYSTEM_CALL(getuid, own_id, 0)
SYSTEM_CALL(geteuid, own_id, 0)
SYSTEM_CALL(getgid, own_id, 0)
SYSTEM_CALL(getegid, own_id, 0)
SYSTEM_CALL(setpgid, call_succeeds, 0)
SYSTEM_CALL(getgroups, call_succeeds, 0) /* There are no further ones. */

static long sys_getppid(void)
{
    return 1;
}
SYSTEM_CALL(getppid, sys_getppid, 0)

static long get_three_ids(uid_t *real, uid_t *effective, uid_t *saved)
{
    *real = *effective = *saved = POSIX_ID;
    return 0;
}
SYSTEM_CALL(getresuid, get_three_ids, 3)
SYSTEM_CALL(getresgid, get_three_ids, 3)

static long set_id(int id)
{
    return id == POSIX_ID || id == -1 ? 0 : -EPERM;
}
SYSTEM_CALL(setuid, set_id, 1)
SYSTEM_CALL(setgid, set_id, 1)

static long set_two_ids(int real, int effective)
{
    return set_id(real) | set_id(effective);
}
SYSTEM_CALL(setreuid, set_two_ids, 2)
SYSTEM_CALL(setregid, set_two_ids, 2)

static long set_three_ids(int real, int effective, int saved)
{
    return set_two_ids(real, effective) | set_id(saved);
}
SYSTEM_CALL(setresuid, set_three_ids, 3)
SYSTEM_CALL(setresgid, set_three_ids, 3)

static long needs_root(void)
{
    return -EPERM;
}
SYSTEM_CALL(setgroups, needs_root, 0)
SYSTEM_CALL(chroot, needs_root, 0)
SYSTEM_CALL(sethostname, needs_root, 0)

static long has_no_children(void)
{
    return -ECHILD;
}
SYSTEM_CALL(wait4, has_no_children, 0)
SYSTEM_CALL(waitid, has_no_children, 0)

static long sys_umask(mode_t wanted)
{
    static mode_t mask = S_IWGRP | S_IWOTH;
    mode_t before = mask;
    mask = wanted & (S_IRWXU | S_IRWXG | S_IRWXO);
    return before;
}
SYSTEM_CALL(umask, sys_umask, 1)

/* Programs choose their calls by the name and the release. */
static long sys_uname(struct utsname *names)
{
    *names = (struct utsname){"Linux", .release = "6.1.0-lionpy", "lionpy", MACHINE, "(none)"};
    strncpy(names->nodename, identity_get()->hostname, sizeof(names->nodename) - 1);
    return 0;
}
SYSTEM_CALL(uname, sys_uname, 1)

/* Only the limit on descriptors has an effect. */
static long sys_prlimit64(int process, unsigned resource, const struct rlimit *wanted,
                          struct rlimit *old)
{
    static struct rlimit limits[RLIM_NLIMITS];
    static bool is_filled;
    if ((process != 0 && process != POSIX_ID) || resource >= RLIM_NLIMITS) {
        return resource >= RLIM_NLIMITS ? -EINVAL : -ESRCH;
    }
    if (!is_filled) {
        is_filled = true;
        memset(limits, 0xff, sizeof(limits)); /* RLIM_INFINITY */
        limits[RLIMIT_STACK].rlim_cur = app_config->stack.bytes;
        limits[RLIMIT_CORE].rlim_cur = 0;
        limits[RLIMIT_NOFILE] = (struct rlimit){descriptors_limit, DESCRIPTORS_MAX};
    }
    struct rlimit before = limits[resource];
    if (wanted != NULL) {
        if (wanted->rlim_cur > wanted->rlim_max || wanted->rlim_max > before.rlim_max) {
            return wanted->rlim_cur > wanted->rlim_max ? -EINVAL : -EPERM;
        }
        limits[resource] = *wanted;
        descriptors_limit = limits[RLIMIT_NOFILE].rlim_cur;
    }
    if (old != NULL) {
        *old = before;
    }
    return 0;
}
SYSTEM_CALL(prlimit64, sys_prlimit64, 4)

static long sys_getrlimit(unsigned resource, struct rlimit *limit)
{
    return sys_prlimit64(0, resource, NULL, limit);
}
SYSTEM_CALL(getrlimit, sys_getrlimit, 2)

static long sys_setrlimit(unsigned resource, const struct rlimit *limit)
{
    return sys_prlimit64(0, resource, limit, NULL);
}
SYSTEM_CALL(setrlimit, sys_setrlimit, 2)

static long sys_getrusage(int whose, struct rusage *usage)
{
    if (whose < RUSAGE_CHILDREN || whose > RUSAGE_THREAD) {
        return -EINVAL;
    }
    memset(usage, 0, offsetof(struct rusage, __reserved)); /* The rest is musl's alone. */
    usage->ru_utime = timeval_of(whose == RUSAGE_CHILDREN ? 0 : threads_busy_ns());
    return 0;
}
SYSTEM_CALL(getrusage, sys_getrusage, 2)

static long sys_times(struct tms *times)
{
    if (times != NULL) {
        *times = (struct tms){.tms_utime = (clock_t)(threads_busy_ns() / NS_PER_TICK)};
    }
    return (long)(timer_now_ns() / NS_PER_TICK);
}
SYSTEM_CALL(times, sys_times, 1)

static long sys_prctl(int option, char *name)
{
    char *own = thread_running->name;
    switch (option) {
    case PR_SET_NAME:
        strncpy(own, name, THREAD_NAME_BYTES - 1);
        return 0;
    case PR_GET_NAME:
        memcpy(name, own, THREAD_NAME_BYTES);
        return 0;
    case PR_CAP_AMBIENT: /* It has no capability to read, drop or keep. */
    case PR_CAPBSET_READ:
    case PR_GET_KEEPCAPS:
    case PR_SET_KEEPCAPS:
    case PR_GET_DUMPABLE:
    case PR_SET_DUMPABLE:
    case PR_SET_PDEATHSIG:
    case PR_SET_NO_NEW_PRIVS:
        return 0;
    default:
        return -EINVAL;
    }
}
SYSTEM_CALL(prctl, sys_prctl, 2)

static long sys_sched_getaffinity(int id, size_t bytes, unsigned long *processors)
{
    (void)id;
    if (bytes < sizeof(*processors)) {
        return -EINVAL;
    }
    *processors = 1;
    return sizeof(*processors);
}
SYSTEM_CALL(sched_getaffinity, sys_sched_getaffinity, 3)

static long sys_getcpu(unsigned *processor, unsigned *node)
{
    unsigned unwanted;
    *(processor != NULL ? processor : &unwanted) = 0;
    *(node != NULL ? node : &unwanted) = 0;
    return 0;
}
SYSTEM_CALL(getcpu, sys_getcpu, 2)

static long sys_getpriority(void)
{
    return NICE_BIAS;
}
SYSTEM_CALL(getpriority, sys_getpriority, 0)

static long sys_sched_getparam(int id, struct sched_param *parameters)
{
    (void)id;
    parameters->sched_priority = 0;
    return 0;
}
SYSTEM_CALL(sched_getparam, sys_sched_getparam, 2)

/* The system file sets the app's core and priority. Its threads are all SCHED_OTHER, which is 0. */
SYSTEM_CALL(sched_setaffinity, call_succeeds, 0)
SYSTEM_CALL(setpriority, call_succeeds, 0)
SYSTEM_CALL(sched_setparam, call_succeeds, 0)
SYSTEM_CALL(sched_setscheduler, call_succeeds, 0)
SYSTEM_CALL(sched_getscheduler, call_succeeds, 0)
SYSTEM_CALL(sched_get_priority_min, call_succeeds, 0)
SYSTEM_CALL(sched_get_priority_max, call_succeeds, 0)

/* Bytes that could be guessed are given only to one who asks for no better. */
static long sys_getrandom(void *data, size_t bytes, unsigned flags)
{
    if (flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE)) {
        return -EINVAL;
    }
    if (!(flags & GRND_INSECURE) && !random_is_secret()) {
        return -ENODEV;
    }
    random_fill(data, bytes);
    return (long)bytes;
}
SYSTEM_CALL(getrandom, sys_getrandom, 3)
