#include "apps/update-receiver/pull/fetch.h"

#include <errno.h>
#include <lions.h>
#include <netdb.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "apps/update-receiver/receiver.h"
#include "lib/timer.h"
#include "runtime/identity.h"
#include "runtime/macros.h"

#define REDIRECTS_MAX 5
#define TURN_NS (500 * NS_PER_MS)

static url_t url;
static response_t response;
static int connection = -1;
static uint64_t patience_ns; /* how much longer we wait for progress */
static char received[16384];
static span_t unread = {received, 0};

__attribute__((format(printf, 1, 2))) static const char *failure(const char *format, ...)
{
    static char text[INSTALL_TEXT_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    return text;
}

static const char *connection_failure(int error)
{
    const char *of_tls = lions_tls_error(connection);
    return failure("%s:%u: %s", url.host, url.port, of_tls != NULL ? of_tls : strerror(error));
}

static void renew_patience(void)
{
    patience_ns = receiver_config()->pull.timeout_s * NS_PER_S;
}

/* Time spent on another update is not the server's, so each turn that we take is counted short. */
static const char *await(short events)
{
    while (patience_ns > 0) {
        uint64_t began_ns = timer_now_ns();
        bool is_ready = receiver_wait(connection, events, began_ns + MIN(patience_ns, TURN_NS));
        uint64_t taken_ns = MIN(timer_now_ns() - began_ns, TURN_NS);
        patience_ns -= MIN(taken_ns, patience_ns);
        if (is_ready) {
            return NULL;
        }
    }
    return failure("%s:%u: it sent nothing of use for %u s", url.host, url.port,
                   receiver_config()->pull.timeout_s);
}

static const char *open_socket(void)
{
    struct addrinfo *found;
    int result = getaddrinfo(url.host, NULL, NULL, &found);
    if (result != 0) {
        return failure("%s: %s", url.host,
                       result == EAI_NONAME ? "there is no such name" : "no name server answers");
    }
    struct sockaddr_in address;
    memcpy(&address, found->ai_addr, sizeof(address));
    freeaddrinfo(found);
    address.sin_port = htons(url.port);
    connection = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (connection < 0 || (connect(connection, (struct sockaddr *)&address, sizeof(address)) != 0 &&
                           errno != EINPROGRESS)) {
        return connection_failure(errno);
    }
    renew_patience();
    const char *problem = await(POLLOUT);
    int error = 0;
    getsockopt(connection, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)});
    return problem == NULL && error != 0 ? connection_failure(error) : problem;
}

static const char *start_tls(void)
{
    /* Without a battery a clock starts in 1970, and a fix for that must be able to reach it. */
    lions_tls_allow_slow_clock();
    if (lions_tls_connect(connection, url.host) != 0 && errno != EINPROGRESS) {
        return connection_failure(errno);
    }
    renew_patience();
    return NULL;
}

static const char *send_request(const char *fields)
{
    static char request[sizeof(url) + FETCH_FIELDS_BYTES + 256];
    char port[8] = "";
    if (url.port != URL_USUAL_PORT) {
        snprintf(port, sizeof(port), ":%u", url.port);
    }
    size_t bytes = snprintf(request, sizeof(request),
                            "GET %s HTTP/1.1\r\nHost: %s%s\r\nUser-Agent: lionpy (%s)\r\n"
                            "Accept-Encoding: identity\r\nConnection: close\r\n%s\r\n",
                            url.path, url.host, port, identity_get()->hostname, fields);
    for (size_t done = 0; done < bytes;) {
        const char *problem = await(POLLOUT);
        if (problem != NULL) {
            return problem;
        }
        ssize_t sent = send(connection, request + done, bytes - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) {
            return connection_failure(errno);
        }
        done += sent > 0 ? sent : 0;
    }
    renew_patience();
    return NULL;
}

static const char *receive(void)
{
    const char *problem = await(POLLIN);
    if (problem != NULL) {
        return problem;
    }
    ssize_t bytes = recv(connection, received, sizeof(received), 0);
    unread = (span_t){received, bytes > 0 ? bytes : 0};
    if (bytes == 0) {
        response_note_close(&response);
        return response.is_complete
                   ? NULL
                   : failure("%s:%u: it closed the connection", url.host, url.port);
    }
    return bytes < 0 && errno != EAGAIN ? connection_failure(errno) : NULL;
}

/* Only a body's bytes count as progress, so endless headers or trailers cannot hold us. */
static const char *read_until(const bool *is_done, body_t *body)
{
    for (;;) {
        size_t before = body->bytes;
        const char *problem = response_feed(&response, &unread, body);
        if (problem != NULL || *is_done) {
            return problem;
        }
        if (body->bytes > before) {
            renew_patience();
        }
        if ((problem = receive()) != NULL || *is_done) {
            return problem;
        }
    }
}

static const char *ask_once(const char *fields)
{
    fetch_end();
    response_init(&response);
    unread.bytes = 0;
    const char *problem = open_socket();
    problem = problem != NULL ? problem : start_tls();
    problem = problem != NULL ? problem : send_request(fields);
    return problem != NULL ? problem : read_until(&response.has_head, &(body_t){0});
}

static const char *follow(const char *link)
{
    const char *problem = url_follow(&url, (span_t){link, strlen(link)});
    return problem == NULL ? NULL : failure("the server redirects to a URL that %s", problem);
}

static bool is_redirect(const response_head_t *head)
{
    return head->status / 100 == 3 && head->status != 304 && head->location[0] != '\0';
}

const char *fetch_head(const char *file, const char *fields)
{
    const char *problem = follow(receiver_config()->pull.url);
    for (unsigned redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
        problem =
            problem != NULL ? problem : follow(redirects == 0 ? file : response.head.location);
        problem = problem != NULL ? problem : ask_once(fields);
        if (problem != NULL || !is_redirect(&response.head)) {
            return problem;
        }
    }
    return "the server redirects too many times";
}

const response_t *fetch_response(void)
{
    return &response;
}

const char *fetch_body(body_t *body)
{
    if (response.head.is_encoded) {
        return "the server compresses it, though it was asked not to";
    }
    renew_patience();
    return read_until(&response.is_complete, body);
}

void fetch_end(void)
{
    if (connection >= 0) {
        close(connection);
        connection = -1;
    }
}

const char *fetch_bad_status(void)
{
    return failure("the server answers with status %u", response.head.status);
}

void fetch_unless_unchanged(const validator_t *known, char *fields, size_t bytes)
{
    const char *name = known->kind == VALIDATOR_DATE ? "If-Modified-Since" : "If-None-Match";
    fields[0] = '\0';
    if (known->kind != VALIDATOR_NONE) {
        snprintf(fields, bytes, "%s: %s\r\n", name, known->text);
    }
}

bool validators_agree(const validator_t *one, const validator_t *other)
{
    return one->kind == other->kind && strcmp(one->text, other->text) == 0;
}
