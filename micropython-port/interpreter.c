#include "micropython-port/interpreter.h"

#include <stdio.h>
#include <string.h>

#include "extmod/vfs.h"
#include "py/builtin.h"
#include "py/gc.h"
#include "py/mphal.h"
#include "py/runtime.h"
#include "shared/readline/readline.h"
#include "shared/runtime/pyexec.h"

#include "lib/timer.h"
#include "micropython-port/built_in_import.h"
#include "micropython-port/failures.h"
#include "micropython-port/heap.h"
#include "micropython-port/keyboard.h"
#include "micropython-port/parts.h"
#include "micropython-port/repl_timeout.h"
#include "micropython-port/reports.h"
#include "micropython-port/shell.h"
#include "micropython-port/threads.h"
#include "runtime/clock.h"
#include "runtime/console.h"
#include "runtime/events.h"
#include "runtime/journal.h"
#include "runtime/live.h"
#include "runtime/net/stack.h"
#include "runtime/random.h"
#include "runtime/supervisor.h"
#include "runtime/update/trial.h"
#include "runtime/watchdog.h"

static uint8_t exit_status;
static app_reset_t last_reset;
static app_reset_t next_reset;
static uint64_t deep_sleep_end_ns;
static bool is_first_run = true; /* since the PD started */
static bool is_set_up; /* A soft reset would not format the RAM disk, or wait for an address. */
static nlr_buf_t *outermost_handler;

app_reset_t app_reset_cause(void)
{
    return last_reset;
}

static void note_watchdog(const char *text)
{
    journal_add_failure(JOURNAL_WATCHDOG, text, strlen(text));
}

static app_reset_t cause_of_start(void)
{
    /* First, since its driver may not have told the supervisor until it has answered. */
    bool has_missed_boards = watchdog_caused_reset();
    start_cause_t cause = supervisor_start_cause();
    if (cause == START_BOARD_WATCHDOG && has_missed_boards) {
        note_watchdog("it missed the board's watchdog, which reset the board");
    }
    if (cause == START_WATCHDOG || cause == START_BOARD_WATCHDOG) {
        return APP_RESET_WATCHDOG;
    }
    return cause == START_POWER_ON ? APP_RESET_POWER : APP_RESET_HARD;
}

static void leave_program(void)
{
    MP_STATE_THREAD(nlr_top) = outermost_handler;
    nlr_jump(NULL);
}

void app_reset(app_reset_t cause)
{
    next_reset = cause;
    threads_leave_by(leave_program);
}

void app_sleep_deeply(uint64_t wake_ns)
{
    deep_sleep_end_ns = wake_ns;
    app_reset(APP_RESET_DEEP_SLEEP);
}

static void reload_if_offered(void)
{
    if (is_set_up && live_has_offer()) {
        app_reset(APP_RESET_SOFT);
    }
}

static void reset_if_closing(void)
{
    if (is_set_up && trial_is_closing()) {
        app_reset(APP_RESET_HARD);
    }
}

static bool has_repl(void)
{
    return app_config->repl || shell_wants_repl();
}

static bool must_resume(void)
{
    return is_set_up && outermost_handler != NULL && shell_was_left();
}

/* Nobody would come to a board whose operator has left it at the prompt. */
static void resume_if_left(void)
{
    if (must_resume()) {
        app_reset(APP_RESET_SOFT);
    }
}

static uint64_t resume_due_ns(void)
{
    return must_resume() ? 0 : TIME_NEVER;
}

void app_request_soft_reset(void)
{
    if (!thread_is_main()) { /* whose SystemExit would end only that thread */
        app_reset(APP_RESET_SOFT);
    }
    next_reset = APP_RESET_SOFT;
}

/* As CPython has it: no value is success, a number is itself, and anything else is a message. */
static uint8_t status_of_system_exit(mp_obj_t exception)
{
    mp_obj_t value = mp_obj_exception_get_value(exception);
    if (value == mp_const_none) {
        return 0;
    }
    if (mp_obj_is_integer(value)) {
        return (uint8_t)mp_obj_get_int_truncated(value);
    }
    io_print_exit_message(value);
    return 1;
}

static bool is_a(mp_obj_t exception, const mp_obj_type_t *type)
{
    return mp_obj_exception_match(exception, MP_OBJ_FROM_PTR(type));
}

