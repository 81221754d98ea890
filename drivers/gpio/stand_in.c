/*
 * Pins for a board that has none. The host tool drives the inputs, and reads the levels.
 *
 * Maps:   what drivers/gpio/pins.h and drivers/gpio/stand_in.h say.
 * Trusts: the host tool.
 *
 * A waveform is played in virtual time, so its timing is exact however slow the host is.
 */
#include "drivers/gpio/stand_in.h"

#include "drivers/gpio/player.h"

typedef struct {
    pin_t pins[GPIO_PINS];
    uint32_t drives[GPIO_PINS]; /* as far as the host's have been followed */
} state_t;

static state_t *state;
static uint64_t waveform_ns;

static drive_t drive_in(uint32_t word)
{
    return word % (1U << DRIVE_BITS);
}

static uint8_t line_of(unsigned pin)
{
    const pin_t *own = &pins[pin];
    drive_t host = drive_in(state->drives[pin]);
    uint8_t line = own->pull == GPIO_PULL_UP ? LINE_RESTS_HIGH : 0;
    if (is_driven(own)) {
        return line | LINE_IS_HELD | own->level;
    }
    return line | (host == DRIVE_NONE ? line != 0 : host == DRIVE_HIGH);
}

static void drive(unsigned pin)
{
    uint8_t before = config->outputs->lines[pin], line = line_of(pin);
    if ((line ^ before) & LINE_IS_HIGH) {
        note_edge(pin, line & LINE_IS_HIGH ? GPIO_RISING : GPIO_FALLING);
    }
    config->outputs->lines[pin] = line;
}

static bool read_level(unsigned pin)
{
    return config->outputs->lines[pin] & LINE_IS_HIGH;
}

/* Each change but the last, which is known, is taken for an edge. So no pulse is too short. */
static void follow_host(unsigned pin, uint32_t word)
{
    uint32_t changes = (word - (state->drives[pin] >> DRIVE_BITS << DRIVE_BITS)) >> DRIVE_BITS;
    if (changes > EDGES_KEPT_MAX) {
        changes = EDGES_KEPT_MAX + changes % 2;
    }
    while (changes-- > 1) {
        drive_t opposite = read_level(pin) ? DRIVE_LOW : DRIVE_HIGH;
        state->drives[pin] = ((word >> DRIVE_BITS) - changes) << DRIVE_BITS | opposite;
        drive(pin);
    }
    state->drives[pin] = word;
    drive(pin);
}

/* A call may overtake the interrupt, and must still see what the host has set. */
static void begin_call(void)
{
    for (unsigned pin = 0; pin < GPIO_PINS; pin++) {
        uint32_t word = __atomic_load_n(&config->inputs->drives[pin], __ATOMIC_ACQUIRE);
        if (word != state->drives[pin]) {
            follow_host(pin, word);
        }
    }
}

static void end_call(void)
{
}

static bool use_pad(unsigned pin, gpio_pull_t pull)
{
    (void)pin, (void)pull;
    return true;
}

static void listen_anew(unsigned pin)
{
    (void)pin;
}

static void listen_again(unsigned pin)
{
    (void)pin;
}

static void start_playing(void)
{
    waveform_ns = 0;
}

static uint64_t played_ns(void)
{
    return waveform_ns;
}

static void play_until(uint64_t time_ns)
{
    waveform_ns = time_ns > waveform_ns ? time_ns : waveform_ns;
}

static void pass_a_step(void)
{
    play_until(waveform_ns + WAVEFORM_STEP_NS);
}

void notified(microkit_channel channel)
{
    if (channel == config->device.irq) {
        microkit_irq_ack(channel);
        begin_call();
    }
}

void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    state = (state_t *)config->state.start;
    pins = state->pins;
    for (unsigned pin = 0; pin < GPIO_PINS; pin++) {
        drive(pin);
    }
    begin_call();
    announce_again();
}
