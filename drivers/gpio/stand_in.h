/* The memory by which the host tool and the stand-in driver meet. Each part has one writer. */
#pragma once

#include "drivers/gpio/config.h"

#define DRIVE_BITS 2

/* The tool's. It raises the driver's interrupt after each change of a drive. */
struct gpio_inputs {
    uint32_t drives[GPIO_PINS]; /* a drive_t, and above it the count of its changes */
    uint8_t chips[CHIPS_MAX][CHIP_INPUT_BYTES];
    int64_t started_s; /* the time of day */
};

#define LINE_IS_HIGH 1U
#define LINE_IS_HELD 2U    /* by the board or a chip, so that the host's drive does not count */
#define LINE_RESTS_HIGH 4U /* when nothing drives it */

/* The driver's. */
struct gpio_outputs {
    uint8_t lines[GPIO_PINS];
};
