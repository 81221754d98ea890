/*
 * The i.MX ENET, on its first pair of rings. It takes every frame, since each app has its own
 * address. The PHY's interrupt is not wired to us, so the link is looked at twice a second.
 *
 * Maps:   its registers, its rings (not cached), and queues to the two virtualisers. No frame: the
 *         virtualisers maintain the cache for those.
 * Trusts: the device and the virtualisers.
 * State:  which buffers the device holds, in order. A restart offers them again.
 */
#include "drivers/network/config.h"
#include "drivers/network/phy.h"
#include "lib/net_status.h"
#include "lib/net_step.h"
#include "lib/soc.h"
#include "lib/timer.h"

enum {
    EVENTS = 0x004,
    EVENT_MASK = 0x008,
    RX_ACTIVE = 0x010,
    TX_ACTIVE = 0x014,
    CONTROL = 0x024,
    MANAGEMENT_FRAME = 0x040,
    MANAGEMENT_SPEED = 0x044,
    RX_CONTROL = 0x084,
    TX_CONTROL = 0x0c4,
    TX_WATERMARK = 0x144,
    RX_RING = 0x180,
    TX_RING = 0x184,
    RX_BUFFER_SIZE = 0x188,
    RX_TRUNCATION = 0x1b0,
    RX_ACCELERATOR = 0x1c4,
};

#define EVENT_BUS_ERROR (1U << 22)
#define EVENT_MANAGEMENT (1U << 23)
#define EVENT_FRAMES (1U << 25 | 1U << 27)
#define ACTIVATE (1U << 24)
#define RUN_LITTLE_ENDIAN (1U << 1 | 1U << 8)
#define GIGABIT (1U << 5)
#define RX_PROMISCUOUS_ON_RGMII (1U << 2 | 1U << 3 | 1U << 6)
#define RX_HALF_DUPLEX (1U << 1)
#define RX_10_MEGABITS (1U << 9)
#define TX_FULL_DUPLEX (1U << 2)
#define TX_WHOLE_FRAMES (1U << 8) /* else a busy memory bus cuts frames short */
#define MANAGEMENT_WRITE 0x50020000U
#define MANAGEMENT_READ 0x60020000U

#define DEVICE_OWNS (1U << 31)
#define WRAP (1U << 29)
#define LAST (1U << 27)
#define TX_ADD_CRC (1U << 26)
#define RX_ERRORS (0x37U << 16) /* too long, not whole bytes, bad CRC, overrun, cut short */

#define CRC_BYTES 4
#define RX_BYTES_MAX 1984 /* the last multiple of 64 that its registers can hold */
#define SLOTS 256
#define LOOK_INTERVAL_NS (500 * NS_PER_MS)
#define NEGOTIATION_NS (6 * NS_PER_S)
#define MANAGEMENT_PATIENCE_NS NS_PER_MS /* a frame takes 26 microseconds */

typedef enum {
    RX,
    TX,
    DIRECTIONS,
} direction_t;

typedef volatile struct {
    uint32_t status; /* with the length in its low half */
    uint32_t io_address;
} descriptor_t;

/* The counts run freely. The device was at its first descriptor when `head` was `origin`. */
typedef struct {
    uint32_t io_addresses[SLOTS];
    uint16_t lengths[SLOTS];
    uint16_t head, tail, origin;
} ring_t;

typedef struct {
    ring_t rings[DIRECTIONS];
    volatile bool descriptors_are_sound;
    bool phy_started;
    uint64_t negotiated_by_ns;
} state_t;

static const net_driver_config_t *const config = PD_CONFIG;
static state_t *state;
static phy_link_t link;
static uint64_t next_look_ns;
static bool tx_may_be_stuck;

static uint32_t read_register(uintptr_t offset)
{
    return mmio_read32(config->device.registers + offset);
}

static void write_register(uintptr_t offset, uint32_t value)
{
    mmio_write32(config->device.registers + offset, value);
}

