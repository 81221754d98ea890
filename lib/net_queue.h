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
#define NET_MAC_GROUP_BIT 1U /* of its first byte */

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

/* Fills the slot at the producer's `tail`, unseen as yet. False if the queue is full. */
static inline bool net_write_slot(const net_queue_t *queue, uint16_t tail, uint64_t io_or_offset,
                                  uint16_t len)
{
    uint16_t head = atomic_load_explicit(&queue->ring->head, memory_order_acquire);
    if ((uint16_t)(tail - head) >= queue->capacity) {
        return false;
    }
    queue->ring->slots[tail & (queue->capacity - 1)] = (net_descriptor_t){io_or_offset, len, 0};
    return true;
}

/* Copies the slot at the consumer's `head`. False if the queue is empty. */
static inline bool net_read_slot(const net_queue_t *queue, uint16_t head, net_descriptor_t *copy)
{
    if (atomic_load_explicit(&queue->ring->tail, memory_order_acquire) == head) {
        return false;
    }
    const volatile net_descriptor_t *slot = &queue->ring->slots[head & (queue->capacity - 1)];
    *copy = (net_descriptor_t){slot->io_or_offset, slot->len, slot->oid};
    return true;
}

static inline bool net_enqueue(const net_queue_t *queue, uint64_t io_or_offset, uint16_t len)
{
    uint16_t tail = atomic_load_explicit(&queue->ring->tail, memory_order_relaxed);
    return net_write_slot(queue, tail, io_or_offset, len) &&
           (atomic_store_explicit(&queue->ring->tail, tail + 1, memory_order_release), true);
}

static inline bool net_dequeue(const net_queue_t *queue, net_descriptor_t *descriptor)
{
    uint16_t head = atomic_load_explicit(&queue->ring->head, memory_order_relaxed);
    return net_read_slot(queue, head, descriptor) &&
           (atomic_store_explicit(&queue->ring->head, head + 1, memory_order_release), true);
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

/* For a producer that must be told of a request: makes it, and says whether it is a new one. */
static inline bool net_renew_request(const net_queue_t *queue)
{
    return atomic_exchange(&queue->ring->consumer_signalled, 0) != 0;
}

static inline bool net_wants_signal(const net_queue_t *queue)
{
    return atomic_load_explicit(&queue->ring->consumer_signalled, memory_order_relaxed) == 0;
}

/* Producer, after a batch: true if the consumer must be notified. */
static inline bool net_take_signal_request(const net_queue_t *queue)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (!net_wants_signal(queue) || net_queue_length(queue) == 0) {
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
