/* machine.time_pulse_us. The driver notes the time of each edge, and the app sleeps meanwhile. */
#include "extmod/modmachine.h"
#include "py/runtime.h"

#include "micropython-port/threads.h"
#include "modules/machine/gpio/playing.h"

#include "lib/timer.h"

#define TIMEOUT_DEFAULT_US 1000000
#define NEVER_BEGAN (-2)
#define NEVER_ENDED (-1)

static mp_int_t await_pulse(uint8_t pin, uint64_t timeout_ns)
{
    int known = GPIO_PULSE_AWAITED;
    for (uint64_t deadline_ns = timer_now_ns() + timeout_ns;; wait_interruptibly(deadline_ns)) {
        uint64_t now_ns = timer_now_ns(), length_ns;
        int pulse = gpio_read_pulse(pin, &length_ns);
        if (pulse == GPIO_PULSE_ENDED) {
            return length_ns > timeout_ns ? NEVER_ENDED : (mp_int_t)(length_ns / NS_PER_US);
        }
        if (pulse == GPIO_PULSE_BEGUN && known != pulse) {
            known = pulse;
            deadline_ns = timer_now_ns() + timeout_ns;
        } else if (now_ns >= deadline_ns) {
            return known == GPIO_PULSE_BEGUN ? NEVER_ENDED : NEVER_BEGAN;
        }
    }
}

/* A Signal or a PinBase has no driver, so MicroPython's own loop reads it. */
static mp_obj_t time_pulse(size_t count, const mp_obj_t *arguments)
{
    if (!mp_obj_is_exact_type(arguments[0], &machine_gpio_pin_type)) {
        mp_obj_t polling = MP_OBJ_FROM_PTR(&machine_time_pulse_us_obj);
        return mp_call_function_n_kw(polling, count, 0, arguments);
    }
    uint8_t pin = machine_pin_number(arguments[0]);
    uint64_t timeout_us =
        count > 2 ? within(arguments[2], 0, INT32_MAX, "timeout_us") : TIMEOUT_DEFAULT_US;
    CLAIM_FOR_BLOCK(threads_exist ? arguments[0] : NULL); /* The driver times one pulse a pin. */
    int started = gpio_time_pulse(pin, mp_obj_is_true(arguments[1]), true);
    if (started == -ENOTSUP) {
        mp_raise_ValueError(MP_ERROR_TEXT("this pin is an SPI select, and so only an output"));
    }
    if (started < 0) {
        raise_pin_not_granted(pin);
    }
    /* If Ctrl-C ends this, the driver stops timing by itself after the next pulse. */
    mp_int_t result = await_pulse(pin, timeout_us * NS_PER_US);
    if (result < 0) {
        gpio_time_pulse(pin, false, false);
    }
    return mp_obj_new_int(result);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(machine_time_pulse_obj, 2, 3, time_pulse);
