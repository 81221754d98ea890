/*
 * Shares one I2C bus out, a transaction at a time, to each client in turn. A client reaches only
 * the addresses that the system file grants it.
 *
 * Maps:   each client's queues and data, and the driver's. Data is copied, so the driver maps no
 *         client's memory.
 * Trusts: the driver. No client.
 * State:  the transaction that is under way.
 * Bounds: a client that leaves the bus without a stop keeps it for HOLD_NS at most.
 */
#include <string.h>

#include "lib/i2c_queue.h"
#include "lib/step.h"
#include "lib/timer.h"
#include "services/i2c/config.h"

#define HOLD_NS (100 * NS_PER_MS)
#define NOBODY CLIENTS_MAX

typedef struct {
    uint32_t busy;    /* whether the driver has the transaction below */
    uint32_t client;  /* whose it is; NOBODY for our own stop */
    uint32_t end;     /* the index that follows it in that client's queue */
    uint32_t holding; /* whether `client` has the bus between transactions */
    uint64_t hold_ends_ns;
    i2c_command_t batch[I2C_SLOTS]; /* with offsets into the client's data for pointers */
} state_t;

static const i2c_virt_config_t *const config = PD_CONFIG;
static state_t *state;
static uint32_t next_turn;

static bool is_granted(const i2c_client_t *client, uint64_t address)
{
    return address <= I2C_ADDRESS_MAX && (client->addresses[address / 64] >> address % 64 & 1);
}

static bool is_well_formed(const i2c_command_t *command, const i2c_command_t *before)
{
    if (command->flags & ~(I2C_READ | I2C_WRITE_READ | I2C_STOP | I2C_CONTINUE)) {
        return false;
    }
    if (command->flags & I2C_WRITE_READ) {
        return command->data_len > 0 && !(command->flags & I2C_CONTINUE);
    }
    return !(command->flags & I2C_CONTINUE) ||
           (!(before->flags & (I2C_HEAD | I2C_STOP)) && i2c_reads(before) == i2c_reads(command));
}

/* Copies the client's next transaction, of `queued` entries at most, and checks the copy. */
static i2c_response_t take_batch(const i2c_client_t *client, uint64_t head, uint32_t queued)
{
    const i2c_connection_t *queues = &client->connection;
    i2c_command_t *batch = state->batch;
    batch[0] = *(volatile i2c_command_t *)i2c_slot(queues, head);
    uint32_t count = batch[0].header.batch_len;
    uint8_t address = batch[0].header.address;
    if (queued >= I2C_SLOTS || batch[0].flags != I2C_HEAD || count == 0 || count >= queued) {
        state->end = head + queued; /* Nothing tells where the next one starts. */
        return (i2c_response_t){.error = I2C_MALFORMED_HEADER};
    }
    state->end = head + 1 + count;
    size_t room = config->driver.data.bytes;
    for (uint32_t index = 1; index <= count; index++) {
        i2c_command_t *command = &batch[index];
        *command = *(volatile i2c_command_t *)i2c_slot(queues, head + index);
        command->data = command->data_len > 0 ? command->data - client->data_in_client : 0;
        if (!is_well_formed(command, command - 1) || command->data_len > room ||
            command->data > queues->data.bytes - command->data_len) {
            return (i2c_response_t){index - 1, address, 0, I2C_MALFORMED_TRANSACTION};
        }
        room -= command->data_len;
    }
    return (i2c_response_t){0, address, 0,
                            is_granted(client, address) ? I2C_OK : I2C_NOT_PERMITTED};
}

/* The commands' data lies end to end in the driver's memory. */
static void forward(uint32_t client)
{
    const i2c_connection_t *driver = &config->driver;
    uint64_t tail = driver->requests->tail;
    uint32_t count = state->batch[0].header.batch_len;
    *i2c_slot(driver, tail) = state->batch[0];
    size_t offset = 0;
    for (uint32_t index = 1; index <= count; index++) {
        i2c_command_t command = state->batch[index];
        memcpy(driver->data.start + offset,
               config->clients[client].connection.data.start + command.data, command.data_len);
        command.data = config->data_in_driver + offset;
        *i2c_slot(driver, tail + index) = command;
        offset += command.data_len;
    }
    STEP_STORE(&state->client, client);
    STEP_STORE(&state->busy, true);
    STEP_STORE(&driver->requests->tail, tail + 1 + count);
    step_commit();
    microkit_notify(driver->channel);
}

