/*
 * A model of the DS3231 clock's registers. It starts at the board's time, and keeps 24 hours; its
 * alarms never ring. Its input is the temperature, in 256ths of a degree.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define DS3231_TIME_REGISTERS 7
#define DS3231_TEMPERATURE 0x11
#define DS3231_REGISTERS 0x13
#define DS3231_CENTURY 0x80

typedef struct {
    int64_t ahead_s;
    uint8_t pointer;
    uint8_t registers[DS3231_REGISTERS];
} ds3231_t;

static uint8_t to_bcd(int value)
{
    return value / 10 << 4 | value % 10;
}

static int from_bcd(uint8_t value)
{
    return (value >> 4) * 10 + (value & 0xf);
}

/* As the chip does at each start on the bus, so that a reader sees one moment. */
static void ds3231_latch(ds3231_t *chip, int64_t now_s)
{
    struct tm now;
    gmtime_r(&(time_t){now_s + chip->ahead_s}, &now);
    const int fields[DS3231_TIME_REGISTERS] = {
        now.tm_sec,  now.tm_min,     now.tm_hour,       (now.tm_wday + 6) % 7 + 1,
        now.tm_mday, now.tm_mon + 1, now.tm_year % 100,
    };
    for (unsigned index = 0; index < DS3231_TIME_REGISTERS; index++) {
        chip->registers[index] = to_bcd(fields[index]);
    }
    chip->registers[5] |= now.tm_year >= 200 ? DS3231_CENTURY : 0;
}

static uint8_t *ds3231_next(ds3231_t *chip)
{
    uint8_t *place = &chip->registers[chip->pointer];
    chip->pointer = (chip->pointer + 1) % DS3231_REGISTERS;
    return place;
}

static void ds3231_write(ds3231_t *chip, int64_t now_s, const uint8_t *data, size_t bytes)
{
    if (bytes == 0) {
        return;
    }
    ds3231_latch(chip, now_s);
    chip->pointer = data[0] % DS3231_REGISTERS;
    for (size_t index = 1; index < bytes; index++) {
        *ds3231_next(chip) = data[index];
    }
    const uint8_t *set = chip->registers;
    struct tm wanted = {
        .tm_sec = from_bcd(set[0]),
        .tm_min = from_bcd(set[1]),
        .tm_hour = from_bcd(set[2] & 0x3f),
        .tm_mday = from_bcd(set[4]),
        .tm_mon = from_bcd(set[5] & 0x1f) - 1,
        .tm_year = from_bcd(set[6]) + (set[5] & DS3231_CENTURY ? 200 : 100),
    };
    chip->ahead_s = timegm(&wanted) - now_s;
}

static void ds3231_read(ds3231_t *chip, int64_t now_s, const volatile uint8_t *input, uint8_t *data,
                        size_t bytes)
{
    ds3231_latch(chip, now_s);
    chip->registers[DS3231_TEMPERATURE] = input[1];
    chip->registers[DS3231_TEMPERATURE + 1] = input[0] & 0xc0;
    for (size_t index = 0; index < bytes; index++) {
        data[index] = *ds3231_next(chip);
    }
}
