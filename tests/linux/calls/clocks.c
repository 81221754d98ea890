/* Clocks and sleeps. A sleep may be longer than was asked for, but never shorter. */
#include "calls.h"

#include <sys/times.h>

static void reading(void)
{
    const clockid_t kinds[] = {
        CLOCK_REALTIME,          CLOCK_MONOTONIC,     CLOCK_PROCESS_CPUTIME_ID,
        CLOCK_THREAD_CPUTIME_ID, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE,
        CLOCK_MONOTONIC_COARSE,  CLOCK_BOOTTIME,
    };
    struct timespec read;
    for (size_t index = 0; index < COUNT(kinds); index++) {
        SHOW(clock_gettime(kinds[index], &read) < 0 ? -1 : read.tv_nsec / 1000000000);
        SHOW(clock_getres(kinds[index], &read) < 0 ? -1 : read.tv_sec == 0 && read.tv_nsec > 0);
    }
    SHOW(clock_gettime(99, &read));
    SHOW(clock_getres(99, &read));
    SHOW(clock_getres(CLOCK_MONOTONIC, NULL));

    int backward = 0;
    for (int64_t round = 0, last_ns = 0; round < 200; round++) {
        int64_t time_ns = now_ns(CLOCK_MONOTONIC);
        backward += time_ns < last_ns;
        last_ns = time_ns;
    }
    SHOW(backward);

    struct timeval day;
    SHOW(gettimeofday(&day, NULL));
    SHOW(day.tv_sec > 1700000000 && day.tv_usec < 1000000);
    SHOW(labs(time(NULL) - day.tv_sec) < 600);
    SHOW(labs(now_ns(CLOCK_REALTIME) / 1000000000 - day.tv_sec) < 600);
    int astray = 0;
    for (int round = 0; round < 200; round++) {
        int64_t before_us = now_ns(CLOCK_REALTIME) / 1000;
        gettimeofday(&day, NULL);
        int64_t day_us = day.tv_sec * 1000000 + day.tv_usec;
        astray += day_us < before_us || day_us > now_ns(CLOCK_REALTIME) / 1000;
    }
    SHOW(astray);
    SHOW(clock() >= 0);
    SHOW(times(&(struct tms){0}) != -1);
    SHOW(sysconf(_SC_CLK_TCK));
}

static void sleeping(void)
{
    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    SHOW(nanosleep(MOMENT, NULL));
    SHOW(usleep(MOMENT_NS / 1000));
    SHOW_ERROR(clock_nanosleep(CLOCK_BOOTTIME, 0, MOMENT, NULL));
    struct timespec then = in_ms(CLOCK_MONOTONIC, MOMENT_MS);
    SHOW_ERROR(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL));
    SHOW(now_ns(CLOCK_MONOTONIC) - start_ns >= 4 * MOMENT_NS);

    start_ns = now_ns(CLOCK_REALTIME);
    then = in_ms(CLOCK_REALTIME, MOMENT_MS);
    SHOW_ERROR(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &then, NULL));
    SHOW(now_ns(CLOCK_REALTIME) - start_ns >= MOMENT_NS);
    SHOW_ERROR(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){1, 0}, NULL));
    SHOW(sleep(0));
    SHOW(nanosleep(&(struct timespec){0, 1000000000}, NULL));
    SHOW(nanosleep(&(struct timespec){0, -1}, NULL));
    SHOW(nanosleep(&(struct timespec){-1, 0}, NULL));
    SHOW_ERROR(clock_nanosleep(99, 0, MOMENT, NULL));
}

static void calendar(void)
{
    struct tm parts;
    NEED(setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1));
    tzset();
    SHOW_READ((long)strftime(data, 99, "%F %T %Z", localtime_r(&(time_t){4118083200}, &parts)));
    SHOW(mktime(&parts));
    SHOW_READ((long)strftime(data, 99, "%a %F %T", gmtime_r(&(time_t){-1}, &parts)));
}

void clocks(void)
{
    RUN(reading);
    RUN(sleeping);
    RUN(calendar);
}
