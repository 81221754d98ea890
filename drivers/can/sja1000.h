/*
 * NXP's SJA1000 CAN controller, in its PeliCAN mode. A driver supplies the way to its registers,
 * and an init() that ends with resume(). It accepts every frame, since the virtualiser does the
 * filtering.
 *
 * Maps:      its registers, and the two regions that it shares with the virtualiser.
 * Trusts:    the virtualiser.
 * Remembers: how far it has come with a frame in each direction. A restart leaves the controller
 *            running, and repeats no frame. Where it cannot tell whether one was lost, it says so.
 */
#pragma once

#include <string.h>

#include "drivers/can/config.h"
#include "lib/can_link.h"
#include "lib/pd.h"
#include "lib/step.h"

static const can_driver_config_t *const config = PD_CONFIG;

static uint8_t read_register(uint32_t offset);
static void write_register(uint32_t offset, uint8_t value);
/* In reset mode: sets CLOCK_DIVIDER, with DIVIDER_PELICAN, and OUTPUT_CONTROL to suit the wiring.
 */
static void set_up_pins(void);
/* Lowers the line and lets it rise anew: QEMU's PLIC forgets a card whose line has stayed high. */
static void renew_interrupt(void);

enum {
    MODE = 0,
    COMMAND = 1,
    STATUS = 2,
    INTERRUPTS = 3,
    INTERRUPT_MASK = 4,
    TIMING_0 = 6,
    TIMING_1 = 7,
    OUTPUT_CONTROL = 8,
    ARBITRATION_LOST = 11,
    WARNING_LIMIT = 13,
    RECEIVE_ERRORS = 14,
    TRANSMIT_ERRORS = 15,
    FRAME = 16,           /* written to send, and read to receive */
    ACCEPTANCE_MASK = 20, /* four bytes, in reset mode */
    CLOCK_DIVIDER = 31,
};

#define MODE_RESET 1U
#define MODE_LISTEN_ONLY 2U
#define MODE_NEEDS_NO_ACKNOWLEDGEMENT 4U
#define MODE_SLEEP 0x10U
#define COMMAND_SEND 1U
#define COMMAND_ABORT 2U
#define COMMAND_RELEASE 4U
#define COMMAND_CLEAR_OVERRUN 8U
#define STATUS_HAS_FRAME 1U
#define STATUS_OVERRUN 2U
#define STATUS_MAY_SEND 4U
#define STATUS_WAS_SENT 8U
#define STATUS_BUS_OFF 0x80U
#define INTERRUPT_FOR_FRAMES 0x0bU /* received, sent, overrun */
#define INTERRUPT_FOR_STATE 0x24U  /* into or out of warning, bus-off and error passive */
#define INTERRUPT_ARBITRATION_LOST 0x40U
#define DIVIDER_PELICAN 0x80U
#define FRAME_EXTENDED 0x80U
#define FRAME_REMOTE 0x40U
#define FRAME_IS_PADDING 0x30U /* Silicon never sets these. emulated_card.py says why it does. */
#define FRAME_LENGTH 0x0fU
#define FIFO_BYTES 64
#define ERRORS_FOR_WARNING 96U
#define ERRORS_FOR_PASSIVE 128U
#define ERRORS_FOR_BUS_OFF 256U
#define RESET_TRIES 100

typedef struct {
    uint32_t is_known;      /* whether the controller has been set up since the power came on */
    uint32_t is_running;    /* whether it is out of reset, unless it has gone bus-off */
    uint32_t mode;          /* that it was started in */
    uint32_t begun;         /* the number of the last frame that was to be sent */
    uint32_t is_commanded;  /* whether the controller is known to have got that frame */
    uint32_t is_unreleased; /* whether `taken` may still be in the controller as well */
    can_frame_t taken;
} state_t;

static volatile state_t *state;
static const struct can_orders *orders;
static struct can_report *report;
static uint8_t interrupt_mask;
static bool has_news;

/* The read makes sure that the command has arrived, and gives it the time that it needs. */
static uint8_t command(uint8_t bits)
{
    write_register(COMMAND, bits);
    return read_register(STATUS);
}

static bool is_sending(void)
{
    return state->begun != report->finished;
}

static void finish(can_outcome_t outcome)
{
    report->outcome = outcome;
    report->finished = state->begun;
    has_news = true;
}

static void follow_sending(uint8_t status)
{
    if (!is_sending()) {
        return;
    }
    if (!(status & (STATUS_MAY_SEND | STATUS_BUS_OFF))) {
        state->is_commanded = true;
    } else if (status & STATUS_BUS_OFF || !state->is_commanded) {
        finish(CAN_FAILED);
    } else {
        finish(status & STATUS_WAS_SENT ? CAN_SENT : CAN_WITHDRAWN);
    }
}

