/*
 * Gets updates, and passes their bytes to the updater. They come in three ways: `lionpy deploy`
 * pushes them (push.c), an app hands them over (handover.c), or we fetch them (pull/).
 *
 * It is an app like any other, and is not trusted: taken over, it can only keep updates out.
 */
#include "apps/update-receiver/handover.h"
#include "apps/update-receiver/push.h"
#include "apps/update-receiver/receiver.h"
#include "apps/update-receiver/relay.h"
#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/macros.h"

bool receiver_wait(int descriptor, short events, uint64_t deadline_ns)
{
    struct pollfd entries[PUSH_ENTRIES + 1];
    uint64_t push_due_ns = push_watch(entries);
    entries[PUSH_ENTRIES] = (struct pollfd){.fd = descriptor, .events = events};
    bool has_news = poll(entries, ARRAY_SIZE(entries), 0) > 0;
    has_news |= push_serve(entries);
    has_news |= handover_serve();
    if (!has_news) {
        /* Any call may serve the network as it ends, so news may have come since the poll. */
        events_wait(MIN(deadline_ns, MIN(push_due_ns, handover_due_ns())));
    }
    return entries[PUSH_ENTRIES].revents != 0;
}

__attribute__((weak)) void receiver_run(void)
{
    for (;;) {
        receiver_wait(-1, 0, TIME_NEVER);
    }
}

int main(void)
{
    relay_init();
    handover_init();
    if (!push_init()) {
        return 1;
    }
    receiver_run();
}
