/* Pins: protected calls to the GPIO driver. A pin's number is 32 for each bank before its own. */
#pragma once

#include "lib/pd.h"

#define GPIO_PIN_WORDS 3 /* for a bit for each pin */

/* A call's one word holds a pin in its lowest byte, and the rest in the bytes above. */
typedef enum {
    GPIO_CONFIGURE,  /* mode, pull */
    GPIO_READ,       /* -> level */
    GPIO_WRITE,      /* level; an input keeps it for when it becomes an output */
    GPIO_WATCH,      /* edges, or none */
    GPIO_TAKE_EDGES, /* no pin -> the pins that have risen, then those that have fallen */
    GPIO_TIME_PULSE, /* level, whether to start or to give up */
    GPIO_READ_PULSE, /* -> a gpio_pulse_t, the pulse's length in ns */
    GPIO_PLAY,       /* no pin: see lib/waveform.h */
} gpio_call_t;

/* Labels of replies, beside 0 and PD_BAD_REQUEST. */
#define GPIO_NOT_GRANTED 2
#define GPIO_NO_SUCH_PULL 3

typedef enum {
    GPIO_IN,
    GPIO_OUT,
    GPIO_OPEN_DRAIN,
} gpio_mode_t;

typedef enum {
    GPIO_PULL_NONE,
    GPIO_PULL_UP,
    GPIO_PULL_DOWN,
} gpio_pull_t;

#define GPIO_RISING 1U
#define GPIO_FALLING 2U

/* How far the timing of a pulse has come. Each change is an event. */
typedef enum {
    GPIO_PULSE_NONE,
    GPIO_PULSE_AWAITED,
    GPIO_PULSE_BEGUN,
    GPIO_PULSE_ENDED,
} gpio_pulse_t;

/* A client maps this read-only, so that it can look with no call. */
struct gpio_news {
    _Atomic bool has_edges;
    _Atomic uint64_t rested_ns; /* when it may play its next waveform */
};

/* Returns the reply's label. */
static inline uint64_t gpio_call(microkit_channel gpio, gpio_call_t call, uint8_t pin,
                                 uint8_t first, uint8_t second)
{
    return microkit_msginfo_get_label(pd_call(gpio, call, pin | first << 8 | second << 16));
}
