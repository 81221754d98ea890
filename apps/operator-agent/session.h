/* What an operator who has been admitted says and is told. The caller moves the bytes. */
#pragma once

#include "apps/operator-agent/config.h"
#include "apps/operator-agent/frames.h"
#include "runtime/journal/reader.h"

typedef struct session session_t;

/* One for each kind of request. `take` and `end` may be left out. */
typedef struct {
    /* False if it has refused. */
    bool (*start)(session_t *session, const frame_t *request);
    /* Adds one frame to `out`, which has room. False if there is nothing to do until an event. */
    bool (*tell)(session_t *session);
    /* False if the bytes must be offered again. */
    bool (*take)(session_t *session, const uint8_t *input, size_t bytes);
    void (*end)(session_t *session);
} service_t;

extern const service_t status_service, logs_service, shell_service;

struct session {
    const operator_t *who;
    const char *address;
    const service_t *service; /* NULL until a request has been granted, and after its end */
    bool is_over;             /* but for what `out` still holds */
    uint64_t heard_ns;
    frames_t in, out;
    union {
        uint32_t next_child;
        const shell_config_t *shell;
        struct {
            logs_request_t request;
            uint64_t sources; /* a bit for each that is wanted */
            bool is_placed, has_caught_up;
            journal_cursor_t cursor;
        } logs;
    };
};

/* `address` must outlast it. */
session_t *session_new(const operator_t *who, const char *address);

/* Acts on what `in` holds, and fills `out`. Returns whether it got anywhere. */
bool session_serve(session_t *session);

void session_free(session_t *session);

/* For services. This ends the session, and returns false. */
bool session_refuse(session_t *session, refusal_reason_t reason, const char *text);

/* Adds a name to a refusal's list of those that there are. */
void list_name(char list[sizeof(((refusal_t *)0)->text)], const char *name);

/* Ends the shells that the agent had open before it was restarted. */
void shells_close_all(void);
