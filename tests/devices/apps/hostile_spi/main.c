/*
 * Has select 1 of an SPI bus, whose chip is a loopback. It first uses the bus as it should. Then it
 * writes nonsense to its mailbox, and at last keeps its select low for ever.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/gpio.h"
#include "runtime/spi.h"

#define NEIGHBOURS_PIN 17
#define ROUNDS 300

static const spi_connection_t *connection;

static uint32_t draw(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1;
    return state >> 33;
}

/* The client's own poll would undo the work of this, so each request leaves the select high. */
static uint32_t ask(spi_request_t request)
{
    struct spi_mailbox *mailbox = connection->mailbox;
    mailbox->request = request;
    mailbox->posted = spi_number(mailbox->answered) + SPI_NEXT * (1 + draw() % 1000);
    microkit_notify(connection->channel);
    while (spi_is_pending(mailbox)) {
        events_wait(TIME_NEVER);
    }
    return mailbox->error;
}

/* The neighbour's flash would answer this with its identity. */
static bool hears_only_itself(uint16_t select, uint16_t flags)
{
    memcpy(connection->mailbox->data, "\x9f\1\2\3", 4);
    ask((spi_request_t){SPI_HZ_DEFAULT, 4, flags | SPI_READS, select});
    return connection->mailbox->data[1] == 1 || connection->mailbox->data[1] == 0xff;
}

int main(void)
{
    uint8_t data[] = "echo";
    spi_transfer_t transfer = {{.hz = SPI_HZ_DEFAULT}, data, sizeof(data), .reads = true};
    printf("own %d %s\n", spi_exchange(&transfer, 1, 1), data);
    printf("other %d %d\n", spi_exchange(&transfer, 1, 0) == -EPERM,
           gpio_write(NEIGHBOURS_PIN, false) == -EPERM);
    const spi_select_t *own = spi_find(1, 1);
    connection = &own->connection;
    printf("refused %u %u %u %u\n", ask((spi_request_t){.hz = 0}),
           ask((spi_request_t){.hz = UINT32_MAX, .bytes = SPI_DATA_BYTES + 1}),
           ask((spi_request_t){.hz = SPI_HZ_MIN, .bytes = 100}),
           ask((spi_request_t){.hz = SPI_HZ_MIN, .flags = SPI_CONTINUES}));
    unsigned overheard = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        overheard += !hears_only_itself(round % 3, draw() % 64);
        ask((spi_request_t){draw() >> draw() % 31, draw() >> draw() % 31, draw() % 64, draw()});
    }
    printf("overheard %u\n", overheard);
    for (gpio_write(own->pin, false);; sleep(UINT16_MAX)) {
        puts("holding");
    }
}
