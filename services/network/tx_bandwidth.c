/*
 * The Tx virtualiser that holds each client to its rate. Within their rates, clients take turns.
 * A frame over the limit waits in its client's queue, so none is dropped.
 */
#include "lib/timer.h"
#include "services/network/tx_virt.h"

/* How far ahead of its rate a client may get. We resume at half, to set the timer less often. */
#define BURST_NS (10 * NS_PER_MS)

static uint64_t timer_due_ns;

static bool send_within_rate(const net_tx_client_t *client, uint64_t now_ns)
{
    uint64_t paid_ns =
        client->state->paid_until_ns > now_ns ? client->state->paid_until_ns : now_ns;
    uint64_t bytes = paid_ns - now_ns < BURST_NS ? send_next(client) : 0;
    if (client->bits_per_s != 0) {
        client->state->paid_until_ns = paid_ns + 8 * bytes * NS_PER_S / client->bits_per_s;
    }
    return bytes > 0;
}

static void send_by_policy(void)
{
    uint64_t now_ns = timer_now_ns();
    bool busy = true;
    for (uint32_t round = 0; busy; round++) {
        busy = false;
        FOR_EACH_CLIENT(client) {
            busy |= round < client->connection.active.capacity && send_within_rate(client, now_ns);
        }
    }
    uint64_t due_ns = TIME_NEVER;
    FOR_EACH_CLIENT(client) {
        uint64_t paid_ns = client->state->paid_until_ns;
        if (paid_ns >= now_ns + BURST_NS && net_queue_length(&client->connection.active) > 0) {
            net_cancel_signal(&client->connection.active);
            due_ns = paid_ns - BURST_NS / 2 < due_ns ? paid_ns - BURST_NS / 2 : due_ns;
        }
    }
    if (due_ns != TIME_NEVER && (due_ns < timer_due_ns || timer_due_ns <= now_ns)) {
        timer_set_timeout(config->timer, due_ns - now_ns);
        timer_due_ns = due_ns;
    }
}
