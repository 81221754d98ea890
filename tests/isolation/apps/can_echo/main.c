/* Announces itself with an empty frame, and then answers each frame with the next identifier. */
#include "lib/timer.h"
#include "runtime/can.h"
#include "runtime/events.h"

int main(void)
{
    can_bus_t *bus = can_find(1);
    can_open(bus, &(can_settings_t){.bitrate = 500000, .sample_point = 75, .sjw = 1});
    can_set_filters(bus, &(can_rule_t){0}, 1);
    can_send(bus, 0, &(can_frame_t){.id = 0x701});
    for (can_frame_t frame;; events_wait(TIME_NEVER)) {
        if (can_waiting_slots(bus) == 0 && can_receive(bus, &frame)) {
            frame.id++;
            can_send(bus, 0, &frame);
        }
    }
}
