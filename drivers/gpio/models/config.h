/* A model of a chip on the stand-in's pins, as the host tool describes, feeds and reads it. */
#pragma once

#include "drivers/i2c/models/config.h"
#include "drivers/spi/models/config.h"

#define CHIPS_MAX 16
#define CHIP_PINS_MAX 4
#define CHIP_INPUT_BYTES I2C_CHIP_INPUT_BYTES
#define STRIP_BYTES_MAX 1024

typedef enum {
    CHIP_DS18B20,
    CHIP_DHT11,
    CHIP_DHT22,
    CHIP_WS2812,
    CHIP_ON_I2C,
    CHIP_ON_SPI,
} chip_kind_t;

typedef enum {
    DRIVE_NONE,
    DRIVE_LOW,
    DRIVE_HIGH,
} drive_t;

typedef enum {
    FAULT_NONE,
    FAULT_ABSENT,  /* It does not answer. */
    FAULT_CORRUPT, /* One bit of each reading is wrong. */
} fault_t;

/* The input of a thermometer on one pin. */
typedef struct {
    uint8_t reading[4]; /* as the chip sends it */
    uint8_t fault;
} sensed_t;

/* The output of a strip of LEDs. */
struct strip {
    uint16_t bytes;     /* the most that it has been sent */
    uint8_t is_garbled; /* by a pulse of the last stream that was neither a 0 nor a 1 */
    uint8_t colours[STRIP_BYTES_MAX];
};

typedef struct {
    chip_kind_t kind;
    uint8_t pins[CHIP_PINS_MAX];
    uint8_t pin_count;
    /* Each kind has one of these, or none. */
    uint8_t serial_number[6];
    struct strip *strip;
    i2c_chip_t i2c;
    spi_chip_t spi;
} chip_t;
