/* An end of a channel between apps, as a descriptor: one message to each read or write. */
#include <string.h>

#include "posix/descriptors.h"
#include "posix/lions/results.h"
#include "runtime/app.h"
#include "runtime/channel.h"

typedef struct {
    file_t file;
    const channel_end_t *end;
} channel_file_t;

static ssize_t read_message(file_t *file, transfer_t *transfer)
{
    const channel_end_t *end = ((channel_file_t *)file)->end;
    if (end->sends || !channel_is_ready(end)) {
        return end->sends ? -EBADF : -EAGAIN;
    }
    size_t message_bytes = channel_next_bytes(end);
    size_t bytes = MIN(transfer->bytes, message_bytes);
    memcpy(transfer->data, channel_slot(end)->data, bytes);
    channel_advance(end);
    return (ssize_t)bytes;
}

static ssize_t write_message(file_t *file, transfer_t *transfer)
{
    const channel_end_t *end = ((channel_file_t *)file)->end;
    if (transfer->bytes > end->message_bytes_max) {
        return -EMSGSIZE;
    }
    if (!end->sends || !channel_is_ready(end)) {
        return end->sends ? -EAGAIN : -EBADF;
    }
    channel_put(end, transfer->data, transfer->bytes);
    return (ssize_t)transfer->bytes;
}

static unsigned readiness(file_t *file)
{
    const channel_end_t *end = ((channel_file_t *)file)->end;
    return !channel_is_ready(end) ? 0 : end->sends ? POLLOUT : POLLIN;
}

static const file_kind_t channel_kind = {
    .type = S_IFIFO,
    .read = read_message,
    .write = write_message,
    .readiness = readiness,
};

int lions_channel_open(const char *name)
{
    const channel_end_t *end = channel_find(app_config, name);
    if (end == NULL) {
        return with_errno(-ENOENT);
    }
    /* Apps have always been free to ask again and again, and never close it. */
    static int numbers[APP_CHANNELS_MAX];
    int *number = &numbers[end - app_config->channels];
    channel_file_t *channel = (channel_file_t *)descriptor_at(*number);
    if (channel != NULL && channel->file.kind == &channel_kind && channel->end == end) {
        channel->file.flags = O_RDWR;
        return *number;
    }
    channel = file_create(&channel_kind, sizeof(channel_file_t));
    if (channel != NULL) {
        channel->file.keeps_messages = true;
        channel->end = end;
    }
    *number = descriptor_open(channel, O_RDWR);
    return with_errno(*number);
}
