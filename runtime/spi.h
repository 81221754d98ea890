/*
 * The app's end of each SPI bus. Transfers to one select go in order, as the event loop runs.
 *
 * A transfer is a frame of its own, unless the app holds the select's pin low with gpio_write():
 * then all are one frame until the pin rises. Moving that pin never waits.
 */
#pragma once

#include "lib/spi_mailbox.h"
#include "runtime/spi_config.h"

#define SPI_ANY (-1)
#define SPI_HZ_DEFAULT 1000000U

typedef struct {
    uint32_t hz; /* at least SPI_HZ_MIN */
    uint8_t mode;
    bool is_lsb_first;
} spi_settings_t;

typedef struct spi_transfer {
    /* The caller's: */
    spi_settings_t settings;
    uint8_t *data; /* what is sent; if it `reads`, what comes in takes its place */
    size_t bytes;
    bool reads;
    /* The outcome. `error` is 0, ETIMEDOUT if the app held the bus for too long, or EIO. */
    bool done;
    int error;
    const spi_select_t *select;
    /* Private: */
    struct spi_transfer *next;
    bool is_unselected;
    uint32_t frame;
    size_t asked_bytes, done_bytes;
} spi_transfer_t;

/* The first granted select that fits, or NULL. Either argument may be SPI_ANY. */
const spi_select_t *spi_find(int bus, int number);

/* The settings last used on a granted bus. A pin that falls has the clock rest as they say. */
spi_settings_t *spi_latest_settings(int bus);

/*
 * The transfer must stay where it is until it is done or cancelled. Returns 0, -EINVAL, -EPERM, or
 * -EBUSY if `number` is SPI_ANY and the pins of two selects are low.
 *
 * SPI_ANY is the select whose pin is low. If none is, it is the bus's first; or no select at all,
 * if the app has used a pin of this bus and so frames its transfers itself.
 */
int spi_start(spi_transfer_t *transfer, int bus, int number);

/* It makes no system call unless there is work to do. */
bool spi_is_done(const spi_transfer_t *transfer);

/* Nothing more of it is sent, and nor is anything else of its frame. */
void spi_cancel(spi_transfer_t *transfer);

/* Starts the transfer and waits for it. Returns 0 or a negative errno. */
int spi_exchange(spi_transfer_t *transfer, int bus, int number);

/* A bit for each select of the bus whose pin the app holds low. */
unsigned spi_low_pins(int bus);

/* Has `watcher`, which may be NULL, called whenever the app has set one of those pins. */
void spi_watch_pins(void (*watcher)(void));

/* Raises the pins of the bus's selects, and forgets that they were used. */
void spi_release(int bus);

/* Cancels every transfer, and releases every bus. */
void spi_reset(void);

/* From this one, `next` leads to every transfer that is not done: for a collector to mark them. */
spi_transfer_t *spi_oldest_transfer(void);
