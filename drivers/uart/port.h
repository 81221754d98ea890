/*
 * Serves one serial port to one app, for its chip's driver to include.
 *
 * Maps:   the chip's registers, and the memory of lib/uart.h.
 * Trusts: not the app. Whatever that writes, it can garble only its own line.
 * Bounds: BYTES_PER_TURN in each direction for each wake-up.
 * State:  `uart_status` and `state_t`. A restart leaves the chip as it is. A byte cannot be moved
 *         and counted in one step, so a restart may lose one in either direction.
 */
#pragma once

#include "drivers/uart/config.h"
#include "lib/gpio.h"
#include "lib/uart.h"

#define BYTES_PER_TURN 64U
#define SKID_BYTES 256U /* that a peer may still send after RTS has told it to stop */
#define MODBUS_IDLE_US_MIN 1750U
#define BREAK_CHARACTERS 2
#define NOTICE_INTERVAL_NS (10 * NS_PER_S)

/* What chip_take() returns, beside a byte. */
#define TOOK_NOTHING (-1)
#define TOOK_BREAK (-2)

typedef enum {
    RTS_LOW,
    RTS_HIGH,
    RTS_LOW_WHILE_ROOM, /* in the FIFO, if the chip can do that by itself */
} rts_t;

typedef enum {
    AWAIT_NOTHING,
    AWAIT_ROOM,
    AWAIT_LAST_BIT,
} await_t;

typedef enum {
    BREAK_NONE,
    BREAK_SPACE,
    BREAK_MARK, /* so that the peer sees the next start bit */
} break_phase_t;

typedef struct {
    bool started;
    _Atomic uint8_t break_phase;
    uint64_t phase_end_ns, idle_at_ns;
} state_t;

static const uart_driver_config_t *const config = PD_CONFIG;
static struct uart_status *status;
static const uart_line_t *line;
static state_t *state;

/* The driver's part. It counts the errors that its chip finds. */
static uart_reply_t chip_check(const uart_line_t *wanted);
static void chip_empty_fifos(void);
static void chip_open(rts_t rts);
static void chip_close(rts_t rts);
static void chip_set_rts(rts_t rts);
static int chip_take(void);
static uint32_t chip_room(void);
static void chip_put(uint8_t byte);
static bool chip_has_sent_all(void);
/* Input always interrupts. Returns false if the chip cannot interrupt for `awaited` now. */
static bool chip_await(await_t awaited, bool holds_break);

static bool has_news;

static bool rts_gives_direction(void)
{
    return line->rs485 && !config->port.has_direction_pin;
}

static bool direction_level(bool is_sending)
{
    return is_sending != ((line->invert & UART_INVERT_DIRECTION) != 0);
}

static rts_t rts_now(bool is_sending)
{
    if (rts_gives_direction()) {
        return direction_level(is_sending) ? RTS_HIGH : RTS_LOW;
    }
    if (line->flow & UART_FLOW_RTS) {
        return status->is_throttled ? RTS_HIGH : RTS_LOW_WHILE_ROOM;
    }
    return RTS_LOW;
}

static void drive_direction(bool is_sending)
{
    if (rts_gives_direction()) {
        chip_set_rts(rts_now(is_sending));
    } else if (line->rs485) {
        gpio_call(config->gpio, GPIO_WRITE, config->direction_pin, direction_level(is_sending), 0);
    }
}

/* The flag is set first and cleared last, so that no restart leaves the bus driven. */
static void start_sending(void)
{
    if (!status->is_sending) {
        status->is_sending = true;
        drive_direction(true);
    }
}

static void stop_sending(void)
{
    if (status->is_sending) {
        drive_direction(false);
        state->break_phase = BREAK_NONE;
        status->bursts_sent++;
        status->is_sending = false;
        has_news = true;
    }
}

static uint32_t output_length(void)
{
    uint32_t length = config->port.requests->output_tail - status->output_head;
    return length <= UART_RING_BYTES ? length : 0;
}

static void fill_fifo(void)
{
    uint32_t before = output_length(), count = before < BYTES_PER_TURN ? before : BYTES_PER_TURN;
    for (uint32_t room = 0; count > 0; count--, room--) {
        start_sending();
        if (room == 0 && (room = chip_room()) == 0) {
            break;
        }
        /* Counted first: a byte sent twice would be left over, and break the peer's next frame. */
        uint32_t head = status->output_head;
        uint8_t byte = config->port.output[head % UART_RING_BYTES];
        status->output_head = head + 1;
        atomic_signal_fence(memory_order_seq_cst);
        chip_put(byte);
    }
    has_news |= before > UART_RING_BYTES / 2 && output_length() <= UART_RING_BYTES / 2;
}

