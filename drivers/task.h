/*
 * For a driver whose work reads best as straight-line code, with waits in it.
 *
 * That code runs on a coroutine. To wait, it yields to the PD's event loop, and any signal resumes
 * it. So a wait may end early: look at the device again, and keep a deadline.
 */
#pragma once

#include "lib/coroutine.h"
#include "lib/timer.h"

static struct {
    coroutine_t *coroutine;
    const device_t *device;
    microkit_channel timer;
    uint64_t alarm_ns;
    _Alignas(16) uint8_t stack[64 * 1024];
} task;

/* Call it from init(). `body` never returns. */
static inline void task_start(const device_t *device, microkit_channel timer, void (*body)(void))
{
    task.device = device;
    task.timer = timer;
    task.coroutine = coroutine_create((region_t){task.stack, sizeof(task.stack)}, body);
    coroutine_resume(task.coroutine);
}

/* Until a signal or the deadline. The device's interrupt is unmasked: silence its cause first. */
static inline void task_wait(uint64_t deadline_ns)
{
    uint64_t now_ns = timer_now_ns();
    if (deadline_ns <= now_ns) {
        return;
    }
    /* An alarm that comes too soon costs a spare wake-up, and moving it would cost a call. */
    if (deadline_ns != TIME_NEVER && (deadline_ns < task.alarm_ns || task.alarm_ns <= now_ns)) {
        timer_set_timeout(task.timer, deadline_ns - now_ns);
        task.alarm_ns = deadline_ns;
    }
    coroutine_yield(task.coroutine);
}

static inline void task_sleep(uint64_t delay_ns)
{
    for (uint64_t end_ns = timer_now_ns() + delay_ns; timer_now_ns() < end_ns;) {
        task_wait(end_ns);
    }
}

void notified(microkit_channel channel)
{
    coroutine_resume(task.coroutine);
    if (task.device->irq != 0 && channel == task.device->irq) {
        microkit_deferred_irq_ack(channel);
    }
}
