/*
 * What every GPIO driver has in common. Each pin answers only to the client that the system file
 * gives it to.
 *
 * Maps:   for each app, a page of news and the steps of its waveforms.
 * Trusts: no client.
 * State:  each pin's settings, and the edges that its client has not taken.
 */
#pragma once

#include "drivers/gpio/config.h"
#include "lib/gpio.h"
#include "lib/timer.h"

#define BOTH_EDGES (GPIO_RISING | GPIO_FALLING)
#define EDGES_KEPT_MAX 1024U /* even, so that edges that are dropped go in pairs */

typedef struct {
    uint8_t mode, level, pull;
    bool has_pad;
    uint8_t watched;
    uint8_t oldest_edge; /* When both edges are watched, those after it alternate. */
    uint16_t edge_count;
    uint8_t pulse; /* a gpio_pulse_t */
    bool pulse_level;
    uint64_t pulse_ns; /* when it began; once it has ended, its length */
} pin_t;

/* The driver's part. */
static bool use_pad(unsigned pin, gpio_pull_t pull); /* false if it has no such pull */
static void drive(unsigned pin);                     /* as its mode and level say */
static bool read_level(unsigned pin);
static void listen_anew(unsigned pin);  /* Other edges are wanted: forget earlier ones. */
static void listen_again(unsigned pin); /* Its client has taken an edge. */
static void begin_call(void);
static void end_call(void); /* The pins must have changed when it returns. */

static const gpio_driver_config_t *const config = PD_CONFIG;

/* The start of the driver's state. */
static pin_t *pins;

/* An open drain is an output only while it is low. */
static bool is_driven(const pin_t *pin)
{
    return pin->mode == GPIO_OUT || (pin->mode == GPIO_OPEN_DRAIN && !pin->level);
}

static bool is_timing(const pin_t *pin)
{
    return pin->pulse == GPIO_PULSE_AWAITED || pin->pulse == GPIO_PULSE_BEGUN;
}

static void announce_edges(unsigned pin)
{
    config->news[config->owners[pin]]->has_edges = true;
    microkit_notify(config->owners[pin]);
}

static void time_edge(pin_t *own, bool level)
{
    bool begins = own->pulse == GPIO_PULSE_AWAITED, is_inside = level == own->pulse_level;
    uint64_t now_ns = timer_now_ns();
    /* One that was over before its first interrupt was served has the length 0. */
    own->pulse_ns = !begins ? now_ns - own->pulse_ns : is_inside ? now_ns : 0;
    own->pulse = begins && is_inside ? GPIO_PULSE_BEGUN : GPIO_PULSE_ENDED;
}

/* For the driver to call. */
static void note_edge(unsigned pin, unsigned edge)
{
    pin_t *own = &pins[pin];
    if (is_timing(own)) {
        time_edge(own, edge == GPIO_RISING);
        microkit_notify(config->owners[pin]);
    }
    if (!(own->watched & edge)) {
        return;
    }
    if (own->edge_count == 0) {
        own->oldest_edge = edge;
    }
    own->edge_count = own->edge_count < EDGES_KEPT_MAX ? own->edge_count + 1 : EDGES_KEPT_MAX - 1;
    if (own->edge_count == 1) {
        announce_edges(pin);
    }
}

static microkit_msginfo take_edges(microkit_channel client)
{
    uint64_t words[2][GPIO_PIN_WORDS] = {0};
    bool has_more = false;
    for (unsigned pin = 0; pin < GPIO_PINS; pin++) {
        pin_t *own = &pins[pin];
        if (config->owners[pin] == client && own->edge_count != 0) {
            words[own->oldest_edge == GPIO_FALLING][pin / 64] |= 1ULL << pin % 64;
            listen_again(pin);
            own->oldest_edge ^= own->watched == BOTH_EDGES ? BOTH_EDGES : 0;
            has_more |= --own->edge_count != 0;
        }
    }
    config->news[client]->has_edges = has_more;
    for (unsigned word = 0; word < 2 * GPIO_PIN_WORDS; word++) {
        microkit_mr_set(word, words[word / GPIO_PIN_WORDS][word % GPIO_PIN_WORDS]);
    }
    return microkit_msginfo_new(0, 2 * GPIO_PIN_WORDS);
}

