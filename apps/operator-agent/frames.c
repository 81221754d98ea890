#include "apps/operator-agent/frames.h"

#include <string.h>

frame_outcome_t frames_peek(const frames_t *frames, frame_t *frame)
{
    frame_header_t header;
    if (frames->bytes < sizeof(header)) {
        return FRAME_IS_PARTIAL;
    }
    memcpy(&header, frames->data, sizeof(header));
    if (header.bytes > FRAME_PAYLOAD_BYTES_MAX) {
        return FRAME_IS_TOO_LONG;
    }
    *frame = (frame_t){header.kind, frames->data + sizeof(header), header.bytes};
    return frames->bytes - sizeof(header) < header.bytes ? FRAME_IS_PARTIAL : FRAME_IS_WHOLE;
}

void frames_drop(frames_t *frames, size_t bytes)
{
    frames->bytes -= bytes;
    memmove(frames->data, frames->data + bytes, frames->bytes);
}

bool frames_have_room(const frames_t *frames)
{
    size_t needed = FRAME_BYTES_MAX + sizeof(frame_header_t) + sizeof(refusal_t);
    return sizeof(frames->data) - frames->bytes >= needed;
}

void frames_add(frames_t *frames, frame_kind_t kind, const void *payload, size_t bytes)
{
    frame_header_t header = {(uint16_t)kind, (uint16_t)bytes};
    if (sizeof(header) + bytes <= sizeof(frames->data) - frames->bytes) {
        memcpy(frames->data + frames->bytes, &header, sizeof(header));
        memcpy(frames->data + frames->bytes + sizeof(header), payload, bytes);
        frames->bytes += sizeof(header) + bytes;
    }
}
