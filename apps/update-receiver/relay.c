#include "apps/update-receiver/relay.h"

#include <lions.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "apps/update-receiver/outcomes.h"
#include "lib/timer.h"
#include "runtime/macros.h"

static message_t message;
static int to_updater, from_updater;
static int64_t bytes_to_come;
static uint32_t taken_count;

void relay_init(void)
{
    to_updater = lions_channel_open("updates.in");
    from_updater = lions_channel_open("updates.out");
}

static void pass_on(message_kind_t kind, const void *data, size_t bytes)
{
    message.kind = kind;
    memcpy(message.data, data, bytes);
    write(to_updater, &message, offsetof(message_t, data) + bytes);
}

update_answer_t relay_answer(void)
{
    reply_t reply;
    do {
        read(from_updater, &reply, sizeof(reply));
    } while (reply.conversation != message.conversation);
    taken_count += outcome_is_taken(reply.answer.outcome);
    return reply.answer;
}

static update_answer_t begin(message_kind_t kind, const void *header, size_t bytes)
{
    message.conversation = timer_now_ns(); /* so that it differs from those before a restart */
    pass_on(kind, header, bytes);
    return relay_answer();
}

update_answer_t relay_ask(const update_header_t *header)
{
    return begin(MESSAGE_ASK, header, sizeof(*header));
}

update_answer_t relay_offer(const void *header, size_t bytes)
{
    update_header_t copy = {0};
    memcpy(&copy, header, bytes);
    bytes_to_come = copy.bundle_bytes;
    return begin(MESSAGE_OFFER, &copy, bytes);
}

void relay_more(const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += sizeof(message.data)) {
        pass_on(MESSAGE_PART, (const uint8_t *)data + done,
                MIN(bytes - done, sizeof(message.data)));
    }
    bytes_to_come -= (int64_t)bytes;
}

int relay_descriptor(void)
{
    return from_updater;
}

bool relay_has_answer(void)
{
    return poll(&(struct pollfd){.fd = from_updater, .events = POLLIN}, 1, 0) > 0;
}

void relay_end(void)
{
    pass_on(MESSAGE_END, "", 0);
}

update_answer_t relay_finish(void)
{
    relay_end();
    update_answer_t answer;
    do {
        answer = relay_answer();
    } while (answer.outcome < OUTCOME_KEPT);
    return answer;
}

void relay_abandon(void)
{
    if (bytes_to_come == 0) { /* Only a byte too many can stop an update that has all come. */
        relay_more("", 1);
    }
    relay_finish();
}

uint32_t relay_taken_count(void)
{
    return taken_count;
}
