/*
 * The units of a transfer are: for its write and then its read, a head and each byte; and an
 * ending. Each bit starts by pulling the clock low. A pause between any two steps is harmless.
 */
#include "runtime/waveform/soft_i2c.h"

#include <errno.h>

#include "lib/timer.h"
#include "runtime/events.h"

/* The driver waits so long for a line to rise. After that the app sleeps, and has it look again. */
#define RISE_NS 50000
#define RETRY_NS NS_PER_MS
#define CLEARING_PULSES 9 /* after which a chip that was sending has let go */

enum {
    AS_ASKED,
    WITH_STOP,
    WITH_CLEARING,
    LETTING_GO,
};

static uint32_t half_period_ns(const soft_i2c_t *soft)
{
    return NS_PER_MS / 2 / soft->transfer->khz;
}

static void lower_clock(const soft_i2c_t *soft, score_t *score)
{
    score_level(score, soft->clock_pin, false, half_period_ns(soft) / 4, 0);
}

/* A chip may hold the clock low. */
static void raise_clock(const soft_i2c_t *soft, score_t *score, bool data)
{
    score_level(score, soft->data_pin, data, half_period_ns(soft) - half_period_ns(soft) / 4, 0);
    score_level(score, soft->clock_pin, true, 0, 0);
    score_step(score, WAVEFORM_UNTIL_HIGH, soft->clock_pin, RISE_NS, 0);
}

static int32_t exchange_bit(const soft_i2c_t *soft, score_t *score, bool bit)
{
    lower_clock(soft, score);
    raise_clock(soft, score, bit);
    return score_step(score, WAVEFORM_SAMPLE, soft->data_pin, half_period_ns(soft), 0);
}

/* If the byte is not acknowledged, the driver stops at the last step. */
static void write_byte(const soft_i2c_t *soft, score_t *score, uint8_t byte)
{
    for (unsigned bit = 8; bit-- > 0;) {
        exchange_bit(soft, score, byte >> bit & 1);
    }
    exchange_bit(soft, score, true);
    score_step(score, WAVEFORM_UNTIL_LOW, soft->data_pin, 0, 0);
}

static void read_byte(const soft_i2c_t *soft, score_t *score, uint8_t *byte, bool is_last)
{
    for (unsigned bit = 8; bit-- > 0;) {
        score_keep(exchange_bit(soft, score, true), 1, byte, bit);
    }
    exchange_bit(soft, score, is_last && soft->refuses_last_byte);
}

static void write_head(const soft_i2c_t *soft, score_t *score, bool reads)
{
    if (reads && soft->transfer->writes) {
        lower_clock(soft, score);
    }
    if (soft->starts) {
        raise_clock(soft, score, true);
        score_step(score, WAVEFORM_UNTIL_HIGH, soft->data_pin, RISE_NS, 0);
        score_level(score, soft->data_pin, true, half_period_ns(soft), 0);
        score_level(score, soft->data_pin, false, half_period_ns(soft), 0);
    }
    if (soft->sends_address) {
        write_byte(soft, score, soft->transfer->address << 1 | reads);
    }
}

static void write_ending(const soft_i2c_t *soft, score_t *score)
{
    if (soft->ending == LETTING_GO) {
        score_level(score, soft->clock_pin, true, 0, 0);
        score_level(score, soft->data_pin, true, 0, 0);
        return;
    }
    for (unsigned pulse = 0; soft->ending == WITH_CLEARING && pulse < CLEARING_PULSES; pulse++) {
        exchange_bit(soft, score, true);
    }
    lower_clock(soft, score);
    if (soft->ending != AS_ASKED || soft->transfer->stops) {
        raise_clock(soft, score, false);
        score_level(score, soft->data_pin, false, half_period_ns(soft), 0);
        score_level(score, soft->data_pin, true, half_period_ns(soft), 0);
    }
}

static size_t write_units(const soft_i2c_t *soft)
{
    return soft->transfer->writes ? 1 + soft->transfer->write_bytes : 0;
}

