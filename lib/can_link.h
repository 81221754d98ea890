/*
 * Classic CAN, between a bus's virtualiser and its driver. The virtualiser states what it wants and
 * the driver what it has done, so either carries on after a restart, and neither waits for the
 * other.
 */
#pragma once

#include "lib/can.h"

#define CAN_MODE_OFF CAN_MODE_SILENT_LOOPBACK /* The controller has no part in that mode. */

/* Frames are numbered, and the next comes only when the last has finished. */
struct can_orders {
    _Atomic uint32_t timing, mode;
    _Atomic uint32_t starts; /* At each change, the controller starts afresh with those two. */
    can_frame_t frame;
    _Atomic uint32_t number;
    _Atomic uint32_t withdraw; /* the number of a frame to take back, unless it is on the wire */
    _Atomic uint32_t give_way; /* and of one to take back if it loses the arbitration */
    _Atomic uint32_t asked;    /* At each change, the driver reads the error counters. */
    _Atomic uint32_t head;
};

struct can_report {
    _Atomic uint32_t starts, answered; /* as in the orders that have been carried out */
    _Atomic uint32_t finished, outcome;
    can_errors_t errors;
    _Atomic uint32_t overruns;
    _Atomic uint32_t tail;
    can_frame_t ring[CAN_RING_FRAMES];
};

static inline bool can_mode_sends(uint32_t mode)
{
    return mode != CAN_MODE_SILENT && mode != CAN_MODE_OFF;
}
