#include "modules/machine/gpio/playing.h"

#include <stdio.h>

#include "lib/timer.h"

static void require_waveforms(void)
{
    if (!sequence_is_granted()) {
        raise_with_cause(EPERM, "this app may not play signals on its pins: remove "
                                "gpio.waveforms = false from system.toml");
    }
}

uint8_t set_up_pin(mp_obj_t id, gpio_mode_t mode, bool level)
{
    require_waveforms();
    const mp_obj_t arguments[] = {
        MP_OBJ_NEW_SMALL_INT(machine_pin_number(id)),
        MP_OBJ_NEW_SMALL_INT(mode),
        MP_OBJ_NEW_SMALL_INT(mode == GPIO_OPEN_DRAIN ? GPIO_PULL_UP : -1),
        MP_OBJ_NEW_QSTR(MP_QSTR_value),
        mp_obj_new_bool(level),
    };
    mp_call_function_n_kw(MP_OBJ_FROM_PTR(&machine_gpio_pin_type), 3, 1, arguments);
    return MP_OBJ_SMALL_INT_VALUE(arguments[0]);
}

void raise_playing_error(const sequence_t *sequence, int error)
{
    require_waveforms();
    uint8_t pin = sequence->stopped_at.pin;
    if (error == -EPERM) {
        raise_pin_not_granted(pin);
    }
    if (error == -EIO) {
        raise_with_cause(EIO, "the pins' driver was restarted in the middle of a signal");
    }
    char cause[96];
    if (error == -ETIMEDOUT) {
        snprintf(cause, sizeof(cause), "the chip on pin %d does not answer", pin);
        raise_with_cause(ETIMEDOUT, cause);
    }
    if (error == -ETIME) {
        snprintf(cause, sizeof(cause), "the signal on pin %d was played late, and given up", pin);
        raise_with_cause(EIO, cause);
    }
    raise_errno(-error);
}

int play_to_end(sequence_t *sequence)
{
    int result;
    while ((result = sequence_advance(sequence)) == -EAGAIN) {
        wait_interruptibly(sequence_due_ns());
    }
    return result;
}