static uint64_t configure(unsigned pin, uint8_t mode, uint8_t pull)
{
    if (mode > GPIO_OPEN_DRAIN || pull > GPIO_PULL_DOWN) {
        return PD_BAD_REQUEST;
    }
    pin_t *own = &pins[pin], before = *own;
    own->mode = mode;
    own->pull = pull;
    drive(pin);
    if (use_pad(pin, pull)) {
        own->has_pad = true;
        return 0;
    }
    own->mode = before.mode;
    own->pull = before.pull;
    drive(pin);
    return GPIO_NO_SUCH_PULL;
}

static void write_level(unsigned pin, bool level)
{
    pins[pin].level = level;
    drive(pin);
}

static void watch(unsigned pin, uint8_t edges)
{
    pins[pin].edge_count = 0;
    pins[pin].watched = edges;
    listen_anew(pin);
}

/* A pulse that is already under way is timed from now. */
static void time_pulse(unsigned pin, bool level, bool starts)
{
    pin_t *own = &pins[pin];
    own->pulse_level = level;
    own->pulse = starts ? GPIO_PULSE_AWAITED : GPIO_PULSE_NONE;
    listen_anew(pin);
    if (starts && read_level(pin) == level) {
        listen_anew(pin); /* Its first edge may have come just now, and must not end it. */
        time_edge(own, level);
    }
}

static microkit_msginfo serve_pin(microkit_channel client, uint64_t call, uint64_t word)
{
    uint8_t pin = word, first = word >> 8, second = word >> 16;
    bool is_app = config->news[client] != NULL;
    if (pin >= GPIO_PINS || config->owners[pin] != client) {
        return microkit_msginfo_new(GPIO_NOT_GRANTED, 0);
    }
    if (call == GPIO_CONFIGURE) {
        return microkit_msginfo_new(configure(pin, first, second), 0);
    }
    if (call != GPIO_WRITE && !pins[pin].has_pad) {
        configure(pin, GPIO_IN, GPIO_PULL_NONE);
    }
    if (call == GPIO_READ) {
        microkit_mr_set(0, read_level(pin));
        return microkit_msginfo_new(0, 1);
    }
    if (call == GPIO_READ_PULSE) {
        microkit_mr_set(0, pins[pin].pulse);
        microkit_mr_set(1, pins[pin].pulse_ns);
        return microkit_msginfo_new(0, 2);
    }
    if (call == GPIO_WRITE) {
        write_level(pin, first != 0);
    } else if (call == GPIO_WATCH && is_app && first <= BOTH_EDGES) {
        watch(pin, first);
    } else if (call == GPIO_TIME_PULSE && is_app) {
        time_pulse(pin, first != 0, second != 0);
    } else {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    return microkit_msginfo_new(0, 0);
}

/* In drivers/gpio/player.h. */
static microkit_msginfo play(microkit_channel client, uint32_t first, uint32_t end);

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    uint64_t call = microkit_msginfo_get_label(request), word = microkit_mr_get(0);
    bool is_app = config->news[client] != NULL;
    begin_call();
    microkit_msginfo reply;
    if (call == GPIO_TAKE_EDGES && is_app) {
        reply = take_edges(client);
    } else if (call == GPIO_PLAY && is_app) {
        reply = play(client, word, word >> 32);
    } else {
        reply = serve_pin(client, call, word);
    }
    end_call();
    return reply;
}

/* For init(). The last instance may have been stopped before it told a client. */
static void announce_again(void)
{
    for (unsigned pin = 0; pin < GPIO_PINS; pin++) {
        if (pins[pin].edge_count != 0 || pins[pin].pulse != GPIO_PULSE_NONE) {
            announce_edges(pin);
        }
    }
}
