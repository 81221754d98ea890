/*
 * The i.MX I2C controller, as the bus's only master, with an interrupt for each byte.
 *
 * The controller cannot free a bus that a chip holds. For that, the driver has the GPIO driver
 * move the two lines.
 */
#include "drivers/i2c/host.h"
#include "lib/gpio.h"
#include "lib/soc.h"

enum {
    DIVIDER = 0x04,
    CONTROL = 0x08,
    STATUS = 0x0c,
    DATA = 0x10,
};

#define ENABLED (1U << 7)
#define MASTER (ENABLED | 1U << 6 | 1U << 5) /* with interrupts */
#define SENDING (1U << 4)
#define REFUSE_NEXT (1U << 3)
#define START_AGAIN (1U << 2)
#define BYTE_COMPLETE (1U << 7)
#define BUS_BUSY (1U << 5)
#define BUS_LOST (1U << 4)
#define INTERRUPT (1U << 1)
#define REFUSED (1U << 0)

#define KHZ_MAX 384U /* ERR007805: any faster, and the clock is low for less than 1.3 us */
#define SETTLING_NS (50 * NS_PER_US)
#define CLEARING_PULSES 9
#define BITS_PER_BYTE 9

static uint16_t divider; /* 0 while the controller is off */
static bool has_bus;

static uint16_t read_register(uintptr_t offset)
{
    return mmio_read16(config->device.registers + offset);
}

static void write_register(uintptr_t offset, uint16_t value)
{
    mmio_write16(config->device.registers + offset, value);
}

/* The upper half of the controller's table: four steps to each doubling, from 32. */
static uint16_t divider_of(uint16_t code)
{
    return code < 0x24   ? 22 + 2 * (code - 0x20)
           : code < 0x2c ? (uint16_t[]){32, 36, 40, 44, 48, 56, 64, 72}[code - 0x24]
                         : (80 + 16 * (code % 4)) << (code - 0x2c) / 4;
}

static void set_speed(uint32_t khz)
{
    uint32_t hz = 1000 * (khz < KHZ_MAX ? khz : KHZ_MAX);
    uint16_t code = 0x20;
    while (code < 0x3f && (uint64_t)divider_of(code) * hz < config->clock_hz) {
        code++;
    }
    if (divider != divider_of(code)) {
        divider = divider_of(code);
        write_register(CONTROL, 0);
        write_register(DIVIDER, code);
        write_register(STATUS, 0);
        write_register(CONTROL, ENABLED);
        task_sleep(SETTLING_NS);
    }
}

static void set_line(uint8_t pin, bool high)
{
    gpio_call(config->gpio, GPIO_WRITE, pin, high, 0);
    task_sleep(5 * NS_PER_US);
}

static bool data_line_is_high(void)
{
    return gpio_call(config->gpio, GPIO_READ, config->data_pin, 0, 0) == 0 && microkit_mr_get(0);
}

/* A chip in the middle of a byte lets the data line go within nine pulses. Then comes a stop. */
static void clear_bus(void)
{
    write_register(CONTROL, 0);
    write_register(STATUS, 0);
    divider = 0;
    has_bus = false;
    const uint8_t pins[] = {config->clock_pin, config->data_pin};
    for (unsigned line = 0; line < sizeof(pins); line++) {
        set_line(pins[line], true);
        gpio_call(config->gpio, GPIO_CONFIGURE, pins[line], GPIO_OPEN_DRAIN, GPIO_PULL_UP);
    }
    for (unsigned pulse = 0; pulse < CLEARING_PULSES && !data_line_is_high(); pulse++) {
        set_line(config->clock_pin, false);
        set_line(config->clock_pin, true);
    }
    /* With the clock high throughout: one more pulse could have the chip send another 0. */
    set_line(config->data_pin, false);
    set_line(config->data_pin, true);
    soc_prepare(config->soc);
}

/* Starts and stops raise no interrupt, and take about a bit's time. */
static i2c_error_t await_bus(uint16_t busy, uint64_t timeout_ns)
{
    uint64_t deadline_ns = timer_now_ns() + timeout_ns;
    for (bool late = false; !late; task_sleep(SETTLING_NS)) {
        late = timer_now_ns() >= deadline_ns;
        uint16_t status = read_register(STATUS);
        if (status & BUS_LOST) {
            break;
        }
        if ((status & BUS_BUSY) == busy) {
            return I2C_OK;
        }
    }
    return I2C_TIMEOUT;
}

