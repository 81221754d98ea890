/*
 * A model of the DS18B20 thermometer, with its own power. It is as strict as the data sheet allows:
 * it answers only for the times that are guaranteed, and after a pulse that is out of bounds it
 * ignores the bus until the next reset.
 */
#pragma once

#include <string.h>

#include "drivers/gpio/models/moment.h"

#define DS18B20_FAMILY 0x28
#define DS18B20_ROM_BITS 64U
#define DS18B20_SCRATCHPAD_BITS 72U
#define DS18B20_SETTINGS 2 /* in the scratchpad: the two alarms, and the configuration */
#define DS18B20_SETTINGS_BYTES 3U

enum {
    DS18B20_READ_ROM = 0x33,
    DS18B20_CONVERT = 0x44,
    DS18B20_SAVE = 0x48,
    DS18B20_WRITE = 0x4e,
    DS18B20_MATCH_ROM = 0x55,
    DS18B20_RECALL = 0xb8,
    DS18B20_READ = 0xbe,
    DS18B20_SKIP_ROM = 0xcc,
    DS18B20_SEARCH_ALARMS = 0xec,
    DS18B20_SEARCH_ROM = 0xf0,
};

typedef enum {
    DS18B20_DEAF,
    DS18B20_HEARING_ROM_COMMAND,
    DS18B20_SENDING_ROM,
    DS18B20_MATCHING,
    DS18B20_SEARCHING, /* It has three slots for each bit. */
    DS18B20_HEARING_COMMAND,
    DS18B20_SENDING_PROGRESS,
    DS18B20_SENDING_SCRATCHPAD,
    DS18B20_HEARING_SETTINGS,
} ds18b20_phase_t;

typedef struct {
    bool is_powered, is_converting, has_alarm;
    ds18b20_phase_t phase;
    unsigned slot; /* within the phase */
    uint8_t heard, rom[8], scratchpad[9], saved[DS18B20_SETTINGS_BYTES];
    int16_t sixteenths; /* of the conversion that is under way */
    uint64_t fell_ns, next_slot_ns, converted_ns, low_from_ns, low_until_ns;
} ds18b20_t;

static uint8_t ds18b20_crc(const uint8_t *data, size_t bytes)
{
    uint8_t crc = 0;
    for (size_t bit = 0; bit < 8 * bytes; bit++) {
        crc = crc >> 1 ^ ((crc ^ data[bit / 8] >> bit % 8) & 1 ? 0x8c : 0);
    }
    return crc;
}

/* It starts at 85 degrees. */
static void ds18b20_power_up(ds18b20_t *self, const chip_t *chip)
{
    *self = (ds18b20_t){
        .rom = {DS18B20_FAMILY},
        .scratchpad = {0x50, 0x05, 75, 70, 0x7f, 0xff, 0x0c, 0x10},
        .saved = {75, 70, 0x7f},
    };
    memcpy(self->rom + 1, chip->serial_number, sizeof(chip->serial_number));
    self->rom[7] = ds18b20_crc(self->rom, 7);
    self->is_powered = true;
}

static void ds18b20_finish_conversion(ds18b20_t *self)
{
    const int8_t *alarms = (const int8_t *)self->scratchpad + DS18B20_SETTINGS;
    self->scratchpad[0] = self->sixteenths;
    self->scratchpad[1] = self->sixteenths >> 8;
    self->has_alarm = self->sixteenths >> 4 >= alarms[0] || self->sixteenths >> 4 <= alarms[1];
    self->is_converting = false;
}

static void ds18b20_enter(ds18b20_t *self, ds18b20_phase_t phase)
{
    self->phase = phase;
    self->slot = 0;
}

static ds18b20_phase_t ds18b20_after_rom_command(const ds18b20_t *self)
{
    switch (self->heard) {
    case DS18B20_READ_ROM:
        return DS18B20_SENDING_ROM;
    case DS18B20_MATCH_ROM:
        return DS18B20_MATCHING;
    case DS18B20_SKIP_ROM:
        return DS18B20_HEARING_COMMAND;
    case DS18B20_SEARCH_ROM:
        return DS18B20_SEARCHING;
    case DS18B20_SEARCH_ALARMS:
        return self->has_alarm ? DS18B20_SEARCHING : DS18B20_DEAF;
    default:
        return DS18B20_DEAF;
    }
}

static ds18b20_phase_t ds18b20_obey(ds18b20_t *self, const moment_t *moment)
{
    unsigned spare_bits = 3 - (self->scratchpad[4] >> 5 & 3);
    const volatile uint8_t *reading = sensed_at(moment)->reading;
    switch (self->heard) {
    case DS18B20_CONVERT:
        self->sixteenths = (int16_t)((reading[0] | reading[1] << 8) >> spare_bits << spare_bits);
        self->converted_ns = moment->now_ns + (750 * NS_PER_MS >> spare_bits);
        self->is_converting = true;
        return DS18B20_SENDING_PROGRESS;
    case DS18B20_READ:
        self->scratchpad[8] = ds18b20_crc(self->scratchpad, 8);
        return DS18B20_SENDING_SCRATCHPAD;
    case DS18B20_WRITE:
        return DS18B20_HEARING_SETTINGS;
    case DS18B20_SAVE:
        memcpy(self->saved, self->scratchpad + DS18B20_SETTINGS, DS18B20_SETTINGS_BYTES);
        return DS18B20_DEAF;
    case DS18B20_RECALL:
        memcpy(self->scratchpad + DS18B20_SETTINGS, self->saved, DS18B20_SETTINGS_BYTES);
        return DS18B20_DEAF;
    default:
        return DS18B20_DEAF;
    }
}

