/*
 * The sDDF network queue: one producer, one consumer, no locks.
 *
 * Either end may be hostile. Whatever the shared indices hold, every access stays inside the ring,
 * and a descriptor is read exactly once.
 */
#pragma once

#include <stdatomic.h>

#include "lib/config.h"

#define NET_FRAME_BYTES_MIN 14   /* an Ethernet header */
#define NET_FRAME_BYTES_MAX 1518 /* with a VLAN tag, without the check sequence */
#define NET_MAC_BYTES 6

typedef struct {
    uint64_t io_or_offset; /* a device address at a driver, elsewhere an offset into the data */
    uint16_t len;
    uint8_t oid; /* belongs to sDDF's virtual switch; always 0 here */
} net_descriptor_t;

struct net_ring {
    _Atomic uint16_t tail;
    _Atomic uint16_t head;
    _Atomic uint32_t consumer_signalled;
    net_descriptor_t slots[];
};

_Static_assert(offsetof(struct net_ring, head) == 2, "sDDF layout");
_Static_assert(offsetof(struct net_ring, consumer_signalled) == 4, "sDDF layout");
_Static_assert(offsetof(struct net_ring, slots) == 8, "sDDF layout");
_Static_assert(offsetof(net_descriptor_t, len) == 8, "sDDF layout");
_Static_assert(offsetof(net_descriptor_t, oid) == 10, "sDDF layout");
_Static_assert(sizeof(net_descriptor_t) == 16, "sDDF layout");

static inline uint16_t net_queue_length(const net_queue_t *queue)
{
    return (uint16_t)(atomic_load_explicit(&queue->ring->tail, memory_order_acquire) -
                      atomic_load_explicit(&queue->ring->head, memory_order_acquire));
}

/* False if the queue is full. */
static inline bool net_enqueue(const net_queue_t *queue, uint64_t io_or_offset, uint16_t len)
{
    struct net_ring *ring = queue->ring;
    uint16_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    uint16_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    if ((uint16_t)(tail - head) >= queue->capacity) {
        return false;
    }
    ring->slots[tail & (queue->capacity - 1)] = (net_descriptor_t){io_or_offset, len, 0};
    atomic_store_explicit(&ring->tail, (uint16_t)(tail + 1), memory_order_release);
    return true;
}

/* False if the queue is empty. */
static inline bool net_dequeue(const net_queue_t *queue, net_descriptor_t *descriptor)
{
    struct net_ring *ring = queue->ring;
    uint16_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    if (atomic_load_explicit(&ring->tail, memory_order_acquire) == head) {
        return false;
    }
    const volatile net_descriptor_t *slot = &ring->slots[head & (queue->capacity - 1)];
    *descriptor = (net_descriptor_t){slot->io_or_offset, slot->len, slot->oid};
    atomic_store_explicit(&ring->head, (uint16_t)(head + 1), memory_order_release);
    return true;
}

static inline void net_cancel_signal(const net_queue_t *queue)
{
    atomic_store_explicit(&queue->ring->consumer_signalled, 1, memory_order_relaxed);
}

/*
 * Consumer: asks for a signal. True if it may now sleep; false if work came first.
 *
 * This fence and the one below keep each side's store ahead of its load. Without them, on two
 * cores, each could miss the other's write, and the wake-up would be lost.
 */
static inline bool net_request_signal(const net_queue_t *queue)
{
    atomic_store_explicit(&queue->ring->consumer_signalled, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    return net_queue_length(queue) == 0;
}

/* Producer, after a batch: true if the consumer must be notified. */
static inline bool net_take_signal_request(const net_queue_t *queue)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&queue->ring->consumer_signalled, memory_order_relaxed) != 0 ||
        net_queue_length(queue) == 0) {
        return false;
    }
    net_cancel_signal(queue);
    return true;
}

/* Whether `offset` is the start of one of `count` buffers. */
static inline bool net_offset_is_valid(uint64_t offset, uint16_t count)
{
    return offset % NET_BUFFER_BYTES == 0 && offset / NET_BUFFER_BYTES < count;
}
