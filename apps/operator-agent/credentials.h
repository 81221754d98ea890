/* Who is who: the board's own key, and the test of an operator's. */
#pragma once

#include "apps/operator-agent/config.h"
#include "runtime/tls/connection.h"

/* Reads the board's key from its disk, or makes it. False if TLS cannot be had; that is noted. */
bool credentials_prepare(void);

/*
 * Opens TLS as a server that admits only operators. `*admitted` is who the client claims to be,
 * which is proved once the handshake is over. It must outlast the connection.
 */
bool credentials_demand(tls_connection_t *connection, net_socket_t *socket,
                        const operator_t **admitted);
