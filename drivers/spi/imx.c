/*
 * The i.MX's ECSPI controller, as the bus's master, one FIFO of bytes at a time.
 *
 * The controller raises its own selects whenever its FIFO runs dry, which would end a frame. So
 * the selects are ordinary pins, which the GPIO driver moves.
 */
#include "drivers/registers.h"
#include "drivers/spi/host.h"
#include "lib/gpio.h"
#include "lib/soc.h"

enum {
    RECEIVED = 0x00,
    TO_SEND = 0x04,
    CONTROL = 0x08,
    SHAPE = 0x0c,
    INTERRUPTS = 0x10,
    STATUS = 0x18,
};

/* CONTROL. Channel 0 serves every select. */
#define ENABLED (1U << 0)
#define EXCHANGING (1U << 2)
#define MASTER (0xfU << 4)
#define HALVINGS_SHIFT 8
#define DIVISOR_SHIFT 12
#define BYTE_BURSTS (7U << 20)
/* SHAPE */
#define SECOND_EDGE (1U << 0)
#define CLOCK_INVERTED (1U << 4)
#define MANY_BURSTS (1U << 8)
#define CLOCK_RESTS_HIGH (1U << 20)
/* STATUS and INTERRUPTS */
#define ALL_TAKEN (1U << 0)
#define HAS_RECEIVED (1U << 3)

#define FIFO_BYTES 64U
#define DIVISOR_MAX 16U
#define PATIENCE_NS (100 * NS_PER_MS)

static uint32_t control, shape; /* as last written; 0 if the controller needs a reset */
static uint64_t bit_ns;

static void configure(uint32_t hz, unsigned mode)
{
    uint32_t divisor = (config->clock_hz - 1) / hz + 1, halvings = 0;
    for (; divisor > DIVISOR_MAX; halvings++) {
        divisor = (divisor + 1) / 2;
    }
    uint32_t new_control = ENABLED | MASTER | BYTE_BURSTS | (divisor - 1) << DIVISOR_SHIFT |
                           halvings << HALVINGS_SHIFT;
    uint32_t new_shape = MANY_BURSTS | (mode & SPI_PHASE ? SECOND_EDGE : 0) |
                         (mode & SPI_POLARITY ? CLOCK_INVERTED | CLOCK_RESTS_HIGH : 0);
    if (new_control == control && new_shape == shape) {
        return;
    }
    if (control == 0) {
        write_register(CONTROL, 0); /* which empties the FIFOs */
    }
    write_register(CONTROL, new_control); /* Until it is enabled, it ignores other writes. */
    write_register(SHAPE, new_shape);
    (void)read_register(SHAPE);
    control = new_control;
    shape = new_shape;
    bit_ns = NS_PER_S * (divisor << halvings) / config->clock_hz + 1;
    task_sleep(2 * bit_ns); /* The new shape reaches the pins only with the divided clock. */
}

static void set_select(unsigned select, bool low)
{
    gpio_call(config->gpio, GPIO_WRITE, config->select_pins[select], !low, 0);
}

static bool await_status(uint32_t wanted, uint64_t deadline_ns)
{
    for (;;) {
        bool is_late = timer_now_ns() >= deadline_ns;
        if (read_register(STATUS) & wanted) {
            return true;
        }
        if (is_late) {
            return false;
        }
        write_register(INTERRUPTS, wanted);
        task_wait(deadline_ns);
        write_register(INTERRUPTS, 0);
    }
}

/* The last byte is in before the clock's last edge, and no interrupt marks that edge. */
static bool await_rest(uint64_t deadline_ns)
{
    for (bool is_late = false; !is_late; task_sleep(bit_ns)) {
        is_late = timer_now_ns() >= deadline_ns;
        if (!(read_register(CONTROL) & EXCHANGING)) {
            return true;
        }
    }
    return false;
}

/* ERR009165: a word may be sent twice if it is written during an exchange. So none is. */
static bool exchange_fifo(uint8_t *data, size_t bytes)
{
    for (size_t index = 0; index < bytes; index++) {
        write_register(TO_SEND, data[index]);
    }
    write_register(CONTROL, control | EXCHANGING);
    /* The controller pauses for a few clocks between bursts. */
    uint64_t deadline_ns = timer_now_ns() + bytes * 16 * bit_ns + PATIENCE_NS;
    if (!await_status(ALL_TAKEN, deadline_ns)) {
        return false;
    }
    for (size_t index = 0; index < bytes; index++) {
        if (!await_status(HAS_RECEIVED, deadline_ns)) {
            return false;
        }
        data[index] = (uint8_t)read_register(RECEIVED);
    }
    return await_rest(deadline_ns);
}

static bool exchange(uint8_t *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += FIFO_BYTES) {
        if (!exchange_fifo(data + done, bytes - done < FIFO_BYTES ? bytes - done : FIFO_BYTES)) {
            control = 0;
            return false;
        }
    }
    return true;
}

void init(void)
{
    for (unsigned select = 0; select < config->select_count; select++) {
        set_select(select, false);
        gpio_call(config->gpio, GPIO_CONFIGURE, config->select_pins[select], GPIO_OUT,
                  GPIO_PULL_UP);
    }
    soc_prepare(config->soc);
    write_register(CONTROL, 0); /* A restart may have left an interrupt enabled. */
    task_start(&config->device, config->timer, serve_forever);
}
