/*
 * An app that has been taken over, for the tests of isolation. From a given seed, it writes
 * nonsense to all that it can write and calls all that it can call. When its neighbour says so,
 * it faults with its queues in ruins; its next life only sends a greeting, to show that they work.
 */
#include <arpa/inet.h>
#include <lions.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/block_queue.h"
#include "lib/file_queue.h"
#include "lib/net_queue.h"
#include "lib/serial_queue.h"
#include "lib/timer.h"
#include "micropython-port/app.h"
#include "micropython-port/channel_queue.h"

static const app_net_config_t *const net = &app_config->net;
extern uint64_t seed; /* The test writes the file that defines it. */

static uint64_t next(void)
{
    seed ^= seed << 13;
    seed ^= seed >> 7;
    return seed ^= seed << 17;
}

/* Values at and around the limits find more than random ones do. */
static uint64_t awkward(void)
{
    switch (next() % 5) {
    case 0:
        return next() % 4;
    case 1:
        return next() % 600 * NET_BUFFER_BYTES;
    case 2:
        return (UINT64_C(1) << next() % 64) - next() % 2;
    case 3:
        return next() % 2000;
    default:
        return next();
    }
}

static void scribble(void *start, size_t bytes)
{
    for (size_t offset = 0; offset + sizeof(uint64_t) <= bytes; offset += sizeof(uint64_t)) {
        *(volatile uint64_t *)((uint8_t *)start + offset) = awkward();
    }
}

static void scribble_on_network(const net_queue_t *queue)
{
    scribble(queue->ring, sizeof(struct net_ring) + queue->capacity * sizeof(net_descriptor_t));
}

static void scribble_on_everything(void)
{
    scribble_on_network(&net->rx.free);
    scribble_on_network(&net->rx.active);
    scribble_on_network(&net->tx.free);
    scribble_on_network(&net->tx.active);
    const block_connection_t *disk = &app_config->disks[0].connection;
    scribble(disk->requests, 16 + disk->capacity * sizeof(block_request_t));
    scribble(disk->responses, 8 + disk->capacity * sizeof(block_response_t));
    const file_connection_t *files = &app_config->shared[0].server;
    scribble(files->commands, sizeof(struct file_ring));
    scribble(files->completions, 64);
    scribble(files->data.start, 256);
    scribble(app_config->console_tx.ring, sizeof(struct serial_ring));
    scribble(app_config->console_rx.ring, sizeof(struct serial_ring));
    const channel_end_t *flood = channel_find(app_config, "flood");
    scribble(flood->sent,
             sizeof(struct channel_half) + (size_t)flood->slot_count * flood->slot_bytes);
}

/* Well-formed but for their source, which is put right and wrong again while they are checked. */
static void forge_frames(void)
{
    static const uint8_t header[] = {2, 0, 0, 0, 0, 0x99, 2, 0, 0, 0, 0, 1, 0x88, 0xb5};
    net->tx.active.ring->tail = net->tx.active.ring->head;
    for (uint64_t index = 0; index < 16; index++) {
        uint8_t *frame = net->tx_buffers.start + index * NET_BUFFER_BYTES;
        memcpy(frame, header, sizeof(header));
        frame[11] = index % 2 ? net->mac[5] : frame[11];
        net_enqueue(&net->tx.active, index * NET_BUFFER_BYTES, 60);
    }
    microkit_notify(net->tx.channel);
    for (uint64_t index = 0; index < 16; index++) {
        ((volatile uint8_t *)net->tx_buffers.start)[index * NET_BUFFER_BYTES + 11] = header[11];
    }
}

