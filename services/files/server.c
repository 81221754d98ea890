/*
 * Serves one folder, read-only, to several apps.
 *
 * Maps:   the folder's bundle, read-only; and each client's queues and data.
 * Trusts: the host tool, which packs the bundle. No client.
 * State:  each client's place in the folders that it is listing. An open file needs none, because
 *         its descriptor is its number in the bundle.
 * Bounds: one wake-up takes at most a queue of commands from each client.
 */
#include <string.h>

#include "lib/bundle.h"
#include "lib/file_queue.h"
#include "lib/pd.h"
#include "lib/step.h"
#include "services/files/config.h"

#define LISTINGS_MAX 4

typedef struct {
    uint32_t is_open;
    uint32_t folder, previous; /* by their numbers in the bundle */
} listing_t;

typedef struct {
    const file_connection_t *client;
    listing_t *listings;
    const uint64_t *words;
    uint64_t result;
} call_t;

static const file_server_config_t *const config = PD_CONFIG;

/* NULL unless the buffer that starts at this word is wholly in the client's data. */
static uint8_t *buffer_at(const call_t *call, unsigned word, uint64_t least_bytes)
{
    region_t data = call->client->data;
    uint64_t offset = call->words[word];
    uint64_t bytes = call->words[word + 1];
    bool inside = offset <= data.bytes && bytes <= data.bytes - offset && bytes >= least_bytes;
    return inside ? data.start + offset : NULL;
}

static uint64_t find(const call_t *call, const bundle_entry_t **entry)
{
    char path[BUNDLE_PATH_BYTES_MAX];
    const uint8_t *shared = buffer_at(call, 0, 0);
    uint64_t bytes = call->words[1];
    if (shared == NULL || bytes > sizeof(path)) {
        return FILE_BAD_PATH;
    }
    memcpy(path, shared, bytes);
    size_t skip = bytes > 0 && path[0] == '/';
    *entry = bundle_find(path + skip, bytes - skip);
    return *entry == NULL ? FILE_NO_SUCH_FILE : FILE_OK;
}

static uint64_t serve_path(call_t *call, uint64_t type)
{
    const bundle_entry_t *entry = NULL;
    uint64_t status = find(call, &entry);
    if (status != FILE_OK) {
        return status;
    }
    if (type == FILE_OPEN) {
        call->result = bundle_number(entry);
        return call->words[2] != 0 || entry->is_folder ? FILE_DENIED : FILE_OK;
    }
    if (type == FILE_STAT) {
        uint8_t *buffer = buffer_at(call, 2, sizeof(file_stat_t));
        file_stat_t stat = {.mode = entry->is_folder ? FILE_MODE_FOLDER : FILE_MODE_FILE,
                            .size = entry->data_bytes,
                            .mtime = entry->modified_s};
        return buffer != NULL && memcpy(buffer, &stat, sizeof(stat)) ? FILE_OK : FILE_BAD_BUFFER;
    }
    if (!entry->is_folder) {
        return FILE_NOT_A_FOLDER;
    }
    for (call->result = 0; call->result < LISTINGS_MAX; call->result++) {
        listing_t *listing = &call->listings[call->result];
        if (!listing->is_open) {
            listing->folder = listing->previous = bundle_number(entry);
            STEP_STORE(&listing->is_open, true);
            return FILE_OK;
        }
    }
    return FILE_TOO_MANY_OPEN;
}

static uint64_t serve_file(call_t *call, uint64_t type)
{
    const bundle_entry_t *entry = bundle_entry(call->words[0]);
    if (entry == NULL || entry->is_folder) {
        return FILE_BAD_DESCRIPTOR;
    }
    if (type != FILE_READ) {
        call->result = entry->data_bytes;
        return FILE_OK;
    }
    uint8_t *buffer = buffer_at(call, 2, 0);
    if (buffer == NULL) {
        return FILE_BAD_BUFFER;
    }
    uint64_t position = call->words[1] < entry->data_bytes ? call->words[1] : entry->data_bytes;
    uint64_t left = entry->data_bytes - position;
    call->result = call->words[3] < left ? call->words[3] : left;
    memcpy(buffer, bundle_at(entry->data_offset) + position, call->result);
    return FILE_OK;
}