static void enter_phase(break_phase_t phase, uint64_t characters)
{
    chip_await(AWAIT_NOTHING, phase == BREAK_SPACE);
    chip_has_sent_all(); /* A read, so that the line has changed before its time starts. */
    state->phase_end_ns = timer_now_ns() + characters * uart_character_ns(line);
    state->break_phase = phase;
}

/* Each of these three returns when it must run again, unless an interrupt comes first. */
static uint64_t continue_break(void)
{
    if (state->break_phase == BREAK_SPACE && timer_now_ns() >= state->phase_end_ns) {
        enter_phase(BREAK_MARK, 1);
    }
    if (state->break_phase == BREAK_MARK && timer_now_ns() >= state->phase_end_ns) {
        state->break_phase = BREAK_NONE;
    }
    return state->break_phase == BREAK_NONE ? TIME_NEVER : state->phase_end_ns;
}

static uint64_t transmit(void)
{
    uint64_t break_ns = continue_break();
    if (break_ns != TIME_NEVER) {
        return break_ns;
    }
    fill_fifo();
    await_t awaited = AWAIT_NOTHING;
    if (output_length() > 0) {
        awaited = AWAIT_ROOM;
    } else if (status->is_sending && !chip_has_sent_all()) {
        awaited = AWAIT_LAST_BIT;
    } else {
        stop_sending();
    }
    return chip_await(awaited, false) ? TIME_NEVER : timer_now_ns() + uart_character_ns(line) / 4;
}

static uint32_t input_length(void)
{
    return status->input_stored - config->port.requests->input_head;
}

static void store(uint8_t byte)
{
    if (input_length() >= (line->flow & UART_FLOW_RTS ? UART_RING_BYTES : line->input_bytes)) {
        status->errors.overruns++;
        return;
    }
    uint32_t place = status->input_stored % UART_RING_BYTES;
    config->port.input->bytes[place] = byte;
    config->port.input->ends_frame[place / 8] &= ~(1U << place % 8);
    status->input_stored++;
}

static void count_down(void)
{
    if (status->bytes_due > 0) {
        status->bytes_due--;
    }
}

static void end_frame(void)
{
    uint32_t end = status->input_tail, last = (end - 1) % UART_RING_BYTES;
    if (end != status->last_frame_end) {
        config->port.input->ends_frame[last / 8] |= 1U << last % 8;
        status->last_frame_end = end;
        status->frames++;
    }
    status->is_receiving = false;
    has_news = true;
}

/* Time is read before the FIFO, so a driver that runs late may join frames, but never splits one.
 */
static uint64_t receive(void)
{
    uint64_t began_ns = timer_now_ns();
    uint32_t count = 0;
    for (int taken; count < BYTES_PER_TURN && (taken = chip_take()) != TOOK_NOTHING; count++) {
        if (taken == TOOK_BREAK) {
            status->errors.breaks++;
            has_news = true;
        } else {
            status->is_receiving = true;
            store((uint8_t)taken);
            count_down();
        }
    }
    if (count > 0) {
        state->idle_at_ns = timer_now_ns() + line->idle_us * NS_PER_US;
    }
    if (status->bytes_due > 0) {
        return TIME_NEVER;
    }
    has_news |= status->input_tail != status->input_stored;
    status->input_tail = status->input_stored;
    if (status->is_receiving && began_ns >= state->idle_at_ns) {
        end_frame();
    }
    return status->is_receiving ? state->idle_at_ns : TIME_NEVER;
}

static bool must_throttle(void)
{
    uint32_t length = input_length();
    return (line->flow & UART_FLOW_RTS) &&
           (length >= line->input_bytes || length >= UART_RING_BYTES - SKID_BYTES);
}

/* It looks again after each change, since the app notifies only if it sees the flag. */
static void throttle(void)
{
    for (int look = 0; look < 2 && status->is_throttled != must_throttle(); look++) {
        status->is_throttled = !status->is_throttled;
        chip_set_rts(rts_now(status->is_sending));
    }
}

static void report_overrun(void)
{
    static uint64_t quiet_until_ns;
    if (timer_now_ns() >= quiet_until_ns) {
        quiet_until_ns = timer_now_ns() + NOTICE_INTERVAL_NS;
        pd_notice("overrun: input was lost, because it came faster than it was read");
    }
}

/* An alarm that comes too soon costs a spare wake-up, and moving it would cost a call. */
static void wake_by(uint64_t deadline_ns)
{
    static uint64_t alarm_ns;
    uint64_t now_ns = timer_now_ns();
    if (deadline_ns != TIME_NEVER && (deadline_ns < alarm_ns || alarm_ns <= now_ns)) {
        timer_set_timeout(config->timer, deadline_ns > now_ns ? deadline_ns - now_ns : 0);
        alarm_ns = deadline_ns;
    }
}

