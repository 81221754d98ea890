#include "micropython-port/stalls.h"

#include "py/bc.h"
#include "py/objfun.h"
#include "py/runtime.h"

#include "lib/timer.h"
#include "micropython-port/looks.h"
#include "micropython-port/parts.h"
#include "micropython-port/source_place.h"
#include "micropython-port/threads.h"

#define LOOK_INTERVAL_NS (250 * NS_PER_MS)
#define REPORT_AFTER_NS (5 * NS_PER_S)
#define RAISE_AGAIN_AFTER_NS NS_PER_S
#define REPORTED_FRAMES_MAX 24

static stall_watch_t *watches;
static uint64_t next_look_ns;
static mp_obj_t scheduled; /* the exception that was last left for the VM to raise */

/* What has been done about the run of a task that was seen last. */
static struct {
    const thread_t *thread;
    uint64_t since_ns;
    bool is_reported;
    unsigned strikes;
    unsigned raises_owed;
} stall;

static const stall_watch_t *strictest_watch(void)
{
    const stall_watch_t *strictest = watches;
    for (const stall_watch_t *watch = watches; watch != NULL; watch = watch->next) {
        strictest = watch->limit_ns < strictest->limit_ns ? watch : strictest;
    }
    return strictest;
}

/* The frame of the coroutine that asyncio's loop has resumed, if there is one. */
static mp_running_frame_t *running_task(void)
{
    mp_running_frame_t *inner = NULL;
    for (const nlr_buf_t *at = MP_STATE_THREAD(nlr_top); at != NULL; at = at->prev) {
        mp_running_frame_t *frame = at->ret_val; /* See running-frames.patch. */
        if (frame == NULL) {
            continue;
        }
        if (inner != NULL && inner->code_state->fun_bc->base.type == &mp_type_gen_wrap &&
            mp_obj_fun_get_name(frame->code_state->fun_bc) == MP_QSTR_run_until_complete) {
            return inner;
        }
        inner = frame;
    }
    return NULL;
}

static void print_place(const mp_code_state_t *state)
{
    source_place_t place = running_place(state);
    mp_printf(&mp_plat_print, "  File \"%q\", line %u, in %q\n", place.file, (unsigned)place.line,
              place.name);
}

/* It uses no heap, which the task may well have filled. */
static void report(const mp_running_frame_t *task, uint64_t held_ns, const char *consequence)
{
    const mp_running_frame_t *frames[REPORTED_FRAMES_MAX];
    size_t count = 0;
    for (const nlr_buf_t *at = MP_STATE_THREAD(nlr_top);
         count < REPORTED_FRAMES_MAX && (count == 0 || frames[count - 1] != task); at = at->prev) {
        if (at->ret_val != NULL) {
            frames[count++] = at->ret_val;
        }
    }
    mp_printf(&mp_plat_print, "A task has not yielded for %u s, %s (most recent call last):\n",
              (unsigned)(held_ns / NS_PER_S), consequence);
    while (count > 0) {
        print_place(frames[--count]->code_state);
    }
}

static void look_at(mp_running_frame_t *task, const stall_watch_t *watch, uint64_t now_ns)
{
    if (task->port_data == 0) {
        task->port_data = now_ns;
        stall = (typeof(stall)){.thread = thread_current(), .since_ns = now_ns};
    }
    uint64_t held_ns = now_ns - stall.since_ns;
    if (held_ns >= timer_add_ns(watch->limit_ns, stall.strikes * RAISE_AGAIN_AFTER_NS)) {
        if (stall.strikes == 0) {
            report(task, held_ns, "and is stopped");
        }
        stall.is_reported = true;
        /* A loop round a bare `except` swallows one, so each strike raises at one more jump. */
        stall.raises_owed = ++stall.strikes;
    } else if (held_ns >= REPORT_AFTER_NS && !stall.is_reported) {
        stall.is_reported = true;
        report(task, held_ns, "so every client waits");
    }
}

/* A blocking call must wake for the next look. asyncio's own wait never has to. */
static uint64_t next_look_due_ns(void)
{
    return watches != NULL && running_task() != NULL ? next_look_ns : TIME_NEVER;
}

/* The task may yield before the VM raises it, and then it must not hit asyncio or another task. */
static void withdraw_exception(void)
{
    if (MP_STATE_THREAD(mp_pending_exception) == scheduled) {
        MP_STATE_THREAD(mp_pending_exception) = MP_OBJ_NULL;
        stall.raises_owed++;
    }
    scheduled = MP_OBJ_NULL;
}

static void look_for_stall(void)
{
    if (scheduled != MP_OBJ_NULL) {
        withdraw_exception();
    }
    if (watches == NULL) {
        return;
    }
    uint64_t now_ns = timer_now_ns();
    if (now_ns < next_look_ns && stall.raises_owed == 0) {
        return;
    }
    mp_running_frame_t *task = running_task();
    /* The other threads must not use up the looks of the one that runs asyncio. */
    if (task != NULL || !threads_exist) {
        next_look_ns = now_ns + LOOK_INTERVAL_NS;
    }
    if (task == NULL) {
        if (!threads_exist || stall.thread == thread_current()) {
            stall.raises_owed = 0;
        }
        return;
    }
    const stall_watch_t *watch = strictest_watch();
    look_at(task, watch, now_ns);
    if (stall.raises_owed > 0 && watch->limit_ns != TIME_NEVER &&
        MP_STATE_THREAD(mp_pending_exception) == MP_OBJ_NULL) {
        stall.raises_owed--;
        scheduled = watch->exception;
        mp_obj_exception_clear_traceback(scheduled);
        mp_sched_exception(scheduled);
        jumps_until_look = 0; /* Look again at the next jump. */
    }
}

static python_part_t part = {
    .poll = look_for_stall, .due_ns = next_look_due_ns, .watches_each_thread = true};

void stalls_watch(stall_watch_t *watch)
{
    python_register(&part);
    watch->next = watches;
    watches = watch;
}

void stalls_unwatch(stall_watch_t *watch)
{
    for (stall_watch_t **link = &watches; *link != NULL; link = &(*link)->next) {
        if (*link == watch) {
            *link = watch->next;
            return;
        }
    }
}
