/* A driver's own 32-bit registers, by their offsets. */
#pragma once

#include <arch.h>

#define read_register(offset) mmio_read32(config->device.registers + (offset))
#define write_register(offset, value) mmio_write32(config->device.registers + (offset), value)