/* A chip that is addressed for reading starts to send, and stops only when a byte is refused. */
static size_t read_units(const soft_i2c_t *soft)
{
    const i2c_transfer_t *transfer = soft->transfer;
    bool needs_spare = transfer->read_bytes == 0 && soft->sends_address;
    return transfer->reads ? 1 + transfer->read_bytes + needs_spare : 0;
}

static void describe(sequence_t *sequence, size_t unit, score_t *score)
{
    soft_i2c_t *soft = (soft_i2c_t *)sequence;
    const i2c_transfer_t *transfer = soft->transfer;
    size_t ending = sequence->unit_count - 1, written = write_units(soft);
    if (unit == ending) {
        write_ending(soft, score);
    } else if (unit == 0 || unit == written) {
        write_head(soft, score, unit == written);
    } else if (unit < written) {
        write_byte(soft, score, transfer->data[unit - 1]);
    } else {
        uint8_t *byte = transfer->data + transfer->write_bytes + (unit - written - 1);
        read_byte(soft, score, transfer->read_bytes > 0 ? byte : &soft->spare_byte,
                  unit + 1 == ending);
    }
}

static void fail(soft_i2c_t *soft, i2c_error_t error, uint8_t ending)
{
    soft->transfer->response.error = error;
    soft->transfer->done = soft->ending == LETTING_GO;
    soft->ending = ending;
    soft->sequence.unit = soft->sequence.unit_count - 1;
    soft->sequence.step = 0;
    soft->give_up_ns = 0;
}

/* `looked_ns` is from before the driver looked, so a pause of the app cannot cause a time-out. */
static void follow_time_out(soft_i2c_t *soft, uint64_t looked_ns)
{
    const sequence_t *sequence = &soft->sequence;
    if (sequence->stopped_at.action == WAVEFORM_UNTIL_LOW) {
        soft->transfer->response.acknowledged =
            sequence->unit < write_units(soft) ? sequence->unit : 0;
        fail(soft, I2C_NACK, soft->sends_address ? WITH_STOP : AS_ASKED);
    } else if (sequence->stopped_at.pin == soft->data_pin) {
        fail(soft, I2C_TIMEOUT, WITH_CLEARING);
    } else if (soft->give_up_ns != 0 && looked_ns >= soft->give_up_ns) {
        fail(soft, I2C_TIMEOUT, LETTING_GO);
    } else {
        if (soft->give_up_ns == 0) {
            soft->give_up_ns = timer_now_ns() + soft->transfer->timeout_ms * NS_PER_MS;
        }
        soft->retry_ns = timer_now_ns() + RETRY_NS;
    }
}

uint64_t soft_i2c_due_ns(const soft_i2c_t *soft)
{
    return soft->retry_ns > sequence_due_ns() ? soft->retry_ns : sequence_due_ns();
}

static void play_on(soft_i2c_t *soft)
{
    sequence_t *sequence = &soft->sequence, before = *sequence;
    uint64_t now_ns = timer_now_ns();
    int result = now_ns < soft->retry_ns ? -EAGAIN : sequence_advance(sequence);
    if (sequence->unit != before.unit) {
        soft->give_up_ns = 0;
    }
    if (result == 0) {
        soft->transfer->done = true;
    } else if (result == -ETIMEDOUT) {
        follow_time_out(soft, now_ns);
    } else if (result != -EAGAIN) {
        bool is_refused = result == -EPERM || result == -EACCES;
        fail(soft, is_refused ? I2C_NOT_PERMITTED : I2C_OTHER, LETTING_GO);
    }
}

bool soft_i2c_advance(soft_i2c_t *soft, soft_i2c_t **under_way)
{
    if (soft->transfer->done) {
        return true;
    }
    if (*under_way == NULL) {
        soft->sequence = (sequence_t){.describe = describe,
                                      .unit_count = write_units(soft) + read_units(soft) + 1};
        *under_way = soft;
    }
    play_on(*under_way);
    if ((*under_way)->transfer->done) {
        *under_way = NULL;
        events_note();
    } else {
        events_wake_by(soft_i2c_due_ns(*under_way));
    }
    return soft->transfer->done;
}
