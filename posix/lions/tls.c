/* TLS as a kind of file. It takes the place of a socket's kind, under the same number. */
#include "posix/sockets/socket.h"

#include <stdlib.h>
#include <string.h>

#include "posix/lions/results.h"
#include "posix/threads.h"
#include "runtime/app.h"
#include "runtime/error_text.h"
#include "runtime/events.h"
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
        return fail(client, (int)-result, error_text((int)-result));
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

static ssize_t read_tls(file_t *file, transfer_t *transfer)
{
    client_t *client = ((socket_t *)file)->tls;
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

static ssize_t write_tls(file_t *file, transfer_t *transfer)
{
    client_t *client = ((socket_t *)file)->tls;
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

static int shut_down_tls(file_t *file, int how)
{
    client_t *client = ((socket_t *)file)->tls;
    if (how == SHUT_RD) {
        return 0;
    }
    int result = shake_hands(client);
    if (result == 0 && client->connection.unsent_bytes != 0) {
        return -EINVAL;
    }
    result = result < 0 ? result : (int)noted(client, tls_finish(&client->connection));
    return result < 0 ? result : net_tcp_finish(((socket_t *)file)->net);
}

/* A poll brings the handshake on, and as for connect(), POLLOUT says that it is over. */
static unsigned readiness(file_t *file)
{
    client_t *client = ((socket_t *)file)->tls;
    tls_connection_t *connection = &client->connection;
    int result = shake_hands(client);
    if (result < 0) {
        return result == -EAGAIN ? 0 : POLLIN | POLLOUT | POLLERR;
    }
    /* Each way apart: a read that must first write says nothing of whether a write can go on. */
    unsigned readable = connection->peer_finished ? POLLIN : tls_poll(connection, POLLIN);
    return readable | (net_tcp.readiness(((socket_t *)file)->net) & ~POLLIN);
}

static int close_tls(file_t *file)
{
    client_t *client = ((socket_t *)file)->tls;
    tls_close(&client->connection);
    free(client);
    return internet_kind.close(file);
}

static const file_kind_t tls_kind = {
    .type = S_IFSOCK,
    .read = read_tls,
    .write = write_tls,
    .readiness = readiness,
    .close = close_tls,
    .shut_down = shut_down_tls,
};

static int check_socket(const file_t *file)
{
    int result = socket_check(file);
    if (result < 0 || file->kind == &tls_kind) {
        return result < 0 ? result : -EISCONN;
    }
    const net_socket_t *net = ((const socket_t *)file)->net;
    if (net == NULL || net->kind != &net_tcp) {
        return -EOPNOTSUPP;
    }
    return net->state == NET_CONNECTED || net->state == NET_ENDED ? 0 : -ENOTCONN;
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
    HELD file_t *file = descriptor_hold(number);
    socket_t *socket = (socket_t *)file;
    int result = check_socket(file);
    if (result < 0) {
        return with_errno(result);
    }
    client_t *client = calloc(1, sizeof(*client));
    if (client == NULL) {
        net_tcp_finish(socket->net); /* Nothing that was meant for TLS goes in the clear. */
        return with_errno(-ENOMEM);
    }
    file->kind = &tls_kind;
    socket->tls = client;
    open_client(client, socket->net, server_name);
    while (shake_hands(client) == -EAGAIN && !(file->flags & O_NONBLOCK)) {
        thread_await_event_firmly(TIME_NEVER);
    }
    return with_errno(client->connection.state == TLS_HANDSHAKING ? -EINPROGRESS : -client->error);
}

const char *lions_tls_error(int number)
{
    const file_t *file = descriptor_at(number);
    if (file == NULL || file->kind != &tls_kind) {
        return NULL;
    }
    const client_t *client = ((const socket_t *)file)->tls;
    return client->error != 0 ? client->reason : NULL;
}
