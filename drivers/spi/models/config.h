/* A model of an SPI chip, as the host tool describes it. It holds only declarations. */
#pragma once

#include "lib/config.h"

#define SPI_CHIP_INPUTS 8

typedef enum {
    SPI_MODEL_NONE,
    SPI_MODEL_LOOPBACK,
    SPI_MODEL_CONVERTER,
    SPI_MODEL_FLASH,
    SPI_MODEL_DISPLAY,
} spi_model_t;

typedef struct {
    spi_model_t model;
    region_t memory; /* a converter's inputs, a flash's cells or a display's picture */
    /* For a converter: */
    uint32_t bits, reference_uv;
    /* For a display: */
    uint32_t identity;
    uint8_t data_pin; /* low for a command */
} spi_chip_t;
