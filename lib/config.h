/*
 * The types from which each PD's configuration is made.
 *
 * A configuration is one structure, in a read-only region at PD_CONFIG_VADDR. The host tool reads
 * every config.h to lay that structure out, so those files hold only typedefs and plain integer
 * defines. No client can change one: capacities and sizes here are a service's own copy.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PD_CONFIG_VADDR 0x10000000
#define PD_STEP_VADDR 0x10100000
#define PD_CHANNELS_MAX 62
#define CLIENTS_MAX 32
#define NET_BUFFER_BYTES 2048

typedef struct {
    uint8_t *start;
    size_t bytes;
} region_t;

typedef struct {
    uint8_t *start; /* NULL where the PD passes the memory on and does not map it */
    size_t bytes;
    uint64_t io_address;
} dma_region_t;

typedef struct {
    uintptr_t registers;
    uint8_t irq;
} device_t;

typedef struct {
    struct serial_ring *ring;
    uint8_t *data;
    uint32_t capacity; /* a power of two */
    uint8_t channel;   /* to the other end */
} serial_queue_t;

typedef struct {
    struct net_ring *ring;
    uint16_t capacity; /* a power of two */
} net_queue_t;

/* One direction of traffic: full buffers go by `active`, and come back by `free`. */
typedef struct {
    net_queue_t free;
    net_queue_t active;
    uint8_t channel;
} net_connection_t;

typedef struct {
    struct block_request_ring *requests;
    struct block_response_ring *responses;
    struct block_info *info;
    uint32_t capacity; /* of each queue; a power of two */
    uint8_t channel;
} block_connection_t;

typedef struct {
    struct file_ring *commands;
    struct file_ring *completions;
    region_t data;
    uint8_t channel;
} file_connection_t;
