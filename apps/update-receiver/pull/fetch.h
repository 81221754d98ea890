/*
 * One GET at a time, over TLS. Pushed updates are served whenever it waits for the server.
 * A function that returns text returns NULL, or why it failed. The text lasts until the next call.
 */
#pragma once

#include "apps/update-receiver/pull/response.h"

#define FETCH_FIELDS_BYTES 256

/* Asks for a file of the folder, and follows redirects. `fields` are whole lines of the request. */
const char *fetch_head(const char *file, const char *fields);

/* Once fetch_head() has succeeded. It lasts until the next one, and so may be read after the end.
 */
const response_t *fetch_response(void);

/* Appends to `body`, which keeps what came even if this fails. */
const char *fetch_body(body_t *body);

/* Call it after every fetch_head(). */
void fetch_end(void);

/* The words for a status that the caller cannot use. */
const char *fetch_bad_status(void);

/* Writes the field that asks for a file only if it has changed, if there is a validator. */
void fetch_unless_unchanged(const validator_t *known, char *fields, size_t bytes);

bool validators_agree(const validator_t *one, const validator_t *other);
