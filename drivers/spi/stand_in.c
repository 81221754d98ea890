/*
 * An SPI host for a board that has none. There is no bus: the chips are models in this PD, behind
 * the same mailbox as real ones. They outlast its restarts, as real ones would.
 */
#include "drivers/spi/host.h"
#include "drivers/spi/models/chips.h"

typedef struct {
    uint32_t under_way; /* for drivers/spi/host.h */
    spi_chip_state_t chips[SPI_SELECTS_MAX];
} state_t;

static state_t *state;

/* The models work at any speed, and in any mode. */
static void configure(uint32_t hz, unsigned mode)
{
    (void)hz, (void)mode;
}

static void set_select(unsigned select, bool low)
{
    if (!low) {
        spi_chip_deselect(&state->chips[select], &config->chips[select], timer_now_ns());
    }
}

static bool exchange(uint8_t *data, size_t bytes)
{
    if (selected == SPI_NO_SELECT) {
        memset(data, SPI_UNDRIVEN, bytes);
        return true;
    }
    const spi_chip_t *chip = &config->chips[selected];
    bool is_data = chip->model == SPI_MODEL_DISPLAY && config->levels[chip->data_pin] & 1;
    uint64_t now_ns = timer_now_ns();
    for (size_t index = 0; index < bytes; index++) {
        data[index] =
            spi_chip_exchange(&state->chips[selected], chip, now_ns, is_data, data[index]);
    }
    return true;
}

void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    state = (state_t *)config->state.start;
    for (unsigned select = 0; select < SPI_SELECTS_MAX; select++) {
        set_select(select, false);
    }
    task_start(&config->device, config->timer, serve_forever);
}
