/* machine.freq and the sleeps. An app shares the processor, so these affect only the app. */
#include "micropython-port/callbacks.h"
#include "micropython-port/interpreter.h"
#include "micropython-port/module.h"
#include "modules/machine/machine.h"

#include "lib/timer.h"

/* The rate of time.ticks_cpu(), which is the only clock that a PD can see. */
static mp_obj_t frequency(size_t count, const mp_obj_t *arguments)
{
    if (count == 0) {
        return mp_obj_new_int_from_uint(arch_counter_hz());
    }
    if (mp_obj_get_int(arguments[0]) <= 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("a frequency must be positive"));
    }
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_frequency_obj, 0, 2, frequency);

static uint64_t end_of_sleep_ns(size_t count, const mp_obj_t *arguments)
{
    mp_int_t ms = count > 0 ? mp_obj_get_int(arguments[0]) : MP_SSIZE_MAX;
    if (ms < 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("a sleep cannot be negative"));
    }
    bool is_endless = (uint64_t)ms > TIME_NEVER / NS_PER_MS;
    return is_endless ? TIME_NEVER : timer_add_ns(timer_now_ns(), ms * NS_PER_MS);
}

/* A callback is what an interrupt is on other boards, so it ends the sleep. */
static mp_obj_t light_sleep(size_t count, const mp_obj_t *arguments)
{
    uint64_t end_ns = end_of_sleep_ns(count, arguments);
    unsigned callbacks_before = callbacks_started;
    do {
        wait_interruptibly(end_ns);
    } while (callbacks_started == callbacks_before && timer_now_ns() < end_ns);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_light_sleep_obj, 0, 1, light_sleep);

static mp_obj_t deep_sleep(size_t count, const mp_obj_t *arguments)
{
    app_sleep_deeply(end_of_sleep_ns(count, arguments));
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_deep_sleep_obj, 0, 1, deep_sleep);
