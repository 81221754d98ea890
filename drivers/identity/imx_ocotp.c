/*
 * The i.MX 8M's unique ID: 64 bits that the factory has burnt. They are written as Linux and U-Boot
 * write them, in 16 hexadecimal digits.
 *
 * Maps:   the page of the fuses' shadow registers, read-only, so it can burn none.
 * Trusts: the device. No client.
 */
#include "drivers/identity/serving.h"
#include "drivers/registers.h"
#include "lib/soc.h"

#define DIGITS 16

/* The board's file gives the address of the first. */
enum {
    ID_LOW = 0x00,
    ID_HIGH = 0x10,
};

static void read_serial_number(char text[IDENTITY_SERIAL_BYTES])
{
    soc_prepare(config->soc);
    uint64_t high = read_register(ID_HIGH);
    uint64_t id = high << 32 | read_register(ID_LOW);
    for (unsigned digit = 0; id != 0 && digit < DIGITS; digit++) {
        text[digit] = "0123456789ABCDEF"[id >> 4 * (DIGITS - 1 - digit) & 0xf];
    }
}
