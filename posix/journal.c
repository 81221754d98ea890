/* A descriptor that is readable once the journal may have new entries. */
#include "posix/descriptors.h"

#include "posix/include/lions.h"
#include "runtime/events.h"
#include "runtime/journal.h"

static bool has_news = true;

static void note_news(void)
{
    has_news = true;
    events_note();
}

static ssize_t take_news(descriptor_t *descriptor, const transfer_t *transfer)
{
    (void)descriptor;
    if (!has_news || transfer->bytes == 0) {
        return has_news ? 0 : -EAGAIN;
    }
    has_news = false;
    *(uint8_t *)transfer->data = 1;
    return 1;
}

static unsigned readiness(descriptor_t *descriptor)
{
    (void)descriptor;
    return has_news ? POLLIN : 0;
}

int lions_journal_open(void)
{
    static const descriptor_kind_t kind = {
        .type = S_IFIFO, .read = take_news, .readiness = readiness};
    static events_part_t part = {.signalled = note_news};
    if (journal_config == NULL || journal_config->from_writers == 0) {
        return (int)with_errno(-ENOENT);
    }
    part.channels = journal_config->from_writers;
    events_register(&part);
    return descriptor_set(JOURNAL_NEWS, (descriptor_t){&kind, .flags = O_RDONLY | O_NONBLOCK});
}
