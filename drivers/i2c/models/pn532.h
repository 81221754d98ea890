/*
 * A model of the PN532 card reader's frames on I2C. It has never been compared with a real chip.
 * Its input is a card's identifier, after a byte for its length.
 */
#pragma once

#include <string.h>

#include "lib/timer.h"

#define PN532_FRAME_BYTES_MAX 40
#define PN532_UID_BYTES_MAX 10
#define PN532_FROM_HOST 0xd4
#define PN532_TO_HOST 0xd5
#define PN532_READY 1
#define PN532_THINKING_NS NS_PER_MS

enum {
    PN532_GET_FIRMWARE_VERSION = 0x02,
    PN532_SAM_CONFIGURATION = 0x14,
    PN532_RF_CONFIGURATION = 0x32,
    PN532_LIST_PASSIVE_TARGET = 0x4a,
};

typedef struct {
    enum {
        PN532_IDLE,
        PN532_ACKNOWLEDGING,
        PN532_WORKING,
        PN532_ANSWERING,
    } phase;
    uint8_t command;
    bool gives_up; /* when it finds no card; after a reset it searches for ever */
    uint64_t ready_ns;
    uint8_t answer[PN532_FRAME_BYTES_MAX];
} pn532_t;

static const uint8_t pn532_ack[] = {0, 0, 0xff, 0, 0xff, 0};

static uint8_t pn532_sum(const uint8_t *data, size_t bytes)
{
    uint8_t sum = 0;
    while (bytes-- > 0) {
        sum += *data++;
    }
    return sum;
}

static void pn532_answer(pn532_t *chip, const uint8_t *body, uint8_t bytes)
{
    memset(chip->answer, 0, sizeof(chip->answer));
    memcpy(chip->answer, (uint8_t[]){0, 0, 0xff, bytes, -bytes}, 5);
    memcpy(chip->answer + 5, body, bytes);
    chip->answer[5 + bytes] = -pn532_sum(body, bytes);
    chip->phase = PN532_ANSWERING;
}

static void pn532_work(pn532_t *chip, const volatile uint8_t *input)
{
    uint8_t body[8 + PN532_UID_BYTES_MAX] = {PN532_TO_HOST, chip->command + 1};
    uint8_t uid_bytes = input[0];
    if (chip->command == PN532_GET_FIRMWARE_VERSION) {
        memcpy(body + 2, (uint8_t[]){0x32, 1, 6, 7}, 4);
        pn532_answer(chip, body, 6);
    } else if (chip->command == PN532_SAM_CONFIGURATION ||
               chip->command == PN532_RF_CONFIGURATION) {
        pn532_answer(chip, body, 2);
    } else if (chip->command != PN532_LIST_PASSIVE_TARGET) {
        pn532_answer(chip, (uint8_t[]){0x7f}, 1); /* the error frame */
    } else if (uid_bytes > 0 && uid_bytes <= PN532_UID_BYTES_MAX) {
        /* One target, its number, its ATQA and SAK as a MIFARE Classic has them, and its UID. */
        memcpy(body + 2, (uint8_t[]){1, 1, 0, 4, 8, uid_bytes}, 6);
        for (unsigned index = 0; index < uid_bytes; index++) {
            body[8 + index] = input[1 + index];
        }
        pn532_answer(chip, body, 8 + uid_bytes);
    } else if (chip->gives_up) {
        pn532_answer(chip, body, 3);
    }
}

/* A frame that is not right is passed over in silence. */
static void pn532_write(pn532_t *chip, const uint8_t *data, size_t bytes)
{
    for (; bytes >= 4 && !(data[0] == 0 && data[1] == 0xff); bytes--) {
        data++;
    }
    if (bytes < 4) {
        return;
    }
    uint8_t length = data[2];
    const uint8_t *body = data + 4;
    if (length == 0 && data[3] == 0xff) { /* An ACK cancels the command. */
        chip->phase = PN532_IDLE;
    } else if (length == 0xff && data[3] == 0) { /* A NACK asks for the last answer again. */
        chip->phase = chip->answer[2] != 0 ? PN532_ANSWERING : PN532_IDLE;
    } else if (length >= 2 && bytes >= 5U + length && pn532_sum(data + 2, 2) == 0 &&
               pn532_sum(body, length + 1U) == 0 && body[0] == PN532_FROM_HOST) {
        chip->command = body[1];
        if (chip->command == PN532_RF_CONFIGURATION && length == 6 && body[2] == 5) {
            chip->gives_up = body[5] != 0xff;
        }
        chip->phase = PN532_ACKNOWLEDGING;
        chip->ready_ns = timer_now_ns() + PN532_THINKING_NS;
    }
}

/* Each read starts with a status byte. One that goes further uses the frame up. */
static void pn532_read(pn532_t *chip, const volatile uint8_t *input, uint8_t *data, size_t bytes)
{
    memset(data, 0, bytes);
    if (bytes == 0 || timer_now_ns() < chip->ready_ns) {
        return;
    }
    if (chip->phase == PN532_WORKING) {
        pn532_work(chip, input);
    }
    bool acknowledging = chip->phase == PN532_ACKNOWLEDGING;
    if (acknowledging || chip->phase == PN532_ANSWERING) {
        size_t length = acknowledging ? sizeof(pn532_ack) : sizeof(chip->answer);
        data[0] = PN532_READY;
        memcpy(data + 1, acknowledging ? pn532_ack : chip->answer,
               bytes - 1 < length ? bytes - 1 : length);
        if (bytes > 1) {
            chip->phase = acknowledging ? PN532_WORKING : PN532_IDLE;
            chip->ready_ns = timer_now_ns() + PN532_THINKING_NS;
        }
    }
}
