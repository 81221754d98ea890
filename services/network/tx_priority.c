/*
 * The Tx virtualiser that sends a client's frames only while none of higher priority has any.
 * Clients of one priority take turns.
 */
#include "services/network/tx_virt.h"

static const net_tx_client_t *last_sender;

/* An urgent frame waits behind those in flight. When we stop here, their return wakes us. */
static bool has_room(void)
{
    return *config->frames_in_flight < FRAMES_IN_FLIGHT_MANY;
}

static void take_turns(const net_tx_client_t *first, const net_tx_client_t *end)
{
    size_t count = end - first;
    const net_tx_client_t *client = last_sender >= first && last_sender < end ? last_sender : end;
    for (size_t turns = 0, idle = 0;
         idle < count && turns < count * first->connection.active.capacity && has_room(); turns++) {
        client = end - client > 1 ? client + 1 : first;
        idle = send_next(client) > 0 ? 0 : idle + 1;
        last_sender = idle == 0 ? client : last_sender;
    }
}

static void send_by_policy(void)
{
    for (const net_tx_client_t *first = config->clients, *end = first; first < clients_end;
         first = end) {
        while (end < clients_end && end->priority == first->priority) {
            end++;
        }
        take_turns(first, end);
    }
}
