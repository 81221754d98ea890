/*
 * Shares console output among apps, a batch at a time and in turn, with the app's name at the
 * start of each line. As in tx_virt.c, a batch stays in its queue until the driver has taken it.
 * The name comes again after a carriage return, which could otherwise start a line with no tag.
 *
 * A batch ends where a line does, unless one line fills it. Part of a line waits for the rest,
 * unless its app has the keyboard or is ending. While the app with the keyboard is in the raw REPL,
 * its bytes pass unchanged and all others wait. If an app then fills its queue or ends, the queue
 * is emptied: a tool at the console must hold no app up.
 *
 * Maps:   the driver's Tx queue and each client's; the Rx virtualiser's state, read-only.
 * Trusts: the driver and the Rx virtualiser. No client.
 * State:  the batch that the driver has, and whose line is unfinished.
 * Bounds: a batch is at most the driver's queue, and each wake-up starts at most one.
 */
#include "lib/serial_step.h"
#include "services/serial/config.h"

#define TAG_BYTES_MAX 128

typedef struct {
    uint32_t client;
    uint32_t batch_bytes;
    uint32_t open_line;  /* its client, plus 1; or 0 at the start of a line */
    uint32_t returned;   /* whether the last byte was a carriage return */
    uint32_t focus;      /* as last announced */
    uint32_t overflowed; /* a bit for each client that has lost output */
} state_t;

/* A point in a batch, to which it can be cut back. */
typedef struct {
    uint32_t taken, put_count, open_line;
    bool returned;
} mark_t;

static const serial_virt_config_t *const config = PD_CONFIG;
static state_t *state;
static uint32_t put_count;
static uint32_t open_line;
static bool returned;

static void put(uint8_t byte)
{
    serial_put(&config->driver, put_count++, byte);
    open_line = byte == '\n' ? 0 : open_line;
    returned = byte == '\r';
}

/* The supervisor may be client 32, which has no bit and needs none. */
static uint32_t bit_of(uint32_t index)
{
    return (uint32_t)(UINT64_C(1) << index);
}

static void put_text(const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '\n' && config->crlf) {
            put('\r');
        }
        put(*text);
    }
}

static void start_line(uint32_t index, const char *remark)
{
    put_text(open_line != 0 ? "\n[" : "[");
    put_text(config->names[index]);
    open_line = index + 1;
    put_text(remark);
}

/* Whether the client can go no further until all of these bytes have been taken. */
static bool is_blocked(const serial_queue_t *client, uint32_t length)
{
    return length == client->capacity || client->ring->flushed_tail == client->ring->head + length;
}

/* Returns how many of the client's bytes it took. */
static uint32_t put_tagged(uint32_t index)
{
    const serial_queue_t *client = &config->clients[index];
    if (state->overflowed & bit_of(index)) {
        start_line(index, " lost output during the raw REPL]\n");
        STEP_STORE(&state->overflowed, state->overflowed & ~bit_of(index));
    }
    uint32_t length = serial_length(client);
    uint32_t count = 0;
    mark_t line_end = {count, put_count, open_line, returned};
    while (count < length && put_count + TAG_BYTES_MAX < config->driver.capacity) {
        uint8_t byte = serial_peek(client, count++);
        if (returned && open_line == index + 1 && byte != '\n' && byte != '\r') {
            open_line = 0;
        }
        if (open_line != index + 1) {
            start_line(index, "] ");
        }
        put(byte);
        if (open_line == 0) {
            line_end = (mark_t){count, put_count, open_line, returned};
        }
    }
    bool has_keyboard = config->keyboard != NULL && index == state->focus;
    if (count < length ? line_end.taken == 0 : has_keyboard || is_blocked(client, length)) {
        return count;
    }
    put_count = line_end.put_count;
    open_line = line_end.open_line;
    returned = line_end.returned;
    return line_end.taken;
}

static void discard_blocked_output(void)
{
    for (uint32_t index = 0; index < config->client_count; index++) {
        const serial_queue_t *client = &config->clients[index];
        uint32_t length = serial_length(client);
        if (index != state->focus && length > 0 && is_blocked(client, length)) {
            state->overflowed |= bit_of(index);
            serial_commit_consuming(client, length);
        }
    }
}

static void start_batch(void)
{
    const serial_keyboard_t *keyboard = config->keyboard;
    uint32_t index = state->client;
    uint32_t count = 0;
    put_count = 0;
    open_line = state->open_line;
    returned = state->returned;
    if (keyboard != NULL && keyboard->focus != state->focus) {
        uint32_t focus = keyboard->focus;
        start_line(focus, " has the keyboard]\n");
        STEP_STORE(&state->focus, focus);
    } else if (keyboard != NULL && keyboard->asked_raw && config->clients[state->focus].ring->raw) {
        discard_blocked_output();
        index = state->focus;
        const serial_queue_t *client = &config->clients[index];
        put_count = count = serial_copy(client, &config->driver, serial_length(client));
        open_line = count > 0 ? index + 1 : open_line;
    } else {
        for (uint32_t turn = 0; turn < config->client_count && put_count == 0; turn++) {
            index = (index + 1) % config->client_count;
            serial_repair(&config->clients[index]);
            count = put_tagged(index);
        }
    }
    if (put_count > 0) {
        STEP_STORE(&state->client, index);
        STEP_STORE(&state->batch_bytes, count);
        STEP_STORE(&state->open_line, open_line);
        STEP_STORE(&state->returned, returned);
        STEP_STORE(&config->driver.ring->tail, config->driver.ring->tail + put_count);
        step_commit();
        microkit_notify(config->driver.channel);
    }
}

void init(void)
{
    state = (state_t *)config->state.start;
    if (serial_request_room(&config->driver) < config->driver.capacity) {
        return;
    }
    if (state->batch_bytes > 0) {
        STEP_STORE(&state->batch_bytes, 0);
        serial_commit_consuming(&config->clients[state->client], state->batch_bytes);
    }
    start_batch();
}

void notified(microkit_channel channel)
{
    (void)channel;
    init();
}