/* There is no other master, so a lost bus is a chip that holds the data line low. */
static i2c_error_t await_byte(bool sending, uint64_t timeout_ns)
{
    /* QEMU raises no interrupt for a byte that is refused. So look again once it must be over. */
    uint64_t byte_ns = NS_PER_S * BITS_PER_BYTE * divider / config->clock_hz;
    uint64_t over_ns = timer_now_ns() + byte_ns + NS_PER_MS, deadline_ns = over_ns + timeout_ns;
    for (;;) {
        uint64_t now_ns = timer_now_ns();
        uint16_t status = read_register(STATUS);
        bool refused = sending && (status & BYTE_COMPLETE) && (status & REFUSED);
        if ((status & INTERRUPT) || (refused && now_ns >= over_ns)) {
            write_register(STATUS, 0);
            return status & BUS_LOST ? I2C_TIMEOUT : refused ? I2C_NACK : I2C_OK;
        }
        if (now_ns >= deadline_ns) {
            return I2C_TIMEOUT;
        }
        task_wait(now_ns < over_ns ? over_ns : deadline_ns);
    }
}

static i2c_error_t start(const i2c_message_t *message)
{
    if (!has_bus) {
        set_speed(message->khz);
        if (await_bus(0, message->timeout_ns) != I2C_OK) {
            return I2C_TIMEOUT;
        }
    }
    write_register(CONTROL, MASTER | SENDING | (has_bus ? START_AGAIN : 0));
    has_bus = true;
    return await_bus(BUS_BUSY, message->timeout_ns);
}

static i2c_error_t send_stop(uint64_t timeout_ns)
{
    write_register(CONTROL, ENABLED);
    has_bus = false;
    return await_bus(0, timeout_ns);
}

static i2c_error_t send(uint8_t byte, const i2c_message_t *message, uint16_t *acknowledged)
{
    write_register(DATA, byte);
    i2c_error_t error = await_byte(true, message->timeout_ns);
    *acknowledged += error == I2C_OK;
    return error;
}

/*
 * Reading the data register starts the next byte. So the controller must know one byte ahead which
 * is the last, and must stop receiving before that one is read. A chip that has been addressed
 * goes on to send, so even a read of nothing takes a byte from it.
 */
static i2c_error_t receive(const i2c_message_t *message)
{
    size_t count = message->bytes > 0 ? message->bytes : 1;
    write_register(CONTROL, MASTER | (count == 1 ? REFUSE_NEXT : 0));
    (void)read_register(DATA);
    i2c_error_t error = I2C_OK;
    for (size_t index = 0; index < count; index++) {
        if ((error = await_byte(false, message->timeout_ns)) != I2C_OK) {
            return error;
        }
        if (index + 2 == count) {
            write_register(CONTROL, MASTER | REFUSE_NEXT);
        } else if (index + 1 == count && message->stops) {
            error = send_stop(message->timeout_ns);
        } else if (index + 1 == count) {
            write_register(CONTROL, MASTER | SENDING);
        }
        uint8_t byte = (uint8_t)read_register(DATA);
        if (index < message->bytes) {
            message->data[index] = byte;
        }
    }
    return error;
}

static i2c_error_t transfer(const i2c_message_t *message, uint16_t *acknowledged)
{
    *acknowledged = 0;
    i2c_error_t error = start(message);
    if (error == I2C_OK) {
        error = send(message->address << 1 | message->reads, message, acknowledged);
    }
    if (error == I2C_OK && message->reads) {
        error = receive(message);
    }
    for (size_t index = 0; error == I2C_OK && !message->reads && index < message->bytes; index++) {
        error = send(message->data[index], message, acknowledged);
    }
    if (has_bus && (error == I2C_NACK || (error == I2C_OK && message->stops)) &&
        send_stop(message->timeout_ns) != I2C_OK) {
        error = I2C_TIMEOUT;
    }
    if (error == I2C_TIMEOUT) {
        clear_bus();
    }
    return error;
}

static void stop(void)
{
    if (has_bus && send_stop(TIMEOUT_DEFAULT_MS * NS_PER_MS) != I2C_OK) {
        clear_bus();
    }
}

/* A reset of the board, or a restart of this driver, may have cut a transfer short. */
static void clear_and_serve(void)
{
    clear_bus();
    serve_forever();
}

void init(void)
{
    soc_prepare(config->soc);
    task_start(&config->device, config->timer, clear_and_serve);
}
