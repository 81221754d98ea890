/*
 * virtio-gpu in 2D: one resource, which the client's frame backs and the first output shows.
 *
 * Maps:   its registers, its ring, and the counts of frames. Not the frame.
 * Trusts: the device. Not the client, whose count is only ever compared.
 * Bounds: 60 frames a second.
 */
#define VIRTQ_SIZE 16
#include "drivers/virtio.h"
#include "drivers/display/config.h"
#include "drivers/task.h"
#include "lib/display.h"

#define DEVICE_ID 16
#define RESOURCE 1
#define FORMAT_BGRX 2
#define FRAME_NS (NS_PER_S / 60)
#define PATIENCE_NS (10 * NS_PER_S)
#define HEADER_WORDS 6
#define ARGUMENTS_MAX 8

enum {
    CREATE = 0x101,
    SET_SCANOUT = 0x103,
    FLUSH = 0x104,
    TRANSFER = 0x105,
    ATTACH_BACKING = 0x106,
    DONE = 0x1100,
};

typedef struct {
    uint32_t words[ARGUMENTS_MAX];
} arguments_t;

typedef struct {
    struct {
        uint32_t header[HEADER_WORDS];
        arguments_t arguments;
    } request;
    volatile uint32_t reply[HEADER_WORDS];
    virtq_t queue;
} dma_t;

static const display_driver_config_t *const config = PD_CONFIG;
static dma_t *dma;

static void command(uint32_t type, arguments_t arguments)
{
    dma->request.header[0] = type;
    dma->request.arguments = arguments;
    dma->queue.descriptors[0] = (virtq_descriptor_t){dma_address(&config->dma, &dma->request),
                                                     sizeof(dma->request), VIRTQ_NEXT, 1};
    dma->queue.descriptors[1] = (virtq_descriptor_t){dma_address(&config->dma, dma->reply),
                                                     sizeof(dma->reply), VIRTQ_DEVICE_WRITES, 0};
    virtq_offer(&dma->queue, 0);
    virtq_kick(config->device.registers, 0, &dma->queue);
    for (uint64_t deadline_ns = timer_now_ns() + PATIENCE_NS;; task_wait(deadline_ns)) {
        bool late = timer_now_ns() >= deadline_ns;
        virtio_take_interrupt(config->device.registers);
        if (virtq_take(&dma->queue, &(virtq_used_t){0})) {
            break;
        }
        PD_REQUIRE(!late);
    }
    PD_REQUIRE(dma->reply[0] == DONE);
}

/* The interrupt for the last command, or for a window's new size, may come at any time. */
static void rest(uint64_t until_ns)
{
    virtio_take_interrupt(config->device.registers);
    task_wait(until_ns);
}

static void serve_forever(void)
{
    uint32_t width = config->width, height = config->height;
    uint64_t frame = config->frame.io_address;
    command(CREATE, (arguments_t){{RESOURCE, FORMAT_BGRX, width, height}});
    command(ATTACH_BACKING, (arguments_t){{RESOURCE, 1, frame, frame >> 32, 4 * width * height}});
    command(SET_SCANOUT, (arguments_t){{0, 0, width, height, 0, RESOURCE}});
    for (;;) {
        uint32_t drawn = config->counts->drawn;
        uint64_t next_ns = timer_now_ns() + FRAME_NS;
        command(TRANSFER, (arguments_t){{0, 0, width, height, 0, 0, RESOURCE}});
        command(FLUSH, (arguments_t){{0, 0, width, height, RESOURCE}});
        config->counts->shown = drawn;
        microkit_notify(config->client);
        while (config->counts->drawn == drawn) {
            rest(TIME_NEVER);
        }
        while (timer_now_ns() < next_ns) {
            rest(next_ns);
        }
    }
}

void init(void)
{
    dma = (dma_t *)config->dma.start;
    virtio_begin(config->device.registers, DEVICE_ID, 0);
    virtio_add_queue(config->device.registers, 0, &config->dma, &dma->queue);
    virtio_start(config->device.registers);
    task_start(&config->device, config->timer, serve_forever);
}