/* Buffers for frames between apps are shared. It sends bursts to itself, and gives none back. */
static void hoard_frames(void)
{
    microkit_ppcall(net->tx.channel, microkit_msginfo_new(PD_ATTACH, 0));
    for (net_descriptor_t buffer; net_dequeue(&net->tx.free, &buffer);) {
        uint8_t *frame = net->tx_buffers.start + buffer.io_or_offset;
        memcpy(frame, net->mac, NET_MAC_BYTES);
        memcpy(frame + NET_MAC_BYTES, net->mac, NET_MAC_BYTES);
        net_enqueue(&net->tx.active, buffer.io_or_offset, 60);
    }
    microkit_notify(net->tx.channel);
}

/* Well-formed too, so that they reach the checks of bounds. */
static void write_anywhere(void)
{
    const app_disk_config_t *disk = &app_config->disks[0];
    memset(disk->data.start, '!', BLOCK_BYTES);
    disk->connection.requests->tail = disk->connection.requests->head;
    for (unsigned count = 0; count < 8; count++) {
        block_request_t request = {BLOCK_WRITE, 0, awkward() % 2 ? awkward() : -(next() % 600), 1,
                                   0};
        block_put_request(&disk->connection, request);
    }
    microkit_notify(disk->connection.channel);
}

static void flood_channel(void)
{
    const channel_end_t *flood = channel_find(app_config, "flood");
    for (unsigned count = 0; count < flood->depth && channel_is_ready(flood); count++) {
        channel_put(flood, "flood", 5);
    }
}

static void call_everyone(void)
{
    for (microkit_channel channel = 0; channel < PD_CHANNELS_MAX; channel++) {
        microkit_notify(channel);
        uint64_t label = next() % 16 == 0 ? PD_ATTACH : next() % 14;
        bool ends_us =
            label == PD_REPORT_EXIT || label == PD_REPORT_PANIC || label == PD_ASK_WATCHDOG;
        for (unsigned word = 0; word < 40; word++) {
            microkit_mr_set(word, awkward());
        }
        if (channel != PD_SUPERVISOR_CHANNEL || !ends_us) {
            microkit_ppcall(channel, microkit_msginfo_new(label, next() % 2 ? 1 : next() % 40));
        }
    }
}

void console_drain(void); /* the runtime's */

static int greet(void)
{
    struct sockaddr_in neighbour = {AF_INET, htons(80), {htonl(0x0a00020f)}, {0}};
    int stream = socket(AF_INET, SOCK_STREAM, 0);
    const char request[] = "GET /reformed HTTP/1.0\r\n\r\n";
    char answer[16] = "";
    if (stream >= 0 && connect(stream, (struct sockaddr *)&neighbour, sizeof(neighbour)) == 0 &&
        write(stream, request, sizeof(request) - 1) > 0 && read(stream, answer, 12) > 0) {
        /* Its last life spoilt the console's indices, which may cost this one its first bytes. */
        printf("\n");
        console_drain();
        printf("reformed: %s\n", answer);
    }
    return 0;
}

int main(void)
{
    bool *has_lived = (bool *)app_config->disks[APP_RAM_DISK].data.start;
    if (*has_lived) {
        return greet();
    }
    *has_lived = true;
    /* It never serves its network, and so it keeps every buffer that it is given. */
    const channel_end_t *stop = channel_find(app_config, "stop");
    for (unsigned round = 0; round < 100 || !channel_is_ready(stop); round++) {
        void (*const attacks[])(void) = {scribble_on_everything, forge_frames, write_anywhere,
                                         flood_channel};
        attacks[round % 4]();
        call_everyone();
    }
    /* Alone, since the other attacks make it lose what it holds. It says when it holds the most. */
    microkit_ppcall(net->rx.channel, microkit_msginfo_new(PD_ATTACH, 0));
    const channel_end_t *hoarding = channel_find(app_config, "hoarding");
    for (bool told = false; !channel_is_ready(channel_find(app_config, "crash"));) {
        hoard_frames();
        if (!told && net_queue_length(&net->rx.active) == net->rx.active.capacity) {
            channel_put(hoarding, "", 0);
            told = true;
        }
    }
    scribble_on_everything();
    __builtin_trap();
}
