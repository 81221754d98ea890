/*
 * The i.MX 8M's unique ID, which the factory has burnt, in hexadecimal: 64 bits on the 8M Quad, and
 * 128 on the 8M Plus.
 *
 * Maps:   the page of the fuses' shadow registers, read-only, so it can burn none.
 * Trusts: the device. No client.
 */
#include "drivers/identity/serving.h"
#include "drivers/registers.h"
#include "lib/soc.h"

#define DIGITS 16 /* of each half */

/* The board's file gives the address of the first. */
enum {
    ID_LOW = 0x00,
    ID_HIGH = 0x10,
};

static uint64_t read_half(uintptr_t offset)
{
    uint64_t high = read_register(offset + ID_HIGH);
    return high << 32 | read_register(offset + ID_LOW);
}

static void read_serial_number(char text[IDENTITY_SERIAL_BYTES])
{
    soc_prepare(config->soc);
    uint64_t lower = read_half(0);
    uint64_t upper = config->upper_half != 0 ? read_half(config->upper_half) : 0;
    if (upper != 0) {
        write_hexadecimal(text, upper, DIGITS);
        write_hexadecimal(text + DIGITS, lower, DIGITS);
    } else if (lower != 0) {
        write_hexadecimal(text, lower, DIGITS);
    }
}
