/*
 * A display, for one client. It draws in a frame of blue, green, red and a spare byte for each
 * pixel, adds one to `drawn` and notifies. The driver shows the whole frame, and answers in kind.
 */
#pragma once

#include <stdint.h>

struct display_counts {
    _Atomic uint32_t drawn;
    _Atomic uint32_t shown;
};
