/*
 * A model of the ST7789 and ILI9341 display controllers: the standard commands that they share.
 * It ignores the others, which tune the glass. A command goes on across a rise of the select.
 *
 * The host tool reads st7789_t to make a picture of it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ST7789_COLUMNS 240
#define ST7789_ROWS 320
#define ST7789_PICTURE_BYTES (ST7789_COLUMNS * ST7789_ROWS * 3)

/* Of `orientation`. */
#define ST7789_MIRROR_ROWS 0x80
#define ST7789_MIRROR_COLUMNS 0x40
#define ST7789_TRANSPOSE 0x20

#define ST7789_FORMAT_MASK 7
#define ST7789_FORMAT_565 5

enum {
    ST7789_RESET = 0x01,
    ST7789_READ_IDENTITY = 0x04,
    ST7789_SLEEP = 0x10,
    ST7789_WAKE = 0x11,
    ST7789_OFF = 0x28,
    ST7789_ON = 0x29,
    ST7789_SET_X = 0x2a,
    ST7789_SET_Y = 0x2b,
    ST7789_WRITE = 0x2c,
    ST7789_READ = 0x2e,
    ST7789_SET_ORIENTATION = 0x36,
    ST7789_SET_FORMAT = 0x3a,
    ST7789_WRITE_MORE = 0x3c,
};

/* Zero is the state after a reset, so a range's end is counted back from the largest number. */
typedef struct {
    uint16_t first, last_inverted, next;
} st7789_axis_t;

typedef struct {
    uint8_t is_awake, is_on, orientation, has_short_pixels;
    uint8_t command, arguments[4];
    uint32_t count; /* of the bytes since the command, or since the last whole pixel */
    st7789_axis_t x, y;
    uint8_t picture[ST7789_PICTURE_BYTES]; /* red, green and blue */
} st7789_t;

/* Returns whether it went back to the start. */
static bool st7789_advance(st7789_axis_t *axis, unsigned size)
{
    uint16_t last = ~axis->last_inverted;
    bool wraps = axis->next >= last || (last == UINT16_MAX && axis->next + 1U >= size);
    axis->next = wraps ? axis->first : axis->next + 1;
    return wraps;
}

/* Returns NULL for one that lies outside the memory. */
static uint8_t *st7789_next_pixel(st7789_t *self)
{
    bool is_transposed = self->orientation & ST7789_TRANSPOSE;
    size_t column = is_transposed ? self->y.next : self->x.next;
    size_t row = is_transposed ? self->x.next : self->y.next;
    if (st7789_advance(&self->x, is_transposed ? ST7789_ROWS : ST7789_COLUMNS)) {
        st7789_advance(&self->y, is_transposed ? ST7789_COLUMNS : ST7789_ROWS);
    }
    if (column >= ST7789_COLUMNS || row >= ST7789_ROWS) {
        return NULL;
    }
    column = self->orientation & ST7789_MIRROR_COLUMNS ? ST7789_COLUMNS - 1 - column : column;
    row = self->orientation & ST7789_MIRROR_ROWS ? ST7789_ROWS - 1 - row : row;
    return &self->picture[(row * ST7789_COLUMNS + column) * 3];
}

/* Repeats a colour's top bits below it, so that the brightest is 255. */
static uint8_t st7789_widen(uint8_t colour, unsigned bits)
{
    colour &= 0xff << (8 - bits);
    return colour | colour >> bits;
}

static void st7789_store_pixel(st7789_t *self)
{
    const uint8_t *in = self->arguments;
    uint8_t *pixel = st7789_next_pixel(self);
    self->count = 0;
    if (pixel != NULL && self->has_short_pixels) {
        pixel[0] = st7789_widen(in[0], 5);
        pixel[1] = st7789_widen(in[0] << 5 | in[1] >> 3, 6);
        pixel[2] = st7789_widen(in[1] << 3, 5);
    } else if (pixel != NULL) {
        for (unsigned colour = 0; colour < 3; colour++) {
            pixel[colour] = st7789_widen(in[colour], 6);
        }
    }
}

/* A spare byte comes first. Then each pixel has six bits of each colour, whatever the format. */
static uint8_t st7789_read(st7789_t *self, uint32_t index)
{
    if (index % 3 == 1) {
        const uint8_t *pixel = st7789_next_pixel(self);
        memcpy(self->arguments, pixel != NULL ? pixel : (const uint8_t[3]){0}, 3);
    }
    return index == 0 ? 0 : self->arguments[(index - 1) % 3] & 0xfc;
}

static void st7789_begin(st7789_t *self, uint8_t command)
{
    if (command == ST7789_RESET) {
        memset(self, 0, (size_t)(self->picture - (uint8_t *)self));
    } else if (command == ST7789_SLEEP || command == ST7789_WAKE) {
        self->is_awake = command == ST7789_WAKE;
    } else if (command == ST7789_OFF || command == ST7789_ON) {
        self->is_on = command == ST7789_ON;
    } else if (command == ST7789_WRITE || command == ST7789_READ) {
        self->x.next = self->x.first;
        self->y.next = self->y.first;
    }
    self->command = command == ST7789_WRITE_MORE ? ST7789_WRITE : command;
    self->count = 0;
}

static void st7789_take(st7789_t *self, uint32_t index, uint8_t in)
{
    const uint8_t *arguments = self->arguments;
    self->arguments[index] = in;
    if (self->command == ST7789_WRITE && index == (self->has_short_pixels ? 1 : 2)) {
        st7789_store_pixel(self);
    } else if ((self->command == ST7789_SET_X || self->command == ST7789_SET_Y) && index == 3) {
        st7789_axis_t *axis = self->command == ST7789_SET_X ? &self->x : &self->y;
        axis->first = arguments[0] << 8 | arguments[1];
        axis->last_inverted = ~(arguments[2] << 8 | arguments[3]);
    } else if (self->command == ST7789_SET_ORIENTATION && index == 0) {
        self->orientation = in;
    } else if (self->command == ST7789_SET_FORMAT && index == 0) {
        self->has_short_pixels = (in & ST7789_FORMAT_MASK) == ST7789_FORMAT_565;
    }
}

/* Drivers read a reply with the pin at either level, so a zero during one is not a command. */
static uint8_t st7789_exchange(st7789_t *self, uint32_t identity, bool is_data, uint8_t in)
{
    bool is_replying = self->command == ST7789_READ || self->command == ST7789_READ_IDENTITY;
    if (!is_data && !(is_replying && in == 0)) {
        st7789_begin(self, in);
        return 0;
    }
    uint32_t index = self->count++;
    if (self->command == ST7789_READ) {
        return st7789_read(self, index);
    }
    if (index >= sizeof(self->arguments)) {
        return 0;
    }
    st7789_take(self, index, in);
    /* One spare clock precedes the identity's 24 bits. */
    return self->command == ST7789_READ_IDENTITY ? identity << 7 >> (24 - 8 * index) : 0;
}
