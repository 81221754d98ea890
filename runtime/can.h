/*
 * An app's side of a CAN bus. No call here waits: each change ends an events_wait(), after which
 * the caller looks again. Errors are negative errno values.
 */
#pragma once

#include "lib/can.h"

typedef const can_connection_t can_bus_t;

/* By its number, from 1 on. NULL unless the app is granted it. */
can_bus_t *can_find(uint32_t number);

/*
 * Joins the bus, with no filters. -EINVAL is for unsound settings, -ERANGE for a rate that the
 * controller cannot make, and -EPERM for a rate or mode that is not the app's to choose.
 */
int can_open(can_bus_t *bus, const can_settings_t *settings);
void can_close(can_bus_t *bus);

/* Withdraws the app's frames, and ends a bus-off unless the app may only listen. */
void can_restart(can_bus_t *bus);

/* Has bus->news->errors brought up to date. */
void can_measure(can_bus_t *bus);

/* Whether the controller has done all that this app's calls have asked of it. */
bool can_is_settled(can_bus_t *bus);

/* The app hears a frame that matches both one of these and its grant. */
int can_set_filters(can_bus_t *bus, const can_rule_t *filters, uint32_t count);

bool can_may_send(can_bus_t *bus, uint32_t id);

/* The slots whose frames have not finished, with a bit for each. */
uint32_t can_waiting_slots(can_bus_t *bus);

/* The slot must not be waiting. When it no longer is, bus->news->outcomes has the result. */
void can_send(can_bus_t *bus, uint32_t slot, const can_frame_t *frame);

/* A frame that is already on the wire goes on waiting until its end. */
void can_cancel(can_bus_t *bus, uint32_t slot);

uint32_t can_received_count(can_bus_t *bus);

/* Returns whether there was a frame. */
bool can_receive(can_bus_t *bus, can_frame_t *frame);
