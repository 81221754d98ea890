/*
 * A model of Winbond's W25Q NOR flash, with addresses of three bytes. Its status registers can be
 * written, but protect nothing.
 *
 * Each cell is kept inverted, so that new memory is an erased chip.
 */
#pragma once

#include <string.h>

#include "lib/config.h"
#include "lib/timer.h"

enum {
    W25Q_IGNORED = 0x00,
    W25Q_WRITE_STATUS_1 = 0x01,
    W25Q_PROGRAM = 0x02,
    W25Q_READ = 0x03,
    W25Q_WRITE_DISABLE = 0x04,
    W25Q_STATUS_1 = 0x05,
    W25Q_WRITE_ENABLE = 0x06,
    W25Q_FAST_READ = 0x0b,
    W25Q_WRITE_STATUS_3 = 0x11,
    W25Q_STATUS_3 = 0x15,
    W25Q_ERASE_4K = 0x20,
    W25Q_WRITE_STATUS_2 = 0x31,
    W25Q_STATUS_2 = 0x35,
    W25Q_UNIQUE_ID = 0x4b,
    W25Q_ERASE_32K = 0x52,
    W25Q_ERASE_CHIP_TOO = 0x60,
    W25Q_RESET_ENABLE = 0x66,
    W25Q_DEVICE_ID = 0x90,
    W25Q_RESET = 0x99,
    W25Q_JEDEC_ID = 0x9f,
    W25Q_WAKE = 0xab,
    W25Q_POWER_DOWN = 0xb9,
    W25Q_ERASE_CHIP = 0xc7,
    W25Q_ERASE_64K = 0xd8,
};

#define W25Q_MAKER 0xef
#define W25Q_FAMILY 0x40
#define W25Q_BUSY 1U
#define W25Q_WRITABLE 2U
#define W25Q_PAGE_BYTES 256U
#define W25Q_HEADER_BYTES 4U /* a command and an address */
#define W25Q_SILENT 0xff

typedef struct {
    uint64_t busy_until_ns;
    uint64_t count; /* of the frame's bytes */
    uint32_t address;
    uint8_t command, previous_command;
    uint8_t status[3];
    bool is_writable, is_asleep;
    uint8_t page[W25Q_PAGE_BYTES]; /* the bits that the frame will clear */
} w25q_t;

static bool w25q_accepts(const w25q_t *self, uint64_t now_ns, uint8_t command)
{
    if (self->is_asleep) {
        return command == W25Q_WAKE;
    }
    return now_ns >= self->busy_until_ns || command == W25Q_STATUS_1 || command == W25Q_STATUS_2 ||
           command == W25Q_STATUS_3 || command == W25Q_RESET_ENABLE || command == W25Q_RESET;
}

/* What follows the command and three more bytes. */
static uint8_t w25q_body(w25q_t *self, region_t cells, uint64_t index, uint8_t in)
{
    uint8_t device = __builtin_ctzll(cells.bytes) - 1;
    switch (self->command) {
    case W25Q_READ:
        return ~cells.start[(self->address + index) % cells.bytes];
    case W25Q_FAST_READ:
        return index == 0 ? W25Q_SILENT : ~cells.start[(self->address + index - 1) % cells.bytes];
    case W25Q_PROGRAM:
        self->page[(self->address + index) % W25Q_PAGE_BYTES] = ~in;
        return W25Q_SILENT;
    case W25Q_DEVICE_ID:
        return (self->address + index) % 2 == 0 ? W25Q_MAKER : device;
    case W25Q_WAKE:
        return device;
    case W25Q_UNIQUE_ID:
        return index >= 1 && index <= 8 ? "stand-in"[index - 1] : W25Q_SILENT;
    default:
        return W25Q_SILENT;
    }
}

