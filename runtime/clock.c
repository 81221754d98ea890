#include "runtime/clock.h"

#include <stdatomic.h>

#include "lib/rtc.h"
#include "lib/system_time.h"
#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/macros.h"

#define BILLION INT64_C(1000000000)
#define SLEW_S_MIN 1
#define SLEW_PPB_MAX 50000000

static time_course_t course;
static uint64_t latest_ns; /* that was read since the last step */
static bool is_own;        /* This app has set its time apart from the system's. */
static uint64_t changes_seen;
static uint32_t steps_seen;

void clock_init(void)
{
    if (app_config->peripherals.rtc != APP_NO_CHANNEL) {
        /* The clock gives whole seconds; the middle of one is the best guess. */
        course.time_ns = rtc_get_time_s(app_config->peripherals.rtc) * NS_PER_S + NS_PER_S / 2;
        course.counter_ns = timer_now_ns();
    }
}

/* The span as a clock measures it that is fast by `ppb`. Nothing that a setter writes overflows. */
static uint64_t stretched_ns(uint64_t span_ns, int64_t ppb)
{
    return span_ns + span_ns / NS_PER_S * (uint64_t)ppb +
           (uint64_t)((int64_t)(span_ns % NS_PER_S) * ppb / BILLION);
}

static uint64_t time_at_ns(uint64_t counter_ns)
{
    /* The counters of two cores may differ a little. */
    uint64_t span_ns = counter_ns - MIN(course.counter_ns, counter_ns);
    if (!course.is_steered && course.rate_ppb == 0) { /* A web server asks for each request. */
        return course.time_ns + span_ns;
    }
    uint64_t slewed_ns = MIN(span_ns, course.slew_ns);
    return course.time_ns + stretched_ns(slewed_ns, (int64_t)course.rate_ppb + course.slew_ppb) +
           stretched_ns(span_ns - slewed_ns, course.rate_ppb);
}

static void follow_system_time(void)
{
    const struct system_time *system = app_config->peripherals.system_time;
    if (system == NULL) {
        return;
    }
    uint64_t changes = system->changes;
    if (changes == changes_seen) {
        return;
    }
    time_course_t offered = system->courses[changes % 2];
    atomic_thread_fence(memory_order_acquire);
    if (system->changes != changes) {
        return; /* The copy may be torn. The old course will do until the next reading. */
    }
    if (offered.steps != steps_seen) {
        is_own = false;
        latest_ns = 0;
    }
    if (!is_own) {
        course = offered;
    }
    changes_seen = changes;
    steps_seen = offered.steps;
}

clock_reading_t clock_read(void)
{
    follow_system_time();
    uint64_t counter_ns = timer_now_ns();
    /* A slower course starts a moment before this app sees it, so it can be a little behind. */
    uint64_t time_ns = time_at_ns(counter_ns);
    latest_ns = MAX(latest_ns, time_ns);
    return (clock_reading_t){counter_ns, latest_ns, course.rate_ppb, course.is_steered != 0};
}

uint64_t clock_time_ns(void)
{
    return clock_read().time_ns;
}

/* It takes only whole seconds, so an error of one is left alone. */
static void correct_hardware_clock(microkit_channel rtc, bool step)
{
    uint64_t now_s = course.time_ns / NS_PER_S;
    if (step || rtc_get_time_s(rtc) + 1 - now_s > 2) {
        pd_call(rtc, RTC_SET_TIME, now_s);
    }
}

static void take_course(time_course_t next, bool step)
{
    const app_peripherals_config_t *granted = &app_config->peripherals;
    next.steps = steps_seen + step;
    course = next;
    if (step) {
        latest_ns = 0;
    }
    is_own = !granted->may_set_time;
    if (is_own) {
        return;
    }
    atomic_thread_fence(memory_order_release); /* The last count comes before these writes. */
    granted->system_time->courses[(changes_seen + 1) % 2] = next;
    granted->system_time->changes = ++changes_seen;
    steps_seen = next.steps;
    if (granted->rtc != APP_NO_CHANNEL) {
        correct_hardware_clock(granted->rtc, step);
    }
}

void clock_set_ns(uint64_t time_ns)
{
    clock_reading_t now = clock_read();
    take_course((time_course_t){now.counter_ns, time_ns, .rate_ppb = now.rate_ppb}, true);
}

void clock_steer(clock_target_t target, bool step)
{
    clock_reading_t now = clock_read();
    int32_t rate_ppb = (int32_t)MAX(-CLOCK_RATE_PPB_MAX, MIN(target.rate_ppb, CLOCK_RATE_PPB_MAX));
    uint64_t true_ns = target.time_ns + stretched_ns(now.counter_ns - target.counter_ns, rate_ppb);
    time_course_t next = {now.counter_ns, step ? true_ns : now.time_ns, .rate_ppb = rate_ppb,
                          .is_steered = true};
    /* Over whole seconds, an error in nanoseconds divides into parts per billion. */
    uint64_t error_ns = MAX(true_ns, next.time_ns) - MIN(true_ns, next.time_ns);
    uint64_t slew_s = MIN(SLEW_S_MIN + error_ns / SLEW_PPB_MAX, UINT32_MAX);
    int32_t slew_ppb = (int32_t)MIN(error_ns / slew_s, SLEW_PPB_MAX);
    next.slew_ns = slew_s * NS_PER_S;
    next.slew_ppb = true_ns > next.time_ns ? slew_ppb : -slew_ppb;
    take_course(next, step);
}
