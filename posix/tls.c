/* TLS as a kind of descriptor. It takes the place of a socket's kind, under the same number. */
#include "posix/descriptors.h"

#include <string.h>

#include "posix/include/lions.h"
#include "runtime/events.h"
#include "runtime/macros.h"
#include "runtime/net/tcp.h"
#include "runtime/random.h"
#include "runtime/tls/connection.h"
#include "runtime/tls/errors.h"
#include "runtime/tls/memory.h"

#define REASON_BYTES 256

typedef struct {
    tls_connection_t connection;
    tls_roots_t roots;
    int error; /* once it has failed: what every call then gives */
    char reason[REASON_BYTES];
} client_t;

static bool has_slow_clock;

void lions_tls_allow_slow_clock(void)
{
    has_slow_clock = true;
}

void *tls_heap_allocate(size_t bytes)
{
    return calloc(1, bytes);
}

void tls_heap_free(void *memory)
{
    free(memory);
}

static void add_to_reason(client_t *client, const char *text)
{
    strncat(client->reason, text, sizeof(client->reason) - 1 - strlen(client->reason));
}

static int fail(client_t *client, int error, const char *reason)
{
    tls_release(&client->connection, TLS_FAILED);
    add_to_reason(client, reason);
    client->error = error;
    return -error;
}

static int fail_by_protocol(client_t *client, tls_failure_t failure)
{
    if (tls_is_out_of_memory(failure.code)) {
        return fail(client, ENOMEM, "There is no room for TLS: raise `heap` in system.toml");
    }
    if (failure.code == MBEDTLS_ERR_SSL_CONN_EOF) {
        return fail(client, ECONNRESET, "The peer cut the connection without ending TLS");
    }
    const char *no_roots = client->roots.bytes == 0 ? TLS_NO_ROOTS : NULL;
    for (const char *cause; (cause = tls_take_cause(&failure.flags, no_roots)) != NULL;) {
        add_to_reason(client, client->reason[0] == '\0' ? "" : "; ");
        add_to_reason(client, cause);
    }
    return fail(client, EPROTO, client->reason[0] == '\0' ? tls_describe(failure.code) : "");
}

/* Takes the result of a call into the connection, and keeps any failure. */
static ssize_t noted(client_t *client, ssize_t result)
{
    if (result == -EPROTO) {
        return fail_by_protocol(client, client->connection.failure);
    }
    if (result < 0 && result != -EAGAIN) {
        return fail(client, (int)-result, strerror((int)-result));
    }
    return result;
}

/* 0 if data can pass. */
static int shake_hands(client_t *client)
{
    if (client->error != 0) {
        return -client->error;
    }
    if (client->connection.state == TLS_OPEN) {
        return 0;
    }
    int result = (int)noted(client, tls_handshake(&client->connection));
    /* The last step serves the network, so a poll must look at its other descriptors again. */
    events_wake_by(result == -EAGAIN ? tls_handshake_due_ns(&client->connection) : 0);
    return result;
}

static ssize_t read_tls(descriptor_t *descriptor, const transfer_t *transfer)
{
    client_t *client = descriptor->object;
    tls_connection_t *connection = &client->connection;
    ssize_t result = transfer->flags & MSG_PEEK ? -EOPNOTSUPP : shake_hands(client);
    if (result < 0 || transfer->bytes == 0 || connection->peer_finished) {
        return result;
    }
    result = noted(client, tls_read(connection, transfer->data, transfer->bytes));
    if (result == 0 && !connection->peer_finished) { /* Anyone on the path could have done that. */
        return fail_by_protocol(client, (tls_failure_t){.code = MBEDTLS_ERR_SSL_CONN_EOF});
    }
    return result;
}

static ssize_t write_tls(descriptor_t *descriptor, const transfer_t *transfer)
{
    client_t *client = descriptor->object;
    tls_connection_t *connection = &client->connection;
    int result = shake_hands(client);
    if (result < 0 || transfer->bytes == 0) {
        return result;
    }
    if (connection->finished) {
        return -EPIPE;
    }
    if (transfer->bytes < MIN(connection->unsent_bytes, MBEDTLS_SSL_OUT_CONTENT_LEN)) {
        return -EINVAL; /* More would be sent than this call could report. */
    }
    return noted(client, tls_write(connection, transfer->data, transfer->bytes));
}

