/* What a model is shown when it senses an edge, or is asked how it drives a pin. */
#pragma once

#include "drivers/gpio/models/config.h"
#include "lib/timer.h"

typedef struct {
    const chip_t *chip;
    const volatile uint8_t *input;
    const bool *levels; /* of every pin, as they would be if no chip drove them */
    unsigned role;      /* the index, among the chip's pins, of the one that it is about */
    uint64_t now_ns;
} moment_t;

static inline bool level_at(const moment_t *moment, unsigned role)
{
    return moment->levels[moment->chip->pins[role]];
}

static inline const volatile sensed_t *sensed_at(const moment_t *moment)
{
    return (const volatile sensed_t *)moment->input;
}
