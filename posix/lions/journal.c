/* A descriptor that is readable once the journal may have new entries. */
#include "runtime/journal.h"
#include "posix/descriptors.h"
#include "posix/lions/results.h"
#include "runtime/events.h"

static bool has_news = true;

static void note_news(void)
{
    has_news = true;
    events_note();
}

static ssize_t take_news(file_t *file, transfer_t *transfer)
{
    (void)file;
    if (!has_news || transfer->bytes == 0) {
        return has_news ? 0 : -EAGAIN;
    }
    has_news = false;
    *(uint8_t *)transfer->data = 1;
    return 1;
}

static unsigned readiness(file_t *file)
{
    (void)file;
    return has_news ? POLLIN : 0;
}

int lions_journal_open(void)
{
    static const file_kind_t kind = {.type = S_IFIFO, .read = take_news, .readiness = readiness};
    static events_part_t part = {.signalled = note_news};
    if (journal_config == NULL || journal_config->from_writers == 0) {
        return with_errno(-ENOENT);
    }
    part.channels = journal_config->from_writers;
    events_register(&part);
    return with_errno(descriptor_open(file_create(&kind, sizeof(file_t)), O_RDONLY | O_NONBLOCK));
}