static uint16_t manage(uint32_t frame)
{
    write_register(EVENTS, EVENT_MANAGEMENT);
    write_register(MANAGEMENT_FRAME, frame | (uint32_t)config->phy_address << 23);
    uint64_t deadline_ns = timer_now_ns() + MANAGEMENT_PATIENCE_NS;
    for (bool late = false; !late;) {
        late = timer_now_ns() > deadline_ns;
        if (read_register(EVENTS) & EVENT_MANAGEMENT) {
            return (uint16_t)read_register(MANAGEMENT_FRAME);
        }
    }
    return UINT16_MAX;
}

static uint16_t phy_read(unsigned number)
{
    return manage(MANAGEMENT_READ | number << 18);
}

static void phy_write(unsigned number, uint16_t value)
{
    manage(MANAGEMENT_WRITE | number << 18 | value);
}

static descriptor_t *descriptors(direction_t direction)
{
    return (descriptor_t *)config->dma.start + (size_t)direction * SLOTS;
}

static unsigned slot_of(direction_t direction, uint16_t count)
{
    return (uint16_t)(count - state->rings[direction].origin) % SLOTS;
}

static void offer(direction_t direction, uint16_t count)
{
    const ring_t *ring = &state->rings[direction];
    unsigned slot = slot_of(direction, count);
    uint32_t frame = direction == TX ? LAST | TX_ADD_CRC | ring->lengths[count % SLOTS] : 0;
    descriptors(direction)[slot].io_address = ring->io_addresses[count % SLOTS];
    dma_barrier();
    descriptors(direction)[slot].status = DEVICE_OWNS | (slot == SLOTS - 1 ? WRAP : 0) | frame;
}

/* ERR007885: a write just as the device clears TX_ACTIVE can hang it. Four reads span that time. */
static void kick(direction_t direction)
{
    dma_barrier();
    for (unsigned reads = 0; reads < 4; reads++) {
        if (direction == RX || read_register(TX_ACTIVE) == 0) {
            write_register(direction == RX ? RX_ACTIVE : TX_ACTIVE, ACTIVATE);
            return;
        }
    }
}

/* With no slot free it asks for no signal: the interrupt that frees one brings us back. */
static bool provide(direction_t direction, const net_queue_t *source)
{
    ring_t *ring = &state->rings[direction];
    uint16_t before = ring->tail;
    while ((uint16_t)(ring->tail - ring->head) < SLOTS - 1) {
        net_descriptor_t buffer;
        if (net_step_take(source, &buffer)) {
            ring->io_addresses[ring->tail % SLOTS] = (uint32_t)buffer.io_or_offset;
            ring->lengths[ring->tail % SLOTS] = buffer.len;
            offer(direction, ring->tail);
            STEP_STORE(&ring->tail, ring->tail + 1);
            step_commit();
        } else if (net_request_signal(source)) {
            break;
        }
    }
    return ring->tail != before;
}

/* A bad frame goes up with a length of 0, and the virtualiser counts it. */
static void collect(direction_t direction, const net_queue_t *sink, microkit_channel channel)
{
    ring_t *ring = &state->rings[direction];
    while (ring->head != ring->tail) {
        uint32_t status = descriptors(direction)[slot_of(direction, ring->head)].status;
        if (status & DEVICE_OWNS) {
            break;
        }
        dma_barrier();
        uint16_t bytes = (uint16_t)status;
        bool good = direction == RX && (status & (LAST | RX_ERRORS)) == LAST && bytes > CRC_BYTES;
        PD_REQUIRE(net_step_put(sink, ring->io_addresses[ring->head % SLOTS],
                                good ? bytes - CRC_BYTES : 0));
        STEP_STORE(&ring->head, ring->head + 1);
        step_commit();
        tx_may_be_stuck &= direction != TX;
    }
    if (net_take_signal_request(sink)) {
        microkit_notify(channel);
    }
}

static void collect_all(void)
{
    collect(RX, &config->rx.active, config->rx.channel);
    collect(TX, &config->tx.free, config->tx.channel);
}

static void lay_ring_out(direction_t direction)
{
    ring_t *ring = &state->rings[direction];
    ring->origin = ring->head;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        descriptors(direction)[slot].status = slot == SLOTS - 1 ? WRAP : 0;
    }
    for (uint16_t count = ring->head; count != ring->tail; count++) {
        offer(direction, count);
    }
    write_register(direction == RX ? RX_RING : TX_RING,
                   config->dma.io_address + sizeof(descriptor_t) * direction * SLOTS);
}

