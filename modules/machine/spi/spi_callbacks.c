/*
 * A Timer that reads an ADC while the program draws on a display is fine on a Pico, whose ADC is
 * not on the bus. Here the callback would wait for a frame that cannot end until it has returned.
 * That holds only for the main thread's frames: another thread goes on while a callback waits.
 */
#include "modules/machine/spi/spi_callbacks.h"

#include "micropython-port/module.h"
#include "micropython-port/threads.h"

#include "lib/timer.h"

#define HOLD_BACK_NS NS_PER_S /* for a pin that is left low */

/* Each has a bit for each select of a bus. */
typedef struct {
    uint8_t guarded, low, lowered_by_main;
} selects_t;

static selects_t buses[SPI_BUSES_MAX];
static uint64_t release_ns = TIME_NEVER;

static void release_callbacks(void)
{
    if (release_ns != TIME_NEVER) {
        release_ns = TIME_NEVER;
        mp_sched_unlock();
    }
}

static void note_pins(void)
{
    bool blocks = false;
    for (int bus = 1; bus <= SPI_BUSES_MAX; bus++) {
        selects_t *selects = &buses[bus - 1];
        unsigned low = spi_low_pins(bus), fallen = low & ~selects->low;
        selects->lowered_by_main =
            (selects->lowered_by_main & low) | (thread_is_main() ? fallen : 0);
        selects->low = low;
        blocks |=
            selects->lowered_by_main != 0 && (selects->guarded & ~selects->lowered_by_main) != 0;
    }
    if (!blocks) {
        release_callbacks();
    } else if (release_ns == TIME_NEVER) {
        release_ns = timer_now_ns() + HOLD_BACK_NS;
        mp_sched_lock();
    }
}

static void release_if_due(void)
{
    if (release_ns != TIME_NEVER && timer_now_ns() >= release_ns) {
        release_callbacks();
    }
}

static uint64_t due_ns(void)
{
    return release_ns;
}

static void forget_selects(void)
{
    spi_watch_pins(NULL);
    release_ns = TIME_NEVER;
    for (int bus = 0; bus < SPI_BUSES_MAX; bus++) {
        buses[bus] = (selects_t){0};
    }
}

void spi_guard_select(const spi_select_t *select)
{
    static python_part_t part = {.poll = release_if_due, .due_ns = due_ns, .stop = forget_selects};
    python_register(&part);
    spi_watch_pins(note_pins);
    buses[select->bus - 1].guarded |= 1U << select->number;
}
