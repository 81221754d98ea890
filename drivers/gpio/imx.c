/*
 * The i.MX GPIO banks.
 *
 * Maps:   the banks' registers, and what drivers/gpio/pins.h says.
 * Bounds: a pin's interrupt is masked from an edge until its client takes it, and the bank keeps
 *         one more edge meanwhile. So a chattering line costs only as much as its own app can take.
 *         The timing of a pulse takes two interrupts.
 */
#include <arch.h>

#include "drivers/gpio/player.h"
#include "lib/soc.h"

enum {
    OUTPUTS = 0x00,
    DIRECTIONS = 0x04,
    INPUTS = 0x08,
    TRIGGERS = 0x0c, /* two bits a pin, so two registers */
    UNMASKED = 0x14,
    EVENTS = 0x18,
    ANY_EDGE = 0x1c,
};

#define BANK_BYTES 0x10000
#define TRIGGER_RISING 2U
#define TRIGGER_FALLING 3U
#define TICK_FRACTION_BITS 16

typedef struct {
    pin_t pins[GPIO_PINS];
    bool started;
} state_t;

/* Copies of the registers. To read one takes longer than some steps of a waveform may. */
static uint32_t outputs[GPIO_BANKS], directions[GPIO_BANKS];
static uintptr_t last_written;
static uint64_t first_tick, tick_length;

static uintptr_t register_of(unsigned pin, uintptr_t offset)
{
    return config->device.registers + (uintptr_t)pin / 32 * BANK_BYTES + offset;
}

static void set_field(uintptr_t address, unsigned shift, uint32_t mask, uint32_t value)
{
    mmio_write32(address, (mmio_read32(address) & ~(mask << shift)) | value << shift);
}

static void set_bit(unsigned pin, uintptr_t offset, bool value)
{
    set_field(register_of(pin, offset), pin % 32, 1, value);
}

static void set_copied_bit(unsigned pin, uintptr_t offset, uint32_t *copies, bool value)
{
    uint32_t *copy = &copies[pin / 32];
    *copy = (*copy & ~(1U << pin % 32)) | (uint32_t)value << pin % 32;
    last_written = register_of(pin, offset);
    mmio_write32(last_written, *copy);
}

static bool read_level(unsigned pin)
{
    const pin_t *own = &pins[pin];
    return is_driven(own) ? own->level : mmio_read32(register_of(pin, INPUTS)) >> pin % 32 & 1;
}

/* The level first, so that a new output does not glitch. */
static void drive(unsigned pin)
{
    bool drives = is_driven(&pins[pin]);
    if (drives) {
        set_copied_bit(pin, OUTPUTS, outputs, pins[pin].level);
    }
    if (drives != (directions[pin / 32] >> pin % 32 & 1)) {
        set_copied_bit(pin, DIRECTIONS, directions, drives);
    }
}

static void begin_call(void)
{
}

/* A read completes posted writes. */
static void end_call(void)
{
    if (last_written != 0) {
        (void)mmio_read32(last_written);
        last_written = 0;
    }
}

static bool use_pad(unsigned pin, gpio_pull_t pull)
{
    end_call();
    return microkit_msginfo_get_label(pd_call(config->soc, SOC_USE_AS_GPIO, pin | pull << 8)) == 0;
}

static unsigned wanted_edges(const pin_t *pin)
{
    return is_timing(pin) ? BOTH_EDGES : pin->watched;
}

static bool may_interrupt(const pin_t *pin)
{
    return is_timing(pin) || (pin->watched != 0 && pin->edge_count == 0);
}

static void set_trigger(unsigned pin)
{
    unsigned edges = wanted_edges(&pins[pin]);
    set_field(register_of(pin, TRIGGERS + pin % 32 / 16 * sizeof(uint32_t)), pin % 16 * 2, 3,
              edges == GPIO_RISING ? TRIGGER_RISING : TRIGGER_FALLING);
    set_bit(pin, ANY_EDGE, edges == BOTH_EDGES);
}

static void listen_anew(unsigned pin)
{
    set_bit(pin, UNMASKED, false);
    set_trigger(pin);
    mmio_write32(register_of(pin, EVENTS), 1U << pin % 32); /* Changing the trigger may set it. */
    set_bit(pin, UNMASKED, may_interrupt(&pins[pin]));
}

static void listen_again(unsigned pin)
{
    set_bit(pin, UNMASKED, true);
}

static void start_playing(void)
{
    first_tick = arch_counter();
}

/* With no division, which would take as long as a short step. */
static uint64_t played_ns(void)
{
    return (arch_counter() - first_tick) * tick_length >> TICK_FRACTION_BITS;
}

static uint64_t step_from(uint64_t time_ns)
{
    uint64_t now_ns;
    do {
        now_ns = played_ns();
    } while (now_ns < time_ns);
    return now_ns;
}

/* The event is cleared last, so a restart at any point loses no edge. */
static void serve_event(unsigned pin)
{
    pin_t *own = &pins[pin];
    unsigned edges = wanted_edges(own);
    bool was_timing = is_timing(own);
    note_edge(pin, edges != BOTH_EDGES ? edges : read_level(pin) ? GPIO_RISING : GPIO_FALLING);
    if (was_timing && !is_timing(own)) {
        set_trigger(pin);
    }
    set_bit(pin, UNMASKED, may_interrupt(own));
    mmio_write32(register_of(pin, EVENTS), 1U << pin % 32);
    /* An end that came while the start was served was cleared with it. */
    if (own->pulse == GPIO_PULSE_BEGUN && read_level(pin) != own->pulse_level) {
        note_edge(pin, own->pulse_level ? GPIO_FALLING : GPIO_RISING);
        listen_anew(pin);
    }
}

/* A bank has one interrupt for each half. */
void notified(microkit_channel channel)
{
    unsigned half = channel - config->device.irq;
    if (half >= 2 * GPIO_BANKS) {
        return;
    }
    unsigned first = half / 2 * 32;
    uint32_t events = mmio_read32(register_of(first, EVENTS));
    for (events &= mmio_read32(register_of(first, UNMASKED)); events != 0; events &= events - 1) {
        serve_event(first + __builtin_ctz(events));
    }
    microkit_irq_ack(channel);
}

/* Pins that the boot loader drives, such as the PHY's reset, stay as they are. */
void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    state_t *state = (state_t *)config->state.start;
    pins = state->pins;
    tick_length = (NS_PER_S << TICK_FRACTION_BITS) / arch_counter_hz();
    soc_prepare(config->soc);
    for (unsigned first = 0; first < GPIO_PINS; first += 32) {
        outputs[first / 32] = mmio_read32(register_of(first, OUTPUTS));
        directions[first / 32] = mmio_read32(register_of(first, DIRECTIONS));
        if (!state->started) {
            mmio_write32(register_of(first, UNMASKED), 0);
        }
    }
    state->started = true;
    announce_again();
}
