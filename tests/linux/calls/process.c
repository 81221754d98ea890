/* What a process knows of itself and its machine, and how it starts. */
#include "calls.h"

#include <math.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>

static int constructed;

__attribute__((constructor(102))) static void construct_second(void)
{
    constructed = constructed * 10 + 2;
}

__attribute__((constructor(101))) static void construct_first(void)
{
    constructed = constructed * 10 + 1;
}

__attribute__((destructor)) static void destruct(void)
{
    printf(", and one from a destructor\n");
}

static void identity(void)
{
    struct utsname names;
    SHOW(constructed);
    SHOW(getpid() > 0 && getppid() != getpid() && getpgrp() == getpgid(0) && getsid(0) >= 0);
    SHOW(getuid() == geteuid() && getgid() == getegid());
    SHOW(setuid(getuid()));
    SHOW(setgid(getgid()));
    SHOW(getgroups(0, NULL) >= 0);
    SHOW(waitpid(-1, NULL, WNOHANG));
    SHOW(umask(01027));
    SHOW(umask(0));
    SHOW(uname(&names));
    SHOW_TEXT(names.sysname);
    SHOW(strtol(names.release, NULL, 10) >= 4);
    SHOW(gethostname(data, 99) == 0 && strcmp(data, names.nodename) == 0);
    SHOW(getauxval(AT_PAGESZ) == (unsigned long)getpagesize());
}

static void resources(void)
{
    struct rlimit limit;
    SHOW(getrlimit(RLIMIT_NOFILE, &limit));
    SHOW(limit.rlim_cur >= 256 && limit.rlim_cur <= limit.rlim_max);
    SHOW(sysconf(_SC_OPEN_MAX) == (long)limit.rlim_cur);
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){300, 200}));
    SHOW(getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= 65536);
    SHOW(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    SHOW(getrlimit(RLIMIT_CORE, &limit) < 0 ? -1 : (long)limit.rlim_max);
    SHOW(getrlimit(99, &limit));

    struct rusage usage;
    struct sysinfo machine;
    cpu_set_t cores;
    SHOW(getrusage(RUSAGE_SELF, &usage));
    SHOW(getrusage(99, &usage));
    SHOW(sysinfo(&machine) == 0 && machine.freeram <= machine.totalram && machine.totalram > 0);
    SHOW(sched_getaffinity(0, sizeof(cores), &cores));
    SHOW(CPU_COUNT(&cores) >= 1 && sysconf(_SC_NPROCESSORS_ONLN) >= 1 && sched_getcpu() >= 0);
    SHOW(sched_yield());
    SHOW(abs(getpriority(PRIO_PROCESS, 0)) <= 20 && errno == 0);
}

static void randomness(void)
{
    SHOW(getrandom(data, 256, 0));
    SHOW(getrandom(data + 256, 256, GRND_NONBLOCK));
    SHOW(memcmp(data, data + 256, 256) != 0);
    SHOW(getrandom(data, 0, 0));
    SHOW(getrandom(data, 1, 64));
    SHOW(getentropy(data, 256));
}

/* A long double has at least 64 bits of precision on each of these processors. */
static void numbers(void)
{
    volatile long double large = 9223372036854775807.0L;
    volatile double two = 2;
    printf("%.1Lf %.15Lg %Le\n", large, 1 / (large + 1), strtold("1e-4000", NULL));
    printf("%.17g %a %.12f %g\n", sqrt(two), two / 3, pow(two, 0.3), strtod("-inf", NULL));
    SHOW(strtol("99999999999999999999", NULL, 10) == LONG_MAX && errno == ERANGE);
}

void process(void)
{
    RUN(identity);
    RUN(resources);
    RUN(randomness);
    RUN(numbers);
}