static int finish_tls(descriptor_t *descriptor)
{
    client_t *client = descriptor->object;
    int result = shake_hands(client);
    if (result == 0 && client->connection.unsent_bytes != 0) {
        return -EINVAL;
    }
    return result < 0 ? result : (int)noted(client, tls_finish(&client->connection));
}

/* A poll brings the handshake on, and as for connect(), POLLOUT says that it is over. */
static unsigned readiness(descriptor_t *descriptor)
{
    client_t *client = descriptor->object;
    tls_connection_t *connection = &client->connection;
    int result = shake_hands(client);
    if (result < 0) {
        return result == -EAGAIN ? 0 : POLLIN | POLLOUT | POLLERR;
    }
    /* Each way apart: a read that must first write says nothing of whether a write can go on. */
    unsigned readable = connection->peer_finished ? POLLIN : tls_poll(connection, POLLIN);
    return readable | (net_tcp.readiness(descriptor->socket) & ~POLLIN);
}

static int close_tls(descriptor_t *descriptor)
{
    client_t *client = descriptor->object;
    tls_close(&client->connection);
    free(client);
    net_socket_close(descriptor->socket);
    return 0;
}

static const descriptor_kind_t tls_kind = {
    .type = S_IFSOCK,
    .read = read_tls,
    .write = write_tls,
    .readiness = readiness,
    .close = close_tls,
    .finish = finish_tls,
};

static int check_socket(const descriptor_t *descriptor)
{
    if (descriptor == NULL || descriptor->socket == NULL) {
        return descriptor == NULL ? -EBADF : -ENOTSOCK;
    }
    if (descriptor->socket->kind != &net_tcp) {
        return -EOPNOTSUPP;
    }
    if (descriptor->kind == &tls_kind) {
        return -EISCONN;
    }
    net_state_t state = descriptor->socket->state;
    return state == NET_CONNECTED || state == NET_ENDED ? 0 : -ENOTCONN;
}

static void open_client(client_t *client, net_socket_t *socket, const char *server_name)
{
    if (server_name == NULL || server_name[0] == '\0') {
        fail(client, EINVAL, "The server's name is missing");
        return;
    }
    if (!random_is_secret()) {
        fail(client, ENODEV,
             "TLS needs an entropy device: the board has none and its timing fails the health "
             "tests, or system.toml says entropy = false");
        return;
    }
    client->roots = (tls_roots_t){app_config->roots.start, app_config->roots.bytes};
    tls_settings_t settings = tls_client_settings(server_name, &client->roots);
    settings.has_slow_clock = has_slow_clock;
    int code = tls_open(&client->connection, &settings, &tls_over_socket, socket);
    /* Otherwise it would serve the network in the midst of a poll, which could then miss news. */
    client->connection.takes_turns = true;
    if (code != 0) {
        fail_by_protocol(client, (tls_failure_t){.code = code});
    }
}

int lions_tls_connect(int number, const char *server_name)
{
    descriptor_t *descriptor = descriptor_at(number);
    int result = check_socket(descriptor);
    if (result < 0) {
        return (int)with_errno(result);
    }
    client_t *client = calloc(1, sizeof(*client));
    if (client == NULL) {
        net_tcp_finish(descriptor->socket); /* Nothing that was meant for TLS goes in the clear. */
        return (int)with_errno(-ENOMEM);
    }
    descriptor->kind = &tls_kind;
    descriptor->object = client;
    open_client(client, descriptor->socket, server_name);
    while (descriptor_waits(descriptor, shake_hands(client), 0)) {
    }
    result = client->connection.state == TLS_HANDSHAKING ? -EINPROGRESS : -client->error;
    return (int)with_errno(result);
}

const char *lions_tls_error(int number)
{
    const descriptor_t *descriptor = descriptor_at(number);
    if (descriptor == NULL || descriptor->kind != &tls_kind) {
        return NULL;
    }
    const client_t *client = descriptor->object;
    return client->error != 0 ? client->reason : NULL;
}