/* It is switched off and not reset: a reset in the middle of a transfer can hang the SoC's bus. */
static void restart_mac(void)
{
    write_register(CONTROL, 0);
    (void)read_register(CONTROL);
    if (state->descriptors_are_sound) { /* So that no frame is lost, or sent twice. */
        collect_all();
    }
    state->descriptors_are_sound = false;
    lay_ring_out(RX);
    lay_ring_out(TX);
    state->descriptors_are_sound = true;
    write_register(RX_BUFFER_SIZE, RX_BYTES_MAX);
    write_register(RX_TRUNCATION, RX_BYTES_MAX);
    write_register(RX_ACCELERATOR, 0);
    write_register(RX_CONTROL, (NET_FRAME_BYTES_MAX + CRC_BYTES) << 16 | RX_PROMISCUOUS_ON_RGMII |
                                   (link.full_duplex ? 0 : RX_HALF_DUPLEX) |
                                   (link.megabits == 10 ? RX_10_MEGABITS : 0));
    write_register(TX_CONTROL, link.full_duplex ? TX_FULL_DUPLEX : 0);
    write_register(TX_WATERMARK, TX_WHOLE_FRAMES);
    write_register(EVENTS, UINT32_MAX);
    write_register(EVENT_MASK, EVENT_FRAMES | EVENT_BUS_ERROR);
    write_register(CONTROL, RUN_LITTLE_ENDIAN | (link.megabits == 1000 ? GIGABIT : 0));
    kick(RX);
    kick(TX);
}

static bool is_sending(void)
{
    return state->rings[TX].head != state->rings[TX].tail;
}

static void look_at_link(bool must_restart)
{
    phy_link_t before = link;
    link = phy_link(before);
    bool up = link.megabits != 0;
    if (must_restart || (up && (before.megabits == 0 || tx_may_be_stuck))) {
        restart_mac();
    }
    tx_may_be_stuck = is_sending();
    /* Apps wait for their address while it is unknown. */
    bool is_known = up || before.megabits != 0 || timer_now_ns() >= state->negotiated_by_ns;
    if (is_known && config->status->link != (up ? NET_LINK_UP : NET_LINK_DOWN)) {
        config->status->link = up ? NET_LINK_UP : NET_LINK_DOWN;
        microkit_notify(config->rx.channel);
    }
    next_look_ns = timer_now_ns() + LOOK_INTERVAL_NS;
    timer_set_timeout(config->timer, LOOK_INTERVAL_NS);
}

static void serve(void)
{
    collect_all();
    if (provide(RX, &config->rx.free)) {
        kick(RX);
    }
    /* ERR006358: it may stop just short of a new frame. So each wake-up with one waiting kicks. */
    provide(TX, &config->tx.active);
    if (is_sending()) {
        kick(TX);
    }
}

void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    PD_REQUIRE(sizeof(descriptor_t) * DIRECTIONS * SLOTS <= config->dma.bytes);
    state = (state_t *)config->state.start;
    soc_prepare(config->soc);
    /* At most 2.5 MHz, with data held for 10 ns. */
    write_register(MANAGEMENT_SPEED,
                   config->clock_hz / 100000000 << 8 | config->clock_hz / 5000000 << 1);
    if (!state->phy_started) {
        state->negotiated_by_ns = phy_start() ? timer_now_ns() + NEGOTIATION_NS : 0;
        state->phy_started = true;
    }
    (void)phy_read(PHY_STATUS); /* It remembers a drop from before our time. */
    look_at_link(true);
    serve();
}

void notified(microkit_channel channel)
{
    if (channel - config->device.irq < config->irq_count) {
        /* The read also completes the write, which must not land after our look at the rings. */
        write_register(EVENTS, EVENT_FRAMES);
        if (read_register(EVENTS) & EVENT_BUS_ERROR) {
            restart_mac();
        }
        serve();
        microkit_irq_ack(channel);
        return;
    }
    serve();
    if (channel == config->timer && timer_now_ns() >= next_look_ns) {
        look_at_link(false);
    }
}
