/* The virtualiser's own decisions, for test_can_identifiers.py to call as a library. */
#include "services/can/timing.h"

int matches(uint32_t first, uint32_t last, uint32_t mask, uint32_t id)
{
    return can_matches(&(can_rule_t){first, last, mask}, 1, id);
}

/* 0 if it finds no timing. */
int rate_for(uint32_t clock_hz, uint32_t bitrate)
{
    can_settings_t wanted = {.bitrate = bitrate, .sample_point = CAN_USUAL_SAMPLE_POINT, .sjw = 1};
    can_timing_t timing = are_sound(&wanted) ? choose_timing(clock_hz, &wanted) : (can_timing_t){0};
    return timing.word != 0 ? (int)bitrate_of(clock_hz, timing) : 0;
}