static void report_to_updater(mp_obj_t exception)
{
    if (!trial_standing().on_trial) {
        return;
    }
    static trial_reason_t reason; /* so that it keeps its value across a raise */
    reason = (trial_reason_t){0};
    mp_print_t print = {&reason, trial_add_to_reason};
    size_t count;
    size_t *places; /* a file, a line and a function for each frame, the innermost first */
    mp_obj_exception_get_traceback(exception, &count, &places);
    if (count > 0) {
        mp_printf(&print, "%q:%u: ", (qstr)places[0], (unsigned)places[1]);
    }
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) { /* The exception's text may come from Python. */
        mp_obj_print_helper(&print, exception, PRINT_EXC);
        nlr_pop();
    }
    trial_note_failure(&reason);
}

void app_note_outcome(void *exception)
{
    repl_timeout_cancel(); /* A line that was typed ahead has run. */
    if (exception == NULL) {
        next_reset = APP_RESET_NONE; /* The program caught the SystemExit. */
        exit_status = 0;
        heap_restore_reserve();
    } else if (is_a(exception, &mp_type_SystemExit)) {
        exit_status = status_of_system_exit(exception);
    } else {
        exit_status = 1;
        if (is_a(exception, &mp_type_MemoryError)) {
            heap_release_reserve();
        }
        report_to_updater(exception);
    }
}

static void prepare_interpreter(void)
{
    heap_restore_reserve();
    python_start_parts();
    mp_vfs_chdir(mp_obj_new_str_from_cstr(app_config->folder));
    mp_sys_path = mp_obj_new_list(0, NULL);
    static const char *const module_folders[] = {"", "/rom", "/rom/lib", "/lib", ".frozen"};
    for (size_t index = 0; index < MP_ARRAY_SIZE(module_folders); index++) {
        mp_obj_list_append(mp_sys_path, mp_obj_new_str_from_cstr(module_folders[index]));
    }
}

static void run_file(const char *name)
{
    mp_obj_t path = mp_obj_new_str_from_cstr(name);
    mp_store_global(MP_QSTR___file__, path);
    pyexec_file_if_exists(name);
}

static void run_program(void)
{
    exit_status = 0;
    if (app_config->script[0] != '\0') {
        mp_obj_list_append(mp_sys_argv, mp_obj_new_str_from_cstr(app_config->script));
        run_file(app_config->script);
        return;
    }
    run_file("boot.py");
    /* A tool that resets from the raw REPL wants the board to itself. */
    if (exit_status == 0 && next_reset == APP_RESET_NONE &&
        pyexec_mode_kind == PYEXEC_MODE_FRIENDLY_REPL) {
        run_file(app_config->folder[1] == '\0' ? "/main.py" : "/rom/main.py");
    }
}

static void offer_top(void)
{
    mp_obj_t system = import_built_in(qstr_from_str("lions.system"));
    mp_store_attr(MP_OBJ_FROM_PTR(&mp_module_builtins), MP_QSTR_top,
                  mp_load_attr(system, MP_QSTR_top));
}

static void run_repl(void)
{
    shell_note_repl();
    while ((pyexec_mode_kind == PYEXEC_MODE_RAW_REPL ? pyexec_raw_repl()
                                                     : pyexec_friendly_repl()) == 0) {
    }
}

/* For what is raised outside any Python frame: by the line editor, say, on a full heap. */
static bool run_guarded(void (*step)(void))
{
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        step();
        nlr_pop();
        return true;
    }
    mp_hal_set_interrupt_char(-1);
    failures_print(&mp_plat_print, handler.ret_val);
    exit_status = 1;
    /* With no reserve left, only a soft reset can make room. */
    return is_a(handler.ret_val, &mp_type_MemoryError) && !heap_release_reserve();
}

static void wait_for_network(void)
{
    mp_hal_set_interrupt_char(CHAR_CTRL_C);
    net_wait_for_address();
    mp_hal_set_interrupt_char(-1);
    mp_handle_pending(true);
}

/* A program that resets at once never reaches the VM's hook, so Ctrl-C is looked for here. */
static void pause_between_runs(void)
{
    mp_hal_set_interrupt_char(CHAR_CTRL_C);
    events_serve();
    while (last_reset == APP_RESET_DEEP_SLEEP && timer_now_ns() < deep_sleep_end_ns) {
        wait_interruptibly(deep_sleep_end_ns);
    }
    mp_hal_set_interrupt_char(-1);
    mp_handle_pending(true);
}