static uint64_t serve_listing(call_t *call, uint64_t type)
{
    if (call->words[0] >= LISTINGS_MAX || !call->listings[call->words[0]].is_open) {
        return FILE_BAD_DESCRIPTOR;
    }
    listing_t *listing = &call->listings[call->words[0]];
    if (type == FILE_CLOSE_FOLDER) {
        STEP_STORE(&listing->is_open, false);
        return FILE_OK;
    }
    const bundle_entry_t *folder = bundle_entry(listing->folder);
    const bundle_entry_t *entry = bundle_next_in(folder, bundle_entry(listing->previous));
    if (entry == NULL) {
        return FILE_END_OF_FOLDER;
    }
    size_t skip = folder->path_bytes + (folder->path_bytes > 0);
    call->result = entry->path_bytes - skip;
    uint8_t *buffer = buffer_at(call, 1, call->result);
    if (buffer == NULL) {
        return FILE_BAD_BUFFER;
    }
    memcpy(buffer, bundle_at(entry->path_offset) + skip, call->result);
    STEP_STORE(&listing->previous, bundle_number(entry));
    return FILE_OK;
}

static uint64_t serve_command(call_t *call, uint64_t type)
{
    switch (type) {
    case FILE_INITIALISE:
    case FILE_DEINITIALISE:
        memset(call->listings, 0, LISTINGS_MAX * sizeof(listing_t));
        return FILE_OK;
    case FILE_OPEN:
    case FILE_STAT:
    case FILE_OPEN_FOLDER:
        return serve_path(call, type);
    case FILE_READ:
    case FILE_SIZE:
    case FILE_CLOSE:
        return serve_file(call, type);
    case FILE_READ_FOLDER:
    case FILE_CLOSE_FOLDER:
        return serve_listing(call, type);
    default:
        return FILE_BAD_COMMAND;
    }
}

static listing_t *listings_of(size_t index)
{
    return (listing_t *)config->state.start + index * LISTINGS_MAX;
}

/* An index has 64 bits, and a step's stores have 32. The lower half comes first in memory. */
static void step_advance(_Atomic uint64_t *index, uint64_t from)
{
    STEP_STORE((uint32_t *)index + 1, (from + 1) >> 32);
    STEP_STORE((uint32_t *)index, from + 1);
}

static void serve_client(size_t index)
{
    const file_connection_t *client = &config->clients[index];
    unsigned served = 0;
    for (; served < FILE_QUEUE_SLOTS; served++, step_commit()) {
        uint64_t head = client->commands->head;
        uint64_t tail = client->completions->tail;
        if (head == client->commands->tail) {
            break;
        }
        file_message_t command =
            *(volatile file_message_t *)&client->commands->slots[head % FILE_QUEUE_SLOTS];
        call_t call = {client, listings_of(index), command.words, 0};
        uint64_t status = serve_command(&call, command.code);
        step_advance(&client->commands->head, head);
        if (tail - client->completions->head < FILE_QUEUE_SLOTS) {
            client->completions->slots[tail % FILE_QUEUE_SLOTS] =
                (file_message_t){command.id, status, {call.result}};
            step_advance(&client->completions->tail, tail);
        }
    }
    if (served > 0) {
        microkit_notify(client->channel);
    }
}

/* PD_ATTACH: the client has nothing open or under way. */
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    (void)request;
    for (size_t index = 0; index < config->client_count; index++) {
        const file_connection_t *client = &config->clients[index];
        if (client->channel == channel) {
            client->commands->head = client->commands->tail = 0;
            client->completions->head = client->completions->tail = 0;
            memset(listings_of(index), 0, LISTINGS_MAX * sizeof(listing_t));
        }
    }
    return microkit_msginfo_new(0, 0);
}

void notified(microkit_channel channel)
{
    for (size_t index = 0; index < config->client_count; index++) {
        if (config->clients[index].channel == channel) {
            serve_client(index);
        }
    }
}

void init(void)
{
    PD_REQUIRE(bundle_open(config->bundle));
    PD_REQUIRE(sizeof(listing_t) * LISTINGS_MAX * config->client_count <= config->state.bytes);
    for (size_t index = 0; index < config->client_count; index++) {
        serve_client(index);
    }
}
