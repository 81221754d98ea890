/*
 * Holds port 2. For the line "SEED ROUNDS" it writes nonsense to that port's memory and makes
 * random calls. Then it writes to the driver's page, which must fault. Each life first greets.
 */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/uart.h"

static uint64_t seed;

static uint32_t draw(void)
{
    seed = seed * 6364136223846793005U + 1;
    return seed >> 32;
}

static void attack(const uart_port_t *port)
{
    uart_line_t line = UART_LINE_8N1(115200);
    for (uint32_t changes = draw() % 3; changes > 0; changes--) {
        ((uint8_t *)&line)[draw() % sizeof(line)] = draw() % 2 ? draw() % 4 : draw();
    }
    port->requests->line = line;
    port->requests->input_head = draw() % 2 ? draw() : port->status->input_tail;
    port->requests->output_tail =
        port->status->output_head + (draw() % 2 ? draw() : draw() % 9 - 4);
    microkit_notify(port->channel);
    pd_call(port->channel, draw() % 8 == 0 ? PD_ATTACH : draw() % 5, draw());
}

int main(void)
{
    const uart_port_t *port = uart_find(2);
    uart_open(port, &UART_LINE_8N1(115200));
    uart_write(port, "sound\n", 6);
    printf("flushed %d, port 1 is %s\n", uart_flush(port, 0), uart_find(1) ? "mine" : "not mine");
    char order[32], *rest = order;
    if (fgets(order, sizeof(order), stdin) == NULL) {
        return 1;
    }
    seed = strtoul(rest, &rest, 10) | 1;
    for (long left = strtol(rest, NULL, 10); left > 0; left--) {
        attack(port);
    }
    port->status->is_open = false;
    return 0;
}