static void serve(void)
{
    if (status->is_open) {
        uint32_t overruns = status->errors.overruns;
        uint64_t input_ns = receive();
        throttle();
        uint64_t output_ns = transmit();
        wake_by(input_ns < output_ns ? input_ns : output_ns);
        if (status->errors.overruns != overruns) {
            report_overrun();
        }
    }
    if (has_news) {
        has_news = false;
        microkit_notify(config->port.channel);
    }
}

static uart_reply_t check(const uart_line_t *wanted)
{
    if (wanted->parity > UART_PARITY_ODD || wanted->stop_bits < 1 || wanted->stop_bits > 2 ||
        wanted->flow > (UART_FLOW_CTS | UART_FLOW_RTS) || wanted->rs485 > 1 ||
        wanted->invert > (UART_INVERT_TX | UART_INVERT_RX | UART_INVERT_DIRECTION) ||
        wanted->input_bytes < UART_INPUT_BYTES_MIN || wanted->input_bytes > UART_RING_BYTES ||
        (wanted->idle_us != 0 && wanted->idle_us < UART_IDLE_US_MIN) ||
        wanted->idle_us > UART_IDLE_US_MAX) {
        return UART_BAD_REQUEST;
    }
    bool directs_by_rts = wanted->rs485 && !config->port.has_direction_pin;
    if ((wanted->flow != 0 || directs_by_rts) && !config->has_handshake) {
        return UART_NO_HANDSHAKE;
    }
    if (directs_by_rts && (wanted->flow & UART_FLOW_RTS)) {
        return UART_RTS_IS_TAKEN;
    }
    if ((wanted->invert & UART_INVERT_DIRECTION) && !wanted->rs485) {
        return UART_CANNOT_INVERT;
    }
    return wanted->baud == 0 ? UART_NO_SUCH_RATE : chip_check(wanted);
}

static uart_reply_t open_port(void)
{
    uart_line_t wanted = *(const volatile uart_line_t *)&config->port.requests->line;
    uart_reply_t refusal = check(&wanted);
    if (refusal != UART_DONE) {
        return refusal;
    }
    if (wanted.idle_us == 0) {
        uint32_t us = uart_character_ns(&wanted) * 7 / 2 / NS_PER_US;
        wanted.idle_us = us > MODBUS_IDLE_US_MIN ? us : MODBUS_IDLE_US_MIN;
    }
    stop_sending();
    if (!atomic_exchange(&status->is_open, false)) { /* A restart must not use half a line. */
        chip_empty_fifos();
        status->bytes_due = 0;
    }
    status->line = wanted;
    status->is_throttled = false;
    chip_open(rts_now(false));
    if (line->rs485 && config->port.has_direction_pin) {
        drive_direction(false);
        gpio_call(config->gpio, GPIO_CONFIGURE, config->direction_pin, GPIO_OUT, GPIO_PULL_NONE);
    }
    status->is_open = true;
    return UART_DONE;
}

static void close_port(void)
{
    status->is_open = false;
    stop_sending();
    /* RTS is low before the first opening, since a high one may drive an RS-485 bus. */
    chip_close(line->flow & UART_FLOW_RTS ? RTS_HIGH : rts_now(false));
    status->input_tail = status->last_frame_end = status->input_stored;
    status->is_receiving = false;
    status->bytes_due = 0;
}

static uart_reply_t send_break(void)
{
    if (status->is_sending) {
        return UART_IS_SENDING;
    }
    start_sending();
    enter_phase(BREAK_SPACE, BREAK_CHARACTERS);
    status->breaks_sent++;
    return UART_DONE;
}

microkit_msginfo protected(microkit_channel app, microkit_msginfo request)
{
    (void)app;
    uint64_t call = microkit_msginfo_get_label(request);
    uart_reply_t reply = UART_BAD_REQUEST;
    if (call == UART_OPEN) {
        reply = open_port();
    } else if (call == UART_CLOSE || call == PD_ATTACH) {
        close_port();
        reply = UART_DONE;
    } else if (call == UART_SEND_BREAK && status->is_open) {
        reply = send_break();
    }
    serve();
    return microkit_msginfo_new(reply, 0);
}

void notified(microkit_channel channel)
{
    serve();
    if (channel == config->device.irq) {
        microkit_deferred_irq_ack(channel);
    }
}

/* Call it from init(), once the chip's registers answer. */
static void port_start(void)
{
    status = config->port.status;
    line = &status->line;
    state = (state_t *)config->state.start;
    if (!state->started) { /* The kernel does not clear memory that has a fixed address. */
        *status = (struct uart_status){0};
        state->started = true;
    }
    if (!status->is_open) {
        close_port();
        return;
    }
    count_down(); /* for the byte that the restart may have lost */
    state->idle_at_ns = timer_now_ns() + line->idle_us * NS_PER_US;
    chip_set_rts(rts_now(status->is_sending));
    drive_direction(status->is_sending);
    serve();
}