/* `threading` waits here for its threads, other than daemons. */
static void end_main_thread(void)
{
    mp_hal_set_interrupt_char(CHAR_CTRL_C);
    thread_call_ending();
    mp_hal_set_interrupt_char(-1);
    mp_handle_pending(true);
}

/* The supervisor does not hear of a failure after which the PD lives on. */
static void note_lasting_failure(void)
{
    failures_note_status(exit_status);
    if (!live_is_watched()) { /* There, the next save starts it again. */
        repl_timeout_start();
    }
}

static void run_until_reset(void)
{
    exit_status = 0;
    is_set_up = false;
    shell_note_start();
    failures_begin_program();
    if (is_first_run && app_config->net.wait) {
        run_guarded(wait_for_network);
    }
    run_guarded(prepare_interpreter);
    is_set_up = true;
    if (!is_first_run) {
        run_guarded(pause_between_runs);
    }
    if (exit_status == 0) {
        run_guarded(run_program);
    }
    failures_end_program();
    if (threads_exist && !has_repl() && next_reset == APP_RESET_NONE) {
        run_guarded(end_main_thread);
    }
    if (next_reset == APP_RESET_NONE) {
        trial_note_end(exit_status);
    }
    if (next_reset == APP_RESET_NONE && exit_status != 0 && !failures_was_interrupted() &&
        (has_repl() || live_is_watched())) {
        run_guarded(note_lasting_failure);
    }
    if (has_repl() && app_config->may_observe) {
        run_guarded(offer_top);
    }
    while (has_repl() && next_reset == APP_RESET_NONE && !run_guarded(run_repl)) {
    }
}

static MP_NOINLINE void run_interpreter(void)
{
    mp_init();
    readline_init0();
    nlr_buf_t handler;
    outermost_handler = &handler;
    if (nlr_push(&handler) == 0) {
        run_until_reset();
        nlr_pop();
    } else {
        mp_hal_set_interrupt_char(-1);
        pyexec_mode_kind = PYEXEC_MODE_FRIENDLY_REPL;
    }
    outermost_handler = NULL;
    failures_end_program();        /* A reset leaves it with no return. */
    keyboard_note_callback(false); /* One may have reset the app. */
    threads_stop();
    python_stop_parts();
    gc_sweep_all(); /* Finalisers close the sockets and files. */
    threads_forget();
    events_reset();
    mp_deinit();
}

/* Under `--watch`, the next save starts it again. */
static void end_program(void)
{
    if (!live_is_watched()) {
        net_drain();
        console_drain();
        failures_exit(exit_status);
    }
    console_drain();
    char text[64];
    snprintf(text, sizeof(text), "ended with status %d; waiting for a change", exit_status);
    pd_notice(text);
    while (!live_has_offer()) {
        events_wait(live_due_ns());
    }
}

void app_run(void)
{
    journal_init();
    last_reset = cause_of_start();
    if (shell_init()) {
        static python_part_t resumer = {.poll = resume_if_left, .due_ns = resume_due_ns};
        python_register(&resumer);
    }
    keyboard_init();
    clock_init();
    random_init();
    net_init();
    trial_init();
    if (trial_has_updater()) {
        static python_part_t closer = {.poll = reset_if_closing};
        python_register(&closer);
    }
    if (live_is_watched()) {
        static python_part_t reloader = {.poll = reload_if_offered, .due_ns = live_due_ns};
        python_register(&reloader);
    }
    live_take();
    for (;;) {
        heap_init(__builtin_frame_address(0));
        run_interpreter();
        is_first_run = false;
        if ((!has_repl() && next_reset == APP_RESET_NONE) || repl_timeout_has_passed()) {
            end_program();
        }
        trial_note_reset(next_reset == APP_RESET_WATCHDOG);
        last_reset = next_reset != APP_RESET_NONE ? next_reset : APP_RESET_SOFT;
        next_reset = APP_RESET_NONE;
        bool is_reload = live_take();
        if (last_reset == APP_RESET_SOFT && !is_reload) {
            mp_hal_stdout_tx_str("MPY: soft reboot\r\n");
        } else if (last_reset == APP_RESET_WATCHDOG) {
            note_watchdog("it missed its watchdog");
            pd_notice("reset by its watchdog");
        }
    }
}

void nlr_jump_fail(void *exception)
{
    (void)exception;
    pd_panic("an exception was raised with nothing to catch it");
}
