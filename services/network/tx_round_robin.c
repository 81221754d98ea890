/* The Tx virtualiser that sends one frame from each client in turn. */
#include "services/network/tx_virt.h"

static void send_by_policy(void)
{
    bool busy = true;
    for (uint32_t round = 0; busy; round++) {
        busy = false;
        FOR_EACH_CLIENT(client) {
            busy |= round < client->connection.active.capacity && send_next(client) > 0;
        }
    }
}
