/* What the files of machine.CAN share. There is one object for each bus. */
#pragma once

#include "modules/machine/bus_calls.h"
#include "modules/machine/machine.h"

#include "runtime/can.h"

#define ALL_SLOTS ((1U << CAN_SLOTS) - 1)
#define SEVERITIES (CAN_BUS_OFF - CAN_WARNING + 1)

/* These have MicroPython's values. */
enum {
    FLAG_RTR = 1,
    FLAG_EXT_ID = 2,
    FLAG_UNORDERED = 16
};
enum {
    RECV_ERR_FULL = 1,
    RECV_ERR_OVERRUN = 2
};
enum {
    IRQ_TX = 1,
    IRQ_RX = 2,
    IRQ_TX_FAILED = 4,
    IRQ_STATE = 8
};
enum {
    IRQ_TX_IDX_SHIFT = 16,
    IRQ_TX_IDX_MASK = 0xff
};

/* An event is announced by a call of the handler, and reported by irq().flags(). */
typedef struct {
    mp_obj_t object, handler;
    uint32_t trigger;
    bool is_scheduled;
    uint32_t unannounced_slots, unreported_slots; /* including those that still wait */
    uint32_t new_slots, held_slots; /* filled since the last poll, and since the one before it */
    uint32_t announced_tail;
    uint32_t announced_errors, reported_errors;
} controller_irq_t;

typedef struct {
    mp_obj_base_t base;
    can_bus_t *bus;
    uint8_t number;
    bool is_open, has_told_of_loss;
    uint32_t lost_at_start, lost_at_recv, entered_at_start[SEVERITIES];
    struct sending *senders[CAN_SLOTS]; /* the calls that wait for the slot's outcome */
    controller_irq_t irq;
} controller_t;

/* controller.c */
controller_t *can_controller(uint32_t number); /* NULL if none has been made */
controller_t *can_require_open(mp_obj_t self);
mp_obj_t *can_list_items(mp_obj_t list, size_t count);

/* arguments.c */
uint64_t can_deadline_of(mp_obj_t timeout_ms);
uint32_t can_parse_flags(mp_obj_t given);
uint32_t can_parse_id(mp_obj_t given, uint32_t kind);

/* sending.c */
uint32_t can_free_slots(controller_t *self);
MP_DECLARE_CONST_FUN_OBJ_KW(can_send_obj);
MP_DECLARE_CONST_FUN_OBJ_KW(can_asend_obj);
MP_DECLARE_CONST_FUN_OBJ_2(can_cancel_send_obj);

/* receiving.c */
MP_DECLARE_CONST_FUN_OBJ_KW(can_recv_obj);
MP_DECLARE_CONST_FUN_OBJ_KW(can_arecv_obj);
MP_DECLARE_CONST_FUN_OBJ_2(can_set_filters_obj);

/* irq.c */
MP_DECLARE_CONST_FUN_OBJ_KW(can_irq_obj);