static void write_frame(const can_frame_t *frame)
{
    bool is_extended = (frame->id & CAN_EXTENDED) != 0, is_remote = (frame->id & CAN_REMOTE) != 0;
    uint32_t offset = FRAME, id = frame->id << (is_extended ? 3 : 21);
    write_register(offset++, (is_extended ? FRAME_EXTENDED : 0) | (is_remote ? FRAME_REMOTE : 0) |
                                 frame->length);
    for (unsigned left = is_extended ? 4 : 2; left > 0; left--, id <<= 8) {
        write_register(offset++, id >> 24);
    }
    for (uint32_t index = 0; !is_remote && index < frame->length; index++) {
        write_register(offset++, frame->data[index]);
    }
}

/* It keeps to two acceptance filters, both open. QEMU drops standard frames under a single one. */
static uint8_t mode_bits(uint32_t mode)
{
    return (mode == CAN_MODE_SILENT ? MODE_LISTEN_ONLY : 0) |
           (mode == CAN_MODE_LOOPBACK ? MODE_NEEDS_NO_ACKNOWLEDGEMENT : 0);
}

static void begin_sending(void)
{
    uint32_t number = orders->number;
    if (number == state->begun) {
        return;
    }
    if (!can_mode_sends(state->mode) || report->errors.state == CAN_BUS_OFF ||
        orders->withdraw == number) {
        /* One step, since a controller that is off would never finish a frame that had begun. */
        STEP_STORE(&state->begun, number);
        STEP_STORE(&report->outcome, CAN_WITHDRAWN);
        STEP_STORE(&report->finished, number);
        step_commit();
        has_news = true;
        return;
    }
    if (state->mode == CAN_MODE_SLEEP) {
        write_register(MODE, mode_bits(CAN_MODE_NORMAL));
    }
    write_frame(&orders->frame);
    state->is_commanded = false;
    state->begun = number;
    uint8_t status = command(COMMAND_SEND);
    state->is_commanded = true;
    follow_sending(status);
}

/* The controller has room for one frame, which must not keep a more urgent one waiting. */
static void withdraw_if_asked(uint8_t causes)
{
    bool gives_way = is_sending() && orders->give_way == state->begun;
    bool has_lost = gives_way && (causes & INTERRUPT_ARBITRATION_LOST) != 0;
    if (has_lost || (is_sending() && orders->withdraw == state->begun)) {
        follow_sending(command(COMMAND_ABORT));
    }
    uint8_t mask = INTERRUPT_FOR_FRAMES | INTERRUPT_FOR_STATE;
    mask |= gives_way && is_sending() ? INTERRUPT_ARBITRATION_LOST : 0;
    if (mask != interrupt_mask) {
        write_register(INTERRUPT_MASK, interrupt_mask = mask);
        (void)read_register(ARBITRATION_LOST); /* It tells of no further loss until this is read. */
    }
}

/* Returns whether it is a frame at all. A length above 8 means 8. */
static bool read_frame(can_frame_t *frame)
{
    uint32_t offset = FRAME, id = 0, kind = read_register(offset++);
    bool is_extended = (kind & FRAME_EXTENDED) != 0, is_remote = (kind & FRAME_REMOTE) != 0;
    for (unsigned left = is_extended ? 4 : 2; left > 0; left--) {
        id = id << 8 | read_register(offset++);
    }
    *frame = (can_frame_t){
        .id = (is_extended ? id >> 3 | CAN_EXTENDED : id >> 5) | (is_remote ? CAN_REMOTE : 0),
        .length = (kind & FRAME_LENGTH) < CAN_DATA_BYTES ? kind & FRAME_LENGTH : CAN_DATA_BYTES,
    };
    for (uint32_t index = 0; !is_remote && index < frame->length; index++) {
        frame->data[index] = read_register(offset++);
    }
    return (kind & FRAME_IS_PADDING) == 0;
}

static void pass_on(const can_frame_t *frame)
{
    uint32_t tail = report->tail;
    state->taken = *frame;
    if (tail - orders->head < CAN_RING_FRAMES) {
        report->ring[tail % CAN_RING_FRAMES] = *frame;
        STEP_STORE(&report->tail, tail + 1);
    } else {
        STEP_STORE(&report->overruns, report->overruns + 1);
    }
    STEP_STORE(&state->is_unreleased, true);
    step_commit();
    has_news = true;
}

/* The end of a frame that we sent is told before any frame that may answer it. */
static void receive(void)
{
    uint8_t status = read_register(STATUS);
    for (unsigned left = FIFO_BYTES; left > 0; left--) {
        follow_sending(status);
        can_frame_t frame;
        if (status & STATUS_OVERRUN) {
            report->overruns++;
            has_news = true;
            status = command(COMMAND_CLEAR_OVERRUN);
        } else if (status & STATUS_HAS_FRAME) {
            if (read_frame(&frame)) {
                pass_on(&frame);
            }
            status = command(COMMAND_RELEASE);
            state->is_unreleased = false;
        } else {
            return;
        }
    }
}

