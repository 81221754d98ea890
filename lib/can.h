/*
 * Classic CAN, between an app and a bus's virtualiser. Each writes one region and can only read the
 * other's. Frames to send wait in slots, since the most urgent goes first; received ones in a ring.
 */
#pragma once

#include <stdatomic.h>

#include "lib/can_config.h"

#define CAN_DATA_BYTES 8
#define CAN_SLOTS 16
#define CAN_RING_FRAMES 256
#define CAN_FILTERS_MAX 32

/* The bits of a frame's `id`, which are those of Linux's SocketCAN. */
#define CAN_EXTENDED 0x80000000U
#define CAN_REMOTE 0x40000000U
#define CAN_EXTENDED_ID_MAX 0x1fffffffU
#define CAN_STANDARD_ID_MAX 0x7ffU

#define CAN_BITRATE_MAX 1000000
#define CAN_PRESCALER_MAX 64
#define CAN_TSEG1_MAX 16
#define CAN_TSEG2_MAX 8
#define CAN_SJW_MAX 4
#define CAN_QUANTA_MIN 8       /* in a bit, unless the segments are given */
#define CAN_RATE_TOLERANCE 100 /* The rate may then be off by one part in so many. */
#define CAN_USUAL_SAMPLE_POINT 75

typedef struct {
    uint32_t id;
    uint32_t length; /* For a remote frame, that which it asks for. */
    uint8_t data[CAN_DATA_BYTES];
} can_frame_t;

/* These two are numbered as MicroPython numbers them. */
typedef enum {
    CAN_MODE_NORMAL,
    CAN_MODE_SLEEP,
    CAN_MODE_LOOPBACK,
    CAN_MODE_SILENT,
    CAN_MODE_SILENT_LOOPBACK,
} can_mode_t;

typedef enum {
    CAN_STOPPED,
    CAN_ACTIVE,
    CAN_WARNING,
    CAN_PASSIVE,
    CAN_BUS_OFF
} can_state_t;

typedef enum {
    CAN_SENT,
    CAN_WITHDRAWN, /* It is certain that it was not sent. */
    CAN_FAILED,    /* The controller went bus-off, or its driver restarted at a bad moment. */
    CAN_REFUSED,   /* It is malformed, or its identifier is not granted. */
} can_outcome_t;

/* Labels of calls. Each may be repeated, and has had its effect once `answered` is `asked`. */
enum {
    CAN_OPEN = 1,    /* as `settings` says, with no frames and no filters */
    CAN_CLOSE,       /* withdraws every frame */
    CAN_RESTART,     /* withdraws every frame, and ends a bus-off */
    CAN_CANCEL,      /* slot: withdraws its frame, unless that is on the wire */
    CAN_SET_FILTERS, /* how many of `filters` */
    CAN_MEASURE,     /* brings `errors` up to date */
};

/* Labels of replies, besides PD_BAD_REQUEST. */
enum {
    CAN_NO_SUCH_RATE = 2,
    CAN_NOT_PERMITTED
};

typedef struct {
    uint32_t bitrate, mode;
    uint32_t sample_point; /* per cent */
    uint32_t sjw;
    uint32_t tseg1, tseg2; /* both 0 to have them follow from the sample point */
} can_settings_t;

typedef union {
    struct {
        uint8_t prescaler, sjw, tseg1, tseg2;
    };
    uint32_t word;
} can_timing_t;

/* All that is counted only ever grows, and wraps. */
typedef struct {
    _Atomic uint32_t state;
    _Atomic uint32_t transmit, receive; /* the controller's counters: TEC and REC */
    _Atomic uint32_t entered[3];        /* how often: CAN_WARNING, CAN_PASSIVE, CAN_BUS_OFF */
} can_errors_t;

typedef struct {
    can_frame_t frame;
    uint32_t order;         /* what `last_order` becomes when the slot has been filled */
    _Atomic uint32_t count; /* of frames put here. One waits while this differs from `finished`. */
} can_slot_t;

struct can_requests {
    can_slot_t slots[CAN_SLOTS];
    _Atomic uint32_t last_order;
    _Atomic uint32_t head;
    can_settings_t settings;
    can_rule_t filters[CAN_FILTERS_MAX];
};

struct can_news {
    _Atomic uint32_t finished[CAN_SLOTS], outcomes[CAN_SLOTS];
    _Atomic uint32_t asked, answered;
    _Atomic uint32_t bitrate, timing, mode;
    can_errors_t errors;
    _Atomic uint32_t lost; /* frames that found the ring full, and the controller's overruns */
    _Atomic uint32_t tail;
    can_frame_t ring[CAN_RING_FRAMES];
};

static inline uint32_t can_id_max(uint32_t id)
{
    return id & CAN_EXTENDED ? CAN_EXTENDED_ID_MAX : CAN_STANDARD_ID_MAX;
}

static inline bool can_is_well_formed(const can_frame_t *frame)
{
    return (frame->id & ~(CAN_EXTENDED | CAN_REMOTE)) <= can_id_max(frame->id) &&
           frame->length <= CAN_DATA_BYTES;
}

static inline bool can_matches(const can_rule_t *rules, uint32_t count, uint32_t id)
{
    for (const can_rule_t *rule = rules; rule < rules + count; rule++) {
        if ((id & rule->mask) >= rule->first && (id & rule->mask) <= rule->last) {
            return true;
        }
    }
    return false;
}

/* Of two values of a count that wraps. */
static inline bool can_is_before(uint32_t first, uint32_t second)
{
    return (int32_t)(first - second) < 0;
}
