/* What the classes and functions that play waveforms have in common. */
#pragma once

#include "modules/machine/bus_calls.h"
#include "modules/machine/machine.h"

#include "runtime/gpio.h"
#include "runtime/waveform/sequence.h"

/* As Pin(id, mode, value=level), with a pull-up for an open drain. Returns the pin's number. */
uint8_t set_up_pin(mp_obj_t id, gpio_mode_t mode, bool level);

/* For an error of sequence_advance(), but -EAGAIN. */
_Noreturn void raise_playing_error(const sequence_t *sequence, int error);

/* Other code may run while it waits. Returns what sequence_advance() last did. */
int play_to_end(sequence_t *sequence);
