/* The CRC-32 of zlib, GPT and U-Boot. It has no table, and so suits only small things. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint32_t crc32(const uint8_t *bytes, size_t count)
{
    uint32_t crc = ~0U;
    for (size_t bit = 0; bit < 8 * count; bit++) {
        crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}
