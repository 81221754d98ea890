/* Sends each frame of port 1 back. */
#include "runtime/events.h"
#include "runtime/uart.h"

int main(void)
{
    static uint8_t frame[4096];
    const uart_port_t *port = uart_find(1);
    if (uart_open(port, &UART_LINE_8N1(115200)) != UART_DONE) {
        return 1;
    }
    for (;;) {
        size_t bytes = uart_read(port, frame, uart_frame_bytes(port));
        uart_write(port, frame, bytes);
        if (bytes == 0) {
            events_wait(TIME_NEVER);
        }
    }
}
