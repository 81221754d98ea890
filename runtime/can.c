#include "runtime/can.h"

#include <errno.h>

#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/events.h"

#define LINGER_NS (2 * NS_PER_S) /* for each frame */

can_bus_t *can_find(uint32_t number)
{
    const can_client_config_t *config = app_part("can");
    if (config == NULL || number < 1 || number > CAN_BUSES_MAX) {
        return NULL;
    }
    return config->buses[number - 1].news != NULL ? &config->buses[number - 1] : NULL;
}

static int ask(can_bus_t *bus, uint64_t label, uint64_t word)
{
    switch (microkit_msginfo_get_label(pd_call(bus->channel, label, word))) {
    case 0:
        return 0;
    case CAN_NO_SUCH_RATE:
        return -ERANGE;
    case CAN_NOT_PERMITTED:
        return -EPERM;
    default:
        return -EINVAL;
    }
}

/* A program may end straight after its last send. A bus that takes nothing must not keep it. */
static void linger(can_bus_t *bus)
{
    uint64_t deadline_ns = 0;
    for (uint32_t before = 0, now; (now = can_waiting_slots(bus)) != 0; before = now) {
        deadline_ns = now != before ? timer_now_ns() + LINGER_NS : deadline_ns;
        if (bus->news->mode == CAN_MODE_SILENT || timer_now_ns() >= deadline_ns) {
            return;
        }
        events_wait(deadline_ns);
    }
}

static void close_all(void)
{
    for (uint32_t number = 1; number <= CAN_BUSES_MAX; number++) {
        if (can_find(number) != NULL) {
            linger(can_find(number));
            can_close(can_find(number));
        }
    }
}

int can_open(can_bus_t *bus, const can_settings_t *settings)
{
    static events_part_t part = {.reset = close_all};
    events_register(&part);
    bus->requests->settings = *settings;
    int result = ask(bus, CAN_OPEN, 0);
    if (result == 0) {
        bus->requests->head = bus->news->tail;
    }
    return result;
}

void can_close(can_bus_t *bus)
{
    ask(bus, CAN_CLOSE, 0);
    bus->requests->head = bus->news->tail;
}

void can_restart(can_bus_t *bus)
{
    ask(bus, CAN_RESTART, 0);
}

void can_measure(can_bus_t *bus)
{
    ask(bus, CAN_MEASURE, 0);
}

bool can_is_settled(can_bus_t *bus)
{
    return bus->news->answered == bus->news->asked;
}

int can_set_filters(can_bus_t *bus, const can_rule_t *filters, uint32_t count)
{
    if (count > CAN_FILTERS_MAX) {
        return -EINVAL;
    }
    for (uint32_t index = 0; index < count; index++) {
        bus->requests->filters[index] = filters[index];
    }
    return ask(bus, CAN_SET_FILTERS, count);
}

bool can_may_send(can_bus_t *bus, uint32_t id)
{
    return can_matches(bus->grant->send, bus->grant->send_count, id);
}

uint32_t can_waiting_slots(can_bus_t *bus)
{
    uint32_t slots = 0;
    for (uint32_t slot = 0; slot < CAN_SLOTS; slot++) {
        slots |= (uint32_t)(bus->requests->slots[slot].count != bus->news->finished[slot]) << slot;
    }
    return slots;
}

void can_send(can_bus_t *bus, uint32_t slot, const can_frame_t *frame)
{
    struct can_requests *requests = bus->requests;
    requests->slots[slot].frame = *frame;
    requests->slots[slot].order = requests->last_order + 1;
    requests->slots[slot].count++;
    requests->last_order++;
    microkit_notify(bus->channel);
}

void can_cancel(can_bus_t *bus, uint32_t slot)
{
    ask(bus, CAN_CANCEL, slot);
}

uint32_t can_received_count(can_bus_t *bus)
{
    return bus->news->tail - bus->requests->head;
}

bool can_receive(can_bus_t *bus, can_frame_t *frame)
{
    if (can_received_count(bus) == 0) {
        return false;
    }
    *frame = bus->news->ring[bus->requests->head % CAN_RING_FRAMES];
    bus->requests->head++;
    return true;
}
