/*
 * Pins for a board that has none. The host tool drives the inputs, and reads the levels. The
 * chips on the pins are models in this PD.
 *
 * Maps:   what drivers/gpio/pins.h and drivers/gpio/stand_in.h say.
 * Trusts: the host tool.
 *
 * A waveform is played in virtual time, so its timing is exact however slow the host is.
 */
#include "drivers/gpio/stand_in.h"

#include "drivers/gpio/models/chips.h"
#include "drivers/gpio/player.h"

typedef struct {
    pin_t pins[GPIO_PINS];
    uint32_t drives[GPIO_PINS]; /* as far as the host's have been followed */
    bool levels[GPIO_PINS];     /* as the chips sense them */
    uint64_t ahead_ns;          /* of the chips' time, by all the waveforms so far */
    chip_state_t chips[CHIPS_MAX];
} state_t;

/* The chips on a pin, and which of each one's pins it is. */
typedef struct {
    uint8_t count;
    bool is_pulled_up, may_be_driven;
    struct {
        uint8_t chip, role;
    } ends[CHIPS_MAX];
} wire_t;

static state_t *state;
static wire_t wires[GPIO_PINS];
static uint64_t call_ns, waveform_ns; /* The real time stands still during a call. */

static int64_t time_of_day_s(void)
{
    return config->inputs->started_s + (int64_t)(call_ns / NS_PER_S);
}

static drive_t drive_in(uint32_t word)
{
    return word % (1U << DRIVE_BITS);
}

static moment_t moment_of(const wire_t *wire, unsigned end)
{
    unsigned chip = wire->ends[end].chip;
    return (moment_t){&config->chips[chip], config->inputs->chips[chip], state->levels,
                      wire->ends[end].role, call_ns + state->ahead_ns};
}

static uint8_t line_without_chips(unsigned pin)
{
    const pin_t *own = &pins[pin];
    drive_t host = drive_in(state->drives[pin]);
    uint8_t line = own->pull == GPIO_PULL_UP || wires[pin].is_pulled_up ? LINE_RESTS_HIGH : 0;
    if (is_driven(own)) {
        return line | LINE_IS_HELD | own->level;
    }
    return line | (host == DRIVE_NONE ? line != 0 : host == DRIVE_HIGH);
}

/* Between chips, low prevails. */
static uint8_t line_with_chips(unsigned pin)
{
    const wire_t *wire = &wires[pin];
    uint8_t line = line_without_chips(pin);
    for (unsigned end = 0; wire->may_be_driven && !is_driven(&pins[pin]) && end < wire->count;
         end++) {
        moment_t moment = moment_of(wire, end);
        drive_t chip = chip_drive(&state->chips[wire->ends[end].chip], &moment);
        if (chip == DRIVE_LOW) {
            return (line & LINE_RESTS_HIGH) | LINE_IS_HELD;
        }
        line |= chip == DRIVE_HIGH ? LINE_IS_HELD | LINE_IS_HIGH : 0;
    }
    return line;
}

/* A chip's own edges are noticed only here, when something looks at its pin. */
static bool read_level(unsigned pin)
{
    uint8_t before = config->outputs->lines[pin], line = line_with_chips(pin);
    if ((line ^ before) & LINE_IS_HIGH) {
        note_edge(pin, line & LINE_IS_HIGH ? GPIO_RISING : GPIO_FALLING);
    }
    config->outputs->lines[pin] = line;
    return line & LINE_IS_HIGH;
}

static void drive(unsigned pin)
{
    const wire_t *wire = &wires[pin];
    bool level = line_without_chips(pin) & LINE_IS_HIGH;
    if (level != state->levels[pin]) {
        state->levels[pin] = level;
        for (unsigned end = 0; end < wire->count; end++) {
            moment_t moment = moment_of(wire, end);
            chip_sense(&state->chips[wire->ends[end].chip], &moment);
        }
    }
    read_level(pin);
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
    call_ns = timer_now_ns();
    for (unsigned pin = 0; pin < GPIO_PINS; pin++) {
        uint32_t word = __atomic_load_n(&config->inputs->drives[pin], __ATOMIC_ACQUIRE);
        if (word != state->drives[pin]) {
            follow_host(pin, word);
        }
    }
}

static void end_call(void)
{
    for (uint32_t chip = 0; chip < config->chip_count; chip++) {
        for (unsigned role = 0; role < config->chips[chip].pin_count; role++) {
            read_level(config->chips[chip].pins[role]);
        }
    }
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

static uint64_t step_from(uint64_t time_ns)
{
    uint64_t passed_ns = (time_ns > waveform_ns ? time_ns - waveform_ns : 0) + WAVEFORM_STEP_NS;
    state->ahead_ns += passed_ns;
    waveform_ns += passed_ns;
    return waveform_ns;
}

void notified(microkit_channel channel)
{
    if (channel == config->device.irq) {
        microkit_irq_ack(channel);
        begin_call();
        end_call();
    }
}

static void connect_chips(void)
{
    for (uint32_t chip = 0; chip < config->chip_count; chip++) {
        for (unsigned role = 0; role < config->chips[chip].pin_count; role++) {
            wire_t *wire = &wires[config->chips[chip].pins[role]];
            wire->ends[wire->count].chip = chip;
            wire->ends[wire->count++].role = role;
            wire->is_pulled_up |= chip_pulls_up(&config->chips[chip], role);
            wire->may_be_driven |= chip_may_drive(&config->chips[chip], role);
        }
    }
}

void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    state = (state_t *)config->state.start;
    pins = state->pins;
    call_ns = timer_now_ns();
    connect_chips();
    for (unsigned pin = 0; pin < GPIO_PINS; pin++) {
        state->levels[pin] = line_without_chips(pin) & LINE_IS_HIGH;
    }
    for (unsigned pin = 0; pin < GPIO_PINS; pin++) {
        read_level(pin);
    }
    begin_call();
    announce_again();
}
