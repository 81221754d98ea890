/*
 * The serial number of a virtual board: a file in QEMU's firmware configuration device, or the
 * machine's UUID where QEMU lets no file be added, as 7.2 does on RISC-V.
 *
 * Maps:   its registers.
 * Trusts: the device. No client.
 * Bounds: one look at each of at most FILES_MAX names, at each start.
 */
#include <arch.h>

#include "drivers/identity/serving.h"

#define FILE_NAME "opt/lionpy/serial-number"
#define FILES_MAX 1024
#define UUID_KEY 0x02
#define UUID_BYTES 16
#define DIRECTORY_KEY 0x19

enum {
    DATA = 0, /* gives the selected item's next bytes, and zeros after its end */
    SELECTOR = 8,
};

/* The device's numbers are big-endian. */
typedef struct {
    uint32_t bytes;
    uint16_t key, reserved;
    char name[56];
} file_t;

static void select_item(uint16_t big_endian_key)
{
    mmio_write16(config->device.registers + SELECTOR, big_endian_key);
}

static void read_words(void *buffer, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint32_t)) {
        uint32_t word = mmio_read32(config->device.registers + DATA);
        memcpy((uint8_t *)buffer + at, &word, sizeof(word));
    }
}

static bool find_file(file_t *file)
{
    uint32_t count;
    select_item(__builtin_bswap16(DIRECTORY_KEY));
    read_words(&count, sizeof(count));
    for (uint32_t index = 0; index < __builtin_bswap32(count) && index < FILES_MAX; index++) {
        read_words(file, sizeof(*file));
        if (memcmp(file->name, FILE_NAME, sizeof(FILE_NAME)) == 0) {
            return true;
        }
    }
    return false;
}

static void read_uuid(char *text)
{
    static const uint8_t blank[UUID_BYTES];
    uint8_t uuid[UUID_BYTES];
    select_item(__builtin_bswap16(UUID_KEY));
    read_words(uuid, sizeof(uuid));
    if (memcmp(uuid, blank, sizeof(uuid)) == 0) {
        return;
    }
    for (size_t index = 0; index < sizeof(uuid); index++) {
        write_hexadecimal(text + 2 * index, uuid[index], 2);
    }
}

static void read_serial_number(char text[IDENTITY_SERIAL_BYTES])
{
    if (config->is_uuid) {
        read_uuid(text);
        return;
    }
    file_t file;
    if (!find_file(&file)) {
        return;
    }
    select_item(file.key);
    read_words(text, IDENTITY_SERIAL_BYTES);
    size_t length = 0; /* It ends at a line's end, as a file that `echo` has written does. */
    while (length < IDENTITY_SERIAL_BYTES && (uint8_t)text[length] >= ' ' &&
           (uint8_t)text[length] <= '~') {
        length++;
    }
    char next = length < IDENTITY_SERIAL_BYTES ? text[length] : ' ';
    if (next != '\0' && next != '\n' && next != '\r') { /* Its start alone might not be unique. */
        pd_notice("the serial number is ignored: it must be at most 63 characters of plain ASCII");
        length = 0;
    }
    memset(text + length, 0, IDENTITY_SERIAL_BYTES - length);
}