/* In bus-off, the transmit counter only counts down the time until the controller may return. */
static void measure(void)
{
    bool is_off = (read_register(STATUS) & STATUS_BUS_OFF) != 0;
    uint32_t transmit = is_off ? ERRORS_FOR_BUS_OFF : read_register(TRANSMIT_ERRORS);
    uint32_t received = read_register(RECEIVE_ERRORS);
    uint32_t most = transmit > received ? transmit : received;
    uint32_t now =
        CAN_ACTIVE + (most >= ERRORS_FOR_WARNING) + (most >= ERRORS_FOR_PASSIVE) + is_off;
    can_errors_t *errors = &report->errors;
    for (uint32_t index = 0; index <= CAN_BUS_OFF - CAN_WARNING; index++) {
        if (errors->state < CAN_WARNING + index && now >= CAN_WARNING + index) {
            STEP_STORE(&errors->entered[index], errors->entered[index] + 1);
        }
    }
    STEP_STORE(&errors->transmit, transmit);
    STEP_STORE(&errors->receive, received);
    STEP_STORE(&errors->state, now);
    step_commit();
    has_news = true;
}

static void stop(void)
{
    state->is_running = false;
    for (unsigned left = RESET_TRIES; !(read_register(MODE) & MODE_RESET); left--) {
        if (left == 0) {
            pd_panic("the CAN controller will not stop");
        }
        write_register(MODE, MODE_RESET);
    }
    follow_sending(read_register(STATUS));
}

static void start(uint32_t starts)
{
    stop();
    set_up_pins();
    state->mode = starts != 0 ? orders->mode : CAN_MODE_OFF;
    can_timing_t timing = {.word = orders->timing};
    write_register(MODE, MODE_RESET | mode_bits(state->mode));
    write_register(TIMING_0, (timing.sjw - 1U) << 6 | (timing.prescaler - 1U));
    write_register(TIMING_1, (timing.tseg2 - 1U) << 4 | (timing.tseg1 - 1U));
    for (uint32_t index = 0; index < 4; index++) {
        write_register(ACCEPTANCE_MASK + index, UINT8_MAX);
    }
    write_register(WARNING_LIMIT, ERRORS_FOR_WARNING);
    write_register(RECEIVE_ERRORS, 0);
    write_register(TRANSMIT_ERRORS, 0); /* which also ends a bus-off */
    /* Reset mode empties the FIFO of the chip, but not that of QEMU's model. */
    for (unsigned left = FIFO_BYTES; left > 0 && read_register(STATUS) & STATUS_HAS_FRAME; left--) {
        command(COMMAND_RELEASE | COMMAND_CLEAR_OVERRUN);
    }
    if (state->mode != CAN_MODE_OFF) {
        write_register(MODE, mode_bits(state->mode));
    }
    if (state->mode == CAN_MODE_SLEEP) {
        write_register(MODE, mode_bits(state->mode) | MODE_SLEEP);
    }
    measure();
    STEP_STORE(&state->is_known, true);
    STEP_STORE(&state->is_running, state->mode != CAN_MODE_OFF);
    STEP_STORE(&report->starts, starts);
    step_commit();
}

static void serve(void)
{
    uint32_t asked = orders->asked, starts = orders->starts;
    uint8_t causes = read_register(INTERRUPTS);
    if (state->is_running) {
        receive();
    }
    if (state->is_running && (causes & INTERRUPT_FOR_STATE || asked != report->answered)) {
        measure();
    }
    if (!state->is_known || starts != report->starts) {
        start(starts);
    }
    begin_sending();
    withdraw_if_asked(causes);
    has_news |= asked != report->answered;
    report->answered = asked;
    if (has_news) {
        has_news = false;
        microkit_notify(config->virt.channel);
    }
}

/* A twin of the last frame looks like that frame unreleased, so it counts as a possible loss. */
static void finish_releasing(void)
{
    can_frame_t frame, taken = state->taken;
    if (read_register(STATUS) & STATUS_HAS_FRAME && read_frame(&frame) &&
        memcmp(&frame, &taken, sizeof(frame)) == 0) {
        report->overruns++;
        command(COMMAND_RELEASE);
    }
    state->is_unreleased = false;
}

static void resume(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    state = (state_t *)config->state.start;
    orders = config->virt.orders;
    report = config->virt.report;
    if (state->is_unreleased) {
        finish_releasing();
    }
    if (state->is_running) {
        measure(); /* The interrupt that told of a change may have been taken already. */
    }
    serve();
    renew_interrupt();
    microkit_irq_ack(config->device.irq);
}

void notified(microkit_channel channel)
{
    serve();
    if (channel == config->device.irq) {
        renew_interrupt();
        microkit_deferred_irq_ack(channel);
    }
}
