/*
 * virtio-rng. Each client has a seed of its own on order, so none can use up another's.
 *
 * Maps:   its registers, and its ring with the seeds. They leave by message, so no client shares
 *         memory with the device.
 * Trusts: the device. No client.
 */
#include "drivers/virtio.h"
#include "drivers/entropy/config.h"
#include "lib/entropy.h"

#define DEVICE_ID 4
#define SEED_BYTES (ENTROPY_SEED_WORDS * sizeof(uint64_t))

typedef struct {
    uint64_t seeds[PD_CHANNELS_MAX][ENTROPY_SEED_WORDS];
    virtq_t queue;
} dma_t;

static const entropy_driver_config_t *const config = PD_CONFIG;
static dma_t *dma;
static uint32_t filled_bytes[PD_CHANNELS_MAX];
static bool on_order[PD_CHANNELS_MAX];

/* The device may fill less than it is offered, so a seed can take several orders. */
static void order(microkit_channel client)
{
    dma->queue.descriptors[client] = (virtq_descriptor_t){
        .io_address = dma_address(&config->dma, dma->seeds[client]) + filled_bytes[client],
        .bytes = SEED_BYTES - filled_bytes[client],
        .flags = VIRTQ_DEVICE_WRITES,
    };
    on_order[client] = true;
    virtq_offer(&dma->queue, client);
    virtq_kick(config->device.registers, 0, &dma->queue);
}

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    if (microkit_msginfo_get_label(request) != ENTROPY_GET_SEED) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    if (filled_bytes[client] < SEED_BYTES) {
        *config->waiting |= 1ULL << client;
        if (!on_order[client]) {
            order(client);
        }
        return microkit_msginfo_new(0, 0);
    }
    for (unsigned word = 0; word < ENTROPY_SEED_WORDS; word++) {
        microkit_mr_set(word, dma->seeds[client][word]);
        dma->seeds[client][word] = 0;
    }
    filled_bytes[client] = 0;
    order(client);
    return microkit_msginfo_new(0, ENTROPY_SEED_WORDS);
}

void init(void)
{
    dma = (dma_t *)config->dma.start;
    virtio_begin(config->device.registers, DEVICE_ID, 0);
    virtio_add_queue(config->device.registers, 0, &config->dma, &dma->queue);
    virtio_start(config->device.registers);
    for (microkit_channel client = 0; client < PD_CHANNELS_MAX; client++) {
        if (*config->waiting & 1ULL << client) {
            order(client);
        }
    }
}

void notified(microkit_channel channel)
{
    if (channel != config->device.irq) {
        return;
    }
    virtio_take_interrupt(config->device.registers);
    for (virtq_used_t used; virtq_take(&dma->queue, &used);) {
        microkit_channel client = used.head;
        PD_REQUIRE(client < PD_CHANNELS_MAX && used.bytes <= SEED_BYTES - filled_bytes[client]);
        on_order[client] = false;
        filled_bytes[client] += used.bytes;
        if (filled_bytes[client] < SEED_BYTES) {
            order(client);
        } else if (*config->waiting & 1ULL << client) {
            microkit_notify(client);
            *config->waiting &= ~(1ULL << client);
        }
    }
    microkit_deferred_irq_ack(channel);
}
