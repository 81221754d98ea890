/*
 * May send 0x010 and hear 0x020. For the line "SEED ROUNDS" it writes nonsense to its queues and
 * makes random calls. After a further line it prints every identifier that has reached its memory,
 * and then writes to its grant, which must fault.
 */
#include <stdio.h>
#include <stdlib.h>

#include "lib/pd.h"
#include "lib/timer.h"
#include "runtime/can.h"
#include "runtime/events.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const can_settings_t usual = {.bitrate = 500000, .sample_point = 75, .sjw = 1};
static const uint32_t identifiers[] = {
    0x010, 0x011, 0x700, 0x701, 0x010 | CAN_EXTENDED, 0x810, 0x010 | 1U << 29, 0x701 | CAN_REMOTE,
};
static uint64_t seed;

static uint32_t draw(void)
{
    seed = seed * 6364136223846793005U + 1;
    return seed >> 32;
}

static void join(can_bus_t *bus)
{
    can_open(bus, &usual);
    can_set_filters(bus, &(can_rule_t){0}, 1);
    for (can_measure(bus); !can_is_settled(bus);) {
        events_wait(TIME_NEVER);
    }
}

static uint32_t outcome_of(can_bus_t *bus, uint32_t id, uint32_t length)
{
    for (can_send(bus, 0, &(can_frame_t){.id = id, .length = length}); can_waiting_slots(bus);) {
        events_wait(TIME_NEVER);
    }
    return bus->news->outcomes[0];
}

static void attack(can_bus_t *bus)
{
    uint32_t slot = draw() % CAN_SLOTS;
    can_send(bus, slot, &(can_frame_t){identifiers[draw() % COUNT(identifiers)], draw() % 12, {0}});
    bus->requests->slots[slot].frame.id = identifiers[draw() % COUNT(identifiers)];
    bus->requests->settings = usual;
    bus->requests->settings.mode = draw() % 6;
    ((uint32_t *)bus->requests)[draw() % (sizeof(*bus->requests) / sizeof(uint32_t))] = draw();
    pd_call(bus->channel, draw() % 16 == 0 ? PD_ATTACH : draw() % 8, draw() >> draw() % 32);
    if (draw() % 4 == 0) {
        join(bus);
    }
}

int main(void)
{
    can_bus_t *bus = can_find(1);
    join(bus);
    printf("bus 2 is %s; outcomes", can_find(2) ? "mine" : "not mine");
    for (size_t index = 0; index < COUNT(identifiers); index++) {
        printf(" %u", (unsigned)outcome_of(bus, identifiers[index], 0));
    }
    printf(" %u\n", (unsigned)outcome_of(bus, identifiers[0], CAN_DATA_BYTES + 1));
    char order[32], *rest = order;
    if (fgets(order, sizeof(order), stdin) == NULL) {
        return 1;
    }
    seed = strtoul(rest, &rest, 10) | 1;
    for (long left = strtol(rest, NULL, 10); left > 0; left--) {
        attack(bus);
    }
    join(bus);
    puts("listening");
    if (fgets(order, sizeof(order), stdin) == NULL) {
        return 1;
    }
    while (can_received_count(bus) == 0) {
        events_wait(TIME_NEVER);
    }
    for (uint32_t index = 0; index < CAN_RING_FRAMES; index++) {
        if (bus->news->ring[index].id != 0) {
            printf("%x ", (unsigned)bus->news->ring[index].id);
        }
    }
    puts("is all");
    if (fgets(order, sizeof(order), stdin) != NULL) {
        ((can_grant_t *)bus->grant)->send[0].mask = 0;
    }
    return 0;
}
