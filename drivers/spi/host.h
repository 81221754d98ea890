/*
 * What every SPI host's driver has in common: it turns requests into frames on the bus.
 *
 * Maps:   a mailbox that it shares with the virtualiser.
 * Trusts: the virtualiser, which has checked each request.
 * State:  whether a request is under way. A restart fails it, since a chip may have acted on a
 *         part. A driver starts with every select high, so a restart also ends an open frame.
 */
#pragma once

#include "drivers/spi/config.h"
#include "drivers/task.h"
#include "lib/spi_mailbox.h"
#include "lib/step.h"

/* The driver's part. When `configure` returns, the clock rests at the level of that mode. */
static void configure(uint32_t hz, unsigned mode);
static void set_select(unsigned select, bool low);
/* Replaces each byte with the one that came in meanwhile. Returns false if the host has hung. */
static bool exchange(uint8_t *data, size_t bytes);

static const spi_driver_config_t *const config = PD_CONFIG;
static unsigned selected = SPI_NO_SELECT;

static void move_select(unsigned select)
{
    if (selected != SPI_NO_SELECT) {
        set_select(selected, false);
    }
    selected = select;
    if (selected != SPI_NO_SELECT) {
        set_select(selected, true);
    }
}

/* A chip would count a change of polarity as a clock edge, so that comes before the select. */
static spi_error_t carry_out(const spi_request_t *request, uint8_t *data)
{
    if (!(request->flags & SPI_CONTINUES)) {
        move_select(SPI_NO_SELECT);
    } else if (selected != request->select) {
        return SPI_FRAME_LOST;
    }
    configure(request->hz, request->flags & SPI_MODE);
    if (selected != request->select) {
        move_select(request->select);
    }
    return exchange(data, request->bytes) ? SPI_OK : SPI_CUT_SHORT;
}

/* The first word of the driver's state. */
static inline volatile uint32_t *is_under_way(void)
{
    return (volatile uint32_t *)config->state.start;
}

static void serve_request(struct spi_mailbox *mailbox, uint32_t posted)
{
    spi_error_t error = SPI_CUT_SHORT;
    if (!*is_under_way()) {
        *is_under_way() = true;
        error = carry_out(&mailbox->request, mailbox->data);
    }
    if (error != SPI_OK || !(posted & SPI_KEEP)) {
        move_select(SPI_NO_SELECT);
    }
    mailbox->error = error;
    STEP_STORE(is_under_way(), false);
    STEP_STORE(&mailbox->answered, spi_number(posted));
    step_commit();
    microkit_notify(config->virt.channel);
}

static void serve_forever(void)
{
    struct spi_mailbox *mailbox = config->virt.mailbox;
    for (;; task_wait(TIME_NEVER)) {
        uint32_t posted = mailbox->posted;
        if (spi_number(posted) != mailbox->answered) {
            serve_request(mailbox, posted);
        } else if (!(posted & SPI_KEEP)) {
            move_select(SPI_NO_SELECT);
        }
    }
}
