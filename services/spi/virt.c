/*
 * Shares one SPI bus out, a frame at a time, to each chip select in turn.
 *
 * Maps:   each client's mailbox, and the driver's. Data is copied, so the driver maps no client's
 *         memory.
 * Trusts: the driver. No client.
 * State:  whose request the driver has, and whose frame is open.
 * Bounds: once another client waits, an open frame lasts for its `hold_ms` and two requests at
 *         most. A wake-up looks at each client once, and copies two requests' data at most.
 */
#include <string.h>

#include "lib/spi_mailbox.h"
#include "lib/step.h"
#include "lib/timer.h"
#include "services/spi/config.h"

typedef struct {
    uint32_t client;  /* the last to have the bus */
    uint32_t busy;    /* whether the driver has a request of that client's */
    uint32_t number;  /* of that request, in the client's mailbox */
    uint32_t holding; /* whether that client's frame is open */
} state_t;

static const spi_virt_config_t *const config = PD_CONFIG;
static state_t *state;
static uint64_t hold_ends_ns = TIME_NEVER;

/* Ends the step. */
static void answer(const spi_connection_t *client, uint32_t number, spi_error_t error)
{
    client->mailbox->error = error;
    STEP_STORE(&client->mailbox->answered, number);
    step_commit();
    microkit_notify(client->channel);
}

static spi_error_t check(const spi_request_t *request)
{
    if (request->flags & ~SPI_FLAGS || request->hz < SPI_HZ_MIN ||
        request->bytes > spi_request_bytes_max(request->hz)) {
        return SPI_MALFORMED;
    }
    return request->flags & SPI_CONTINUES && !state->holding ? SPI_BUS_TAKEN : SPI_OK;
}

/* Copies the client's request, and checks the copy. Returns whether the driver has it now. */
static bool forward(uint32_t index, uint32_t posted)
{
    const spi_client_t *client = &config->clients[index];
    struct spi_mailbox *from = client->connection.mailbox, *to = config->driver.mailbox;
    spi_request_t request = *(volatile spi_request_t *)&from->request;
    spi_error_t error = check(&request);
    if (error != SPI_OK) {
        answer(&client->connection, spi_number(posted), error);
        return false;
    }
    request.select = request.flags & SPI_UNSELECTED ? SPI_NO_SELECT : client->select;
    to->request = request;
    memcpy(to->data, from->data, request.bytes);
    STEP_STORE(&state->client, index);
    STEP_STORE(&state->busy, true);
    STEP_STORE(&state->number, spi_number(posted));
    STEP_STORE(&to->posted, (spi_number(to->posted) + SPI_NEXT) | (posted & SPI_KEEP));
    step_commit();
    microkit_notify(config->driver.channel);
    return true;
}

static void finish(void)
{
    const struct spi_mailbox *from = config->driver.mailbox;
    const spi_connection_t *client = &config->clients[state->client].connection;
    if (from->error == SPI_OK && from->request.flags & SPI_READS) {
        memcpy(client->mailbox->data, from->data, from->request.bytes);
    }
    STEP_STORE(&state->busy, false);
    STEP_STORE(&state->holding, from->error == SPI_OK && from->posted & SPI_KEEP);
    answer(client, state->number, from->error);
}

/* The clock runs only while someone waits, so an app that is alone may keep its select low. */
static bool has_held_too_long(void)
{
    bool is_awaited = false;
    for (uint32_t index = 0; index < config->client_count; index++) {
        is_awaited |=
            index != state->client && spi_is_pending(config->clients[index].connection.mailbox);
    }
    if (!is_awaited) {
        hold_ends_ns = TIME_NEVER;
    } else if (hold_ends_ns == TIME_NEVER) {
        uint64_t hold_ns = config->clients[state->client].hold_ms * NS_PER_MS;
        hold_ends_ns = timer_now_ns() + hold_ns;
        timer_set_timeout(config->timer, hold_ns);
    }
    return timer_now_ns() >= hold_ends_ns;
}

/* Returns whether the open frame goes on. A new frame has to wait for its turn. */
static bool continue_frame(void)
{
    const struct spi_mailbox *mailbox = config->clients[state->client].connection.mailbox;
    uint32_t posted = mailbox->posted;
    if (has_held_too_long()) {
        return false;
    }
    if (spi_number(posted) == mailbox->answered) {
        return posted & SPI_KEEP;
    }
    return mailbox->request.flags & SPI_CONTINUES && forward(state->client, posted);
}

static void end_frame(void)
{
    STEP_STORE(&state->holding, false);
    STEP_STORE(&config->driver.mailbox->posted, spi_number(config->driver.mailbox->posted));
    step_commit();
    microkit_notify(config->driver.channel);
}

static void serve(void)
{
    if (state->busy && !spi_is_pending(config->driver.mailbox)) {
        finish();
    }
    if (state->busy || (state->holding && continue_frame())) {
        return;
    }
    if (state->holding) {
        end_frame();
    }
    hold_ends_ns = TIME_NEVER;
    for (uint32_t turn = 1; turn <= config->client_count; turn++) {
        uint32_t index = (state->client + turn) % config->client_count;
        const struct spi_mailbox *mailbox = config->clients[index].connection.mailbox;
        uint32_t posted = mailbox->posted;
        if (spi_number(posted) != mailbox->answered && forward(index, posted)) {
            return;
        }
    }
}

/* An app that starts again finds its selects high. */
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    if (microkit_msginfo_get_label(request) != PD_ATTACH) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    for (uint32_t index = 0; index < config->client_count; index++) {
        const spi_connection_t *client = &config->clients[index].connection;
        if (client->channel == channel) {
            client->mailbox->posted = spi_number(client->mailbox->posted);
        }
    }
    serve();
    return microkit_msginfo_new(0, 0);
}

void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    state = (state_t *)config->state.start;
    serve();
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve();
}
