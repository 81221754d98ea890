/* An SD memory card, as its Physical Layer Specification has it: 4 bits wide, at up to 50 MHz. */
#pragma once

#include <string.h>

#include "drivers/task.h"
#include "lib/block_queue.h"

typedef enum {
    SD_NO_REPLY,
    SD_STATUS,      /* R1 */
    SD_STATUS_BUSY, /* R1b */
    SD_REGISTER,    /* R2 */
    SD_UNCHECKED,   /* R3 */
    SD_WORD,        /* R6 and R7 */
} sd_reply_t;

typedef struct {
    uint64_t io_address;
    uint16_t block_bytes, blocks;
    bool writes;
} sd_data_t;

/* The host controller's part. Each returns false if it failed, or took too long. */
static bool host_reset(void);
static bool host_set_bus(uint32_t hz, bool wide);
static bool host_command(unsigned number, uint32_t argument, sd_reply_t reply,
                         const sd_data_t *data);
/* Of the last reply. A register comes without its lowest byte. */
static uint32_t host_reply(unsigned word);

enum {
    SD_GO_IDLE = 0,
    SD_SEND_IDENTITY = 2,
    SD_SEND_ADDRESS = 3,
    SD_SWITCH = 6,
    SD_SELECT = 7,
    SD_SEND_CONDITIONS = 8,
    SD_SEND_GEOMETRY = 9,
    SD_SEND_STATUS = 13,
    SD_SET_BLOCK_LENGTH = 16,
    SD_READ = 18,
    SD_WRITE = 25,
    SD_APPLICATION = 55, /* comes before each of these: */
    SD_SET_WIDTH = 6,
    SD_POWER_UP = 41,
};

#define SD_3V3_AND_PATTERN 0x1aaU
#define SD_VOLTAGES 0x300000U
#define SD_COUNTS_SECTORS (1U << 30)
#define SD_POWERED_UP (1U << 31)
#define SD_ERRORS 0xfd380000U /* less those that tell of the command before */
#define SD_OUT_OF_RANGE (1U << 31)
#define SD_STATE_MASK 0x1f00U
#define SD_STATE_READY 0x900U
#define SD_TO_HIGH_SPEED 0x80fffff1U
#define SD_SWITCH_BYTES 64
#define SD_BUSY_PATIENCE_NS                                                                        \
    (2 * NS_PER_S) /* twice what a card may take to power up or to write                           \
                    */

typedef struct {
    uint32_t identity[4];
    uint32_t address; /* in the high half, as commands take it */
    uint64_t sectors;
    bool counts_sectors, read_only;
} sd_card_t;

static bool sd_checked_command(unsigned number, uint32_t argument, const sd_data_t *data)
{
    return host_command(number, argument, SD_STATUS, data) && !(host_reply(0) & SD_ERRORS);
}

static bool sd_power_up(sd_card_t *card)
{
    host_command(SD_GO_IDLE, 0, SD_NO_REPLY, NULL);
    /* Cards from before version 2 do not answer this. */
    bool modern = host_command(SD_SEND_CONDITIONS, SD_3V3_AND_PATTERN, SD_WORD, NULL);
    uint32_t offer = SD_VOLTAGES | (modern ? SD_COUNTS_SECTORS : 0);
    uint64_t deadline_ns = timer_now_ns() + SD_BUSY_PATIENCE_NS;
    for (bool late = false; !late; task_sleep(5 * NS_PER_MS)) {
        late = timer_now_ns() > deadline_ns;
        if (!host_command(SD_APPLICATION, 0, SD_STATUS, NULL) ||
            !host_command(SD_POWER_UP, offer, SD_UNCHECKED, NULL)) {
            return false;
        }
        if (host_reply(0) & SD_POWERED_UP) {
            card->counts_sectors = host_reply(0) & SD_COUNTS_SECTORS;
            return true;
        }
    }
    return false;
}

/* A field of the register that was just read, by the specification's numbers. */
static uint32_t sd_field(unsigned lowest_bit, unsigned bits)
{
    unsigned place = lowest_bit - 8;
    uint64_t above = place / 32 < 3 ? host_reply(place / 32 + 1) : 0;
    return (above << 32 | host_reply(place / 32)) >> place % 32 & ((1U << bits) - 1);
}

static void sd_read_geometry(sd_card_t *card)
{
    card->read_only = sd_field(12, 2) != 0;
    if (sd_field(126, 2) == 0) {
        unsigned shift = sd_field(47, 3) + 2 + sd_field(80, 4);
        card->sectors = (((uint64_t)sd_field(62, 12) + 1) << shift) / SECTOR_BYTES;
    } else {
        card->sectors = ((uint64_t)sd_field(48, 22) + 1) * 1024;
    }
}

/* `scratch` is memory that the host can write, and that is not cached. */
static bool sd_start(sd_card_t *card, const dma_region_t *scratch)
{
    if (!host_reset() || !sd_power_up(card) ||
        !host_command(SD_SEND_IDENTITY, 0, SD_REGISTER, NULL)) {
        return false;
    }
    for (unsigned word = 0; word < 4; word++) {
        card->identity[word] = host_reply(word);
    }
    if (!host_command(SD_SEND_ADDRESS, 0, SD_WORD, NULL)) {
        return false;
    }
    card->address = host_reply(0) & 0xffff0000;
    if (!host_command(SD_SEND_GEOMETRY, card->address, SD_REGISTER, NULL)) {
        return false;
    }
    sd_read_geometry(card);
    if (!host_command(SD_SELECT, card->address, SD_STATUS_BUSY, NULL) ||
        !sd_checked_command(SD_APPLICATION, card->address, NULL) ||
        !sd_checked_command(SD_SET_WIDTH, 2, NULL) || !host_set_bus(25000000, true) ||
        !sd_checked_command(SD_SET_BLOCK_LENGTH, SECTOR_BYTES, NULL)) {
        return false;
    }
    sd_data_t outcome = {scratch->io_address, SD_SWITCH_BYTES, 1, false};
    bool fast = sd_checked_command(SD_SWITCH, SD_TO_HIGH_SPEED, &outcome) &&
                (((volatile uint8_t *)scratch->start)[16] & 0xf) == 1;
    return !fast || host_set_bus(50000000, true);
}

/* A card tells of a failed write only in its status, once it has finished. */
static bool sd_await_writing(const sd_card_t *card)
{
    uint64_t deadline_ns = timer_now_ns() + SD_BUSY_PATIENCE_NS;
    for (bool late = false; !late; task_sleep(100 * NS_PER_US)) {
        late = timer_now_ns() > deadline_ns;
        if (!host_command(SD_SEND_STATUS, card->address, SD_STATUS, NULL) ||
            (host_reply(0) & SD_ERRORS & ~SD_OUT_OF_RANGE)) { /* which the last sector may set */
            return false;
        }
        if ((host_reply(0) & SD_STATE_MASK) == SD_STATE_READY) {
            return true;
        }
    }
    return false;
}

/* The host ends the transfer with its own stop command, and keeps that reply in word 3. */
static bool sd_transfer(const sd_card_t *card, uint64_t sector, const sd_data_t *data)
{
    uint32_t place = (uint32_t)(card->counts_sectors ? sector : sector * SECTOR_BYTES);
    return sd_checked_command(data->writes ? SD_WRITE : SD_READ, place, data) &&
           !(host_reply(3) & SD_ERRORS & ~SD_OUT_OF_RANGE) &&
           (!data->writes || sd_await_writing(card));
}
