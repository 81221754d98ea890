/* Takes messages from the receiver, and answers them. */
#pragma once

#include "lib/channel_queue.h"
#include "services/update/going_back.h"
#include "services/update/messages.h"

static message_t message;
static size_t message_bytes, message_used; /* of its data */
static update_answer_t answer;

static void send_answer(outcome_t outcome)
{
    reply_t reply = {state->conversation, answer};
    memcpy(reply.answer.magic, UPDATE_ANSWER_MAGIC, 4);
    reply.answer.outcome = outcome;
    if (channel_is_ready(&config->channels[1])) { /* We never wait for the receiver to read. */
        channel_put(&config->channels[1], &reply, sizeof(reply));
    }
}

static void end_conversation(outcome_t outcome)
{
    send_answer(outcome);
    state->conversation = 0;
}

/* Copies the next message, if there is one, and leaves it in its queue. */
static bool peek_message(void)
{
    const channel_end_t *end = &config->channels[0];
    if (!channel_is_ready(end)) {
        return false;
    }
    size_t bytes = channel_next_bytes(end);
    memcpy(&message, channel_slot(end)->data, bytes);
    message_bytes = bytes < offsetof(message_t, data) ? 0 : bytes - offsetof(message_t, data);
    message_used = message_bytes;
    return true;
}

/* False if a version must go back first: no sender, however slow or busy, can put that off. */
static bool await_message(void)
{
    while (!must_go_back()) {
        if (peek_message()) {
            return true;
        }
        coroutine_yield(coroutine);
    }
    return false;
}

/* Takes the message that was copied. Returns whether it begins a conversation. */
static bool take_header(void)
{
    bool is_header = message.kind == MESSAGE_OFFER || message.kind == MESSAGE_ASK;
    state->conversation = is_header ? message.conversation : 0;
    channel_advance(&config->channels[0]);
    answer = (update_answer_t){0};
    return is_header;
}

/* The next bytes of an update. `answer.figure` counts them. */
static outcome_t receive(uint8_t *place, size_t bytes)
{
    while (bytes > 0) {
        if (message_used == message_bytes) {
            if (!await_message()) {
                return OUTCOME_INTERRUPTED;
            }
            if (message.kind != MESSAGE_PART) {
                return OUTCOME_TRUNCATED;
            }
            channel_advance(&config->channels[0]);
            message_used = 0;
        }
        size_t part = message_bytes - message_used < bytes ? message_bytes - message_used : bytes;
        memcpy(place, message.data + message_used, part);
        message_used += part;
        answer.figure += part;
        place += part;
        bytes -= part;
    }
    return OUTCOME_FINE;
}

/* After all that the header promised, nothing more may come. */
static outcome_t receive_end(void)
{
    uint8_t extra;
    outcome_t outcome = receive(&extra, 1);
    if (outcome == OUTCOME_FINE) {
        return OUTCOME_ALTERED;
    }
    return outcome == OUTCOME_TRUNCATED ? OUTCOME_FINE : outcome;
}
