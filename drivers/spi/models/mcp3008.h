/*
 * A model of the MCP3008 converter, and of the MCP3208, which has 12 bits. It works bit by bit,
 * since programs put the start bit in different places. Its inputs are in microvolts.
 */
#pragma once

#include "drivers/spi/models/config.h"

/* Clocks are counted from the start bit, which is 1. The sample and a null bit precede the code. */
#define MCP3008_COMMAND_END 5U
#define MCP3008_CODE_START 8U
#define MCP3008_SINGLE_ENDED 8U

typedef struct {
    uint32_t clocks, command, code;
} mcp3008_t;

/* In a differential pair, the command's channel is the positive one. */
static uint32_t mcp3008_convert(const spi_chip_t *chip, uint32_t command)
{
    const volatile int32_t *inputs = (const volatile int32_t *)chip->memory.start;
    unsigned channel = command % SPI_CHIP_INPUTS;
    int64_t uv = inputs[channel] - (command & MCP3008_SINGLE_ENDED ? 0 : inputs[channel ^ 1]);
    int64_t steps = 1 << chip->bits, code = uv * steps / chip->reference_uv;
    return code < 0 ? 0 : code < steps ? code : steps - 1;
}

/* The code comes from its top bit down, then back up again, and then zeros. */
static bool mcp3008_clock(mcp3008_t *self, const spi_chip_t *chip, bool in)
{
    if ((self->clocks == 0 && !in) || self->clocks == MCP3008_CODE_START + 2 * chip->bits) {
        return false;
    }
    if (++self->clocks <= MCP3008_COMMAND_END) {
        self->command = self->command << 1 | in;
    }
    if (self->clocks == MCP3008_COMMAND_END) {
        self->code = mcp3008_convert(chip, self->command);
    }
    uint32_t lowest = MCP3008_CODE_START + chip->bits - 1;
    uint32_t bit = self->clocks < lowest ? lowest - self->clocks : self->clocks - lowest;
    return self->code >> bit & 1;
}

static uint8_t mcp3008_exchange(mcp3008_t *self, const spi_chip_t *chip, uint8_t in)
{
    uint8_t out = 0;
    for (int bit = 7; bit >= 0; bit--) {
        out |= mcp3008_clock(self, chip, in >> bit & 1) << bit;
    }
    return out;
}
