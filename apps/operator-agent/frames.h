/* Cuts a stream into frames, and gathers frames for a stream. It knows nothing of the network. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "apps/operator-agent/protocol.h"

#define FRAME_BYTES_MAX (sizeof(frame_header_t) + FRAME_PAYLOAD_BYTES_MAX)

typedef struct {
    size_t bytes;
    uint8_t data[3 * FRAME_BYTES_MAX];
} frames_t;

typedef struct {
    frame_kind_t kind;
    const uint8_t *payload;
    size_t bytes;
} frame_t;

typedef enum {
    FRAME_IS_WHOLE,
    FRAME_IS_PARTIAL,
    FRAME_IS_TOO_LONG,
} frame_outcome_t;

/* The first frame, which stays where it is until frames_drop(). */
frame_outcome_t frames_peek(const frames_t *frames, frame_t *frame);

void frames_drop(frames_t *frames, size_t bytes);

/* Whether any frame would fit, and a refusal after it. */
bool frames_have_room(const frames_t *frames);

/* A frame that does not fit is left out. */
void frames_add(frames_t *frames, frame_kind_t kind, const void *payload, size_t bytes);