/* Ends the step. A client that has let its responses pile up loses this one. */
static void respond(const i2c_connection_t *queues, i2c_response_t response)
{
    uint32_t tail = queues->responses->tail;
    if (tail - queues->responses->head < I2C_SLOTS - 1) {
        i2c_write_response(queues, tail, response);
        STEP_STORE(&queues->responses->tail, tail + 1);
    }
    STEP_STORE(&queues->requests->head, state->end);
    step_commit();
    microkit_notify(queues->channel);
}

static void finish(void)
{
    const i2c_connection_t *driver = &config->driver;
    uint32_t head = driver->responses->head, count = state->batch[0].header.batch_len;
    i2c_response_t response = driver->responses->slots[head % I2C_SLOTS];
    bool holds = response.error == I2C_OK && count > 0 && !(state->batch[count].flags & I2C_STOP);
    if (holds && !state->holding) {
        state->hold_ends_ns = timer_now_ns() + HOLD_NS;
        timer_set_timeout(config->timer, HOLD_NS);
    }
    STEP_STORE(&driver->responses->head, head + 1);
    STEP_STORE(&state->holding, holds);
    STEP_STORE(&state->busy, false);
    if (state->client == NOBODY) {
        step_commit();
        return;
    }
    const i2c_connection_t *queues = &config->clients[state->client].connection;
    const uint8_t *data = driver->data.start;
    for (uint32_t index = 1; response.error == I2C_OK && index <= count; index++) {
        const i2c_command_t *command = &state->batch[index];
        if (i2c_reads(command)) {
            memcpy(queues->data.start + command->data, data, command->data_len);
        }
        data += command->data_len;
    }
    respond(queues, response);
}

/* Refuses what it must, until it can forward something. The bound is more than a queue holds. */
static void serve_client(uint32_t index)
{
    const i2c_client_t *client = &config->clients[index];
    for (unsigned left = I2C_SLOTS; left > 0; left--) {
        uint32_t head = client->connection.requests->head;
        uint32_t queued = client->connection.requests->tail - head;
        if (queued == 0) {
            return;
        }
        i2c_response_t verdict = take_batch(client, head, queued);
        if (verdict.error == I2C_OK) {
            next_turn = index + 1;
            forward(index);
            return;
        }
        respond(&client->connection, verdict);
    }
}

static void serve(void)
{
    if (state->busy && config->driver.responses->head != config->driver.responses->tail) {
        finish();
    }
    if (!state->busy && state->holding && timer_now_ns() < state->hold_ends_ns) {
        serve_client(state->client);
    } else if (!state->busy && state->holding) {
        state->batch[0] = (i2c_command_t){.flags = I2C_HEAD}; /* With no command, it is a stop. */
        forward(NOBODY);
    } else {
        uint32_t first = next_turn;
        for (uint32_t turn = 0; !state->busy && turn < config->client_count; turn++) {
            serve_client((first + turn) % config->client_count);
        }
    }
}

/* Grants are fixed, so a claim only asks whether the address is the caller's. */
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    uint64_t label = microkit_msginfo_get_label(request);
    if (label == PD_ATTACH) { /* An app that starts again finds its queues fit for use. */
        return microkit_msginfo_new(0, 0);
    }
    bool granted = false;
    for (uint32_t index = 0; index < config->client_count; index++) {
        const i2c_client_t *client = &config->clients[index];
        granted |= client->connection.channel == channel && is_granted(client, microkit_mr_get(0));
    }
    return microkit_msginfo_new(granted && (label == I2C_CLAIM || label == I2C_RELEASE) ? 0 : 1, 0);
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
