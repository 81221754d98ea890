/*
 * SPI requests. There is one mailbox for each chip select, so an app cannot even name a select
 * that it was not granted. The virtualiser has one more, to the driver.
 *
 * A frame is all that passes while a select is low, and may take many requests. The asker fills in
 * a request, adds SPI_NEXT to `posted`, and notifies. The answerer replaces the data with what the
 * chip sent, stores the request's number in `answered`, and notifies.
 */
#pragma once

#include <stdatomic.h>

#include "lib/spi_config.h"

#define SPI_DATA_BYTES 16384U
#define SPI_HZ_MIN 1000U
#define SPI_REQUESTS_PER_S_MIN 10U

/* Of `posted`. They share a word, so that a frame's last request and its end are seen together. */
#define SPI_KEEP 1U /* leave the select low; to clear it, and notify, ends the frame */
#define SPI_NEXT 2U

/* Of `flags`. The first two are the usual number of the mode. */
#define SPI_PHASE 0x01U
#define SPI_POLARITY 0x02U
#define SPI_MODE (SPI_PHASE | SPI_POLARITY)
#define SPI_READS 0x04U      /* the asker wants what the chip sent */
#define SPI_CONTINUES 0x08U  /* more of the frame that is open; any other request starts one */
#define SPI_UNSELECTED 0x10U /* clocks with every select high, as an SD card needs to start */
#define SPI_FLAGS 0x1fU

#define SPI_NO_SELECT 0xffU

typedef enum {
    SPI_OK,
    SPI_MALFORMED,
    SPI_BUS_TAKEN,  /* nothing was sent: the frame was ended for another client's sake */
    SPI_FRAME_LOST, /* nothing was sent: a restart of the driver ended the frame */
    SPI_CUT_SHORT,  /* a part may have been sent */
} spi_error_t;

typedef struct {
    uint32_t hz;    /* at most */
    uint32_t bytes; /* With none, only the select moves. */
    uint16_t flags;
    uint16_t select; /* The virtualiser fills it in, for the driver. */
} spi_request_t;

struct spi_mailbox {
    _Atomic uint32_t posted;
    _Atomic uint32_t answered;
    spi_request_t request;
    uint32_t error;
    uint8_t data[SPI_DATA_BYTES];
};

static inline uint32_t spi_number(uint32_t posted)
{
    return posted & ~SPI_KEEP;
}

static inline bool spi_is_pending(const struct spi_mailbox *mailbox)
{
    return spi_number(mailbox->posted) != mailbox->answered;
}

/* Nothing can stop a request, so a slow one must be short. */
static inline uint32_t spi_request_bytes_max(uint32_t hz)
{
    uint32_t bytes = hz / 8 / SPI_REQUESTS_PER_S_MIN;
    return bytes < SPI_DATA_BYTES ? bytes : SPI_DATA_BYTES;
}