static uint8_t w25q_exchange(w25q_t *self, region_t cells, uint64_t now_ns, uint8_t in)
{
    uint64_t index = self->count++;
    if (index == 0) {
        self->previous_command = self->command;
        self->command = w25q_accepts(self, now_ns, in) ? in : W25Q_IGNORED;
        self->address = 0;
        memset(self->page, 0, sizeof(self->page));
        return W25Q_SILENT;
    }
    if (self->command == W25Q_STATUS_1 && now_ns < self->busy_until_ns) {
        return self->status[0] | W25Q_BUSY | W25Q_WRITABLE;
    }
    if (self->command == W25Q_STATUS_1) {
        return self->status[0] | (self->is_writable ? W25Q_WRITABLE : 0);
    }
    if (self->command == W25Q_STATUS_2 || self->command == W25Q_STATUS_3) {
        return self->status[self->command == W25Q_STATUS_2 ? 1 : 2];
    }
    if (index >= W25Q_HEADER_BYTES) {
        return w25q_body(self, cells, index - W25Q_HEADER_BYTES, in);
    }
    self->address = self->address << 8 | in;
    const uint8_t identity[] = {W25Q_MAKER, W25Q_FAMILY, __builtin_ctzll(cells.bytes)};
    return self->command == W25Q_JEDEC_ID ? identity[index - 1] : W25Q_SILENT;
}

static uint8_t *w25q_block(const w25q_t *self, region_t cells, size_t bytes)
{
    return cells.start + self->address % cells.bytes / bytes * bytes;
}

/* Each of these three returns the data sheet's typical time, or 0 if the frame is no such write. */
static uint64_t w25q_program(const w25q_t *self, region_t cells)
{
    if (self->command != W25Q_PROGRAM || self->count <= W25Q_HEADER_BYTES) {
        return 0;
    }
    uint8_t *page = w25q_block(self, cells, W25Q_PAGE_BYTES);
    for (size_t index = 0; index < W25Q_PAGE_BYTES; index++) {
        page[index] |= self->page[index];
    }
    return 400 * NS_PER_US;
}

static uint64_t w25q_erase(const w25q_t *self, region_t cells)
{
    const struct {
        uint8_t command, frame_bytes;
        size_t bytes;
        uint64_t ms;
    } erases[] = {
        {W25Q_ERASE_4K, W25Q_HEADER_BYTES, 4 << 10, 45},
        {W25Q_ERASE_32K, W25Q_HEADER_BYTES, 32 << 10, 120},
        {W25Q_ERASE_64K, W25Q_HEADER_BYTES, 64 << 10, 150},
        {W25Q_ERASE_CHIP, 1, cells.bytes, 1000}, /* A real chip takes tens of seconds. */
        {W25Q_ERASE_CHIP_TOO, 1, cells.bytes, 1000},
    };
    for (size_t index = 0; index < sizeof(erases) / sizeof(erases[0]); index++) {
        if (self->command == erases[index].command && self->count == erases[index].frame_bytes) {
            memset(w25q_block(self, cells, erases[index].bytes), 0, erases[index].bytes);
            return erases[index].ms * NS_PER_MS;
        }
    }
    return 0;
}

static uint64_t w25q_write_status(w25q_t *self)
{
    if (self->command == W25Q_WRITE_STATUS_1 && self->count == 3) {
        self->status[0] = self->address >> 8;
        self->status[1] = self->address;
    } else if (self->command == W25Q_WRITE_STATUS_1 && self->count == 2) {
        self->status[0] = self->address;
    } else if (self->command == W25Q_WRITE_STATUS_2 && self->count == 2) {
        self->status[1] = self->address;
    } else if (self->command == W25Q_WRITE_STATUS_3 && self->count == 2) {
        self->status[2] = self->address;
    } else {
        return 0;
    }
    self->status[0] &= ~(W25Q_BUSY | W25Q_WRITABLE);
    return 10 * NS_PER_MS;
}

/* A command that changes anything does so only when the select rises. */
static void w25q_end_frame(w25q_t *self, region_t cells, uint64_t now_ns)
{
    if (self->count == 0) {
        return;
    }
    if (self->command == W25Q_WRITE_ENABLE || self->command == W25Q_WRITE_DISABLE) {
        self->is_writable = self->command == W25Q_WRITE_ENABLE;
    } else if (self->command == W25Q_WAKE ||
               (self->command == W25Q_POWER_DOWN && self->count == 1)) {
        self->is_asleep = self->command == W25Q_POWER_DOWN;
    } else if (self->command == W25Q_RESET && self->previous_command == W25Q_RESET_ENABLE) {
        self->is_writable = false;
        self->busy_until_ns = 0;
    } else if (self->is_writable) {
        uint64_t ns = w25q_program(self, cells) + w25q_erase(self, cells) + w25q_write_status(self);
        self->is_writable = ns == 0;
        self->busy_until_ns = now_ns + ns;
    }
    self->count = 0;
}