static bool ds18b20_bit(const uint8_t *bytes, unsigned index)
{
    return bytes[index / 8] >> index % 8 & 1;
}

static bool ds18b20_bit_to_send(const ds18b20_t *self, const moment_t *moment)
{
    unsigned slot = self->slot;
    switch (self->phase) {
    case DS18B20_SENDING_ROM:
        return ds18b20_bit(self->rom, slot % DS18B20_ROM_BITS);
    case DS18B20_SEARCHING:
        return slot % 3 == 2 ||
               ds18b20_bit(self->rom, slot / 3 % DS18B20_ROM_BITS) != (slot % 3 == 1);
    case DS18B20_SENDING_PROGRESS:
        return !self->is_converting;
    case DS18B20_SENDING_SCRATCHPAD:
        return ds18b20_bit(self->scratchpad, slot % DS18B20_SCRATCHPAD_BITS) !=
               (slot == 4 && sensed_at(moment)->fault == FAULT_CORRUPT);
    default:
        return true;
    }
}

static void ds18b20_end_slot(ds18b20_t *self, const moment_t *moment, bool bit)
{
    ds18b20_phase_t phase = self->phase;
    unsigned slot = self->slot++, slots_a_bit = phase == DS18B20_SEARCHING ? 3 : 1;
    bool is_choosing = phase == DS18B20_MATCHING || (phase == DS18B20_SEARCHING && slot % 3 == 2);
    self->heard = self->heard >> 1 | bit << 7;
    if (phase == DS18B20_HEARING_SETTINGS && self->slot % 8 == 0) {
        self->scratchpad[DS18B20_SETTINGS + slot / 8 % DS18B20_SETTINGS_BYTES] = self->heard;
        self->scratchpad[4] = (self->scratchpad[4] & 0x60) | 0x1f;
    }
    if (phase == DS18B20_HEARING_ROM_COMMAND && self->slot == 8) {
        ds18b20_enter(self, ds18b20_after_rom_command(self));
    } else if (phase == DS18B20_HEARING_COMMAND && self->slot == 8) {
        ds18b20_enter(self, ds18b20_obey(self, moment));
    } else if ((is_choosing &&
                bit != ds18b20_bit(self->rom, slot / slots_a_bit % DS18B20_ROM_BITS)) ||
               (phase == DS18B20_SENDING_SCRATCHPAD && self->slot == DS18B20_SCRATCHPAD_BITS) ||
               (phase == DS18B20_HEARING_SETTINGS && self->slot == 8 * DS18B20_SETTINGS_BYTES)) {
        ds18b20_enter(self, DS18B20_DEAF);
    } else if ((is_choosing || phase == DS18B20_SENDING_ROM) &&
               self->slot == DS18B20_ROM_BITS * slots_a_bit) {
        ds18b20_enter(self, DS18B20_HEARING_COMMAND);
    }
}

static void ds18b20_hold_low(ds18b20_t *self, uint64_t now_ns, unsigned from_us, unsigned until_us)
{
    self->low_from_ns = now_ns + from_us * NS_PER_US;
    self->low_until_ns = now_ns + until_us * NS_PER_US;
}

static void ds18b20_sense_fall(ds18b20_t *self, const moment_t *moment)
{
    if (moment->now_ns < self->next_slot_ns) {
        ds18b20_enter(self, DS18B20_DEAF);
    }
    self->fell_ns = moment->now_ns;
    if (!ds18b20_bit_to_send(self, moment)) {
        ds18b20_hold_low(self, moment->now_ns, 0, 15);
    }
}

static void ds18b20_sense_rise(ds18b20_t *self, const moment_t *moment)
{
    uint64_t low_ns = moment->now_ns - self->fell_ns;
    bool is_one = low_ns >= NS_PER_US && low_ns <= 15 * NS_PER_US;
    bool is_zero = low_ns >= 60 * NS_PER_US && low_ns <= 120 * NS_PER_US;
    if (low_ns >= 480 * NS_PER_US) {
        ds18b20_hold_low(self, moment->now_ns, 60, 75);
        self->next_slot_ns = moment->now_ns + 480 * NS_PER_US;
        ds18b20_enter(self, DS18B20_HEARING_ROM_COMMAND);
    } else if (is_one || is_zero) {
        self->next_slot_ns = self->fell_ns + (is_one ? 60 * NS_PER_US : low_ns) + NS_PER_US;
        ds18b20_end_slot(self, moment, is_one);
    } else {
        ds18b20_enter(self, DS18B20_DEAF);
    }
}

static void ds18b20_sense(ds18b20_t *self, const moment_t *moment)
{
    if (sensed_at(moment)->fault == FAULT_ABSENT) {
        self->is_powered = false;
        return;
    }
    if (!self->is_powered) {
        ds18b20_power_up(self, moment->chip);
    }
    if (self->is_converting && moment->now_ns >= self->converted_ns) {
        ds18b20_finish_conversion(self);
    }
    if (level_at(moment, 0)) {
        ds18b20_sense_rise(self, moment);
    } else {
        ds18b20_sense_fall(self, moment);
    }
}

static drive_t ds18b20_drive(const ds18b20_t *self, const moment_t *moment)
{
    bool is_low = moment->now_ns >= self->low_from_ns && moment->now_ns < self->low_until_ns;
    return is_low ? DRIVE_LOW : DRIVE_NONE;
}
