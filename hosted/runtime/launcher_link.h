/* What a PD's process gets from the launcher, and asks of it. hosted/launcher is the other end. */
#pragma once

#include <stdint.h>

#define CHANNEL_COUNT 62

typedef enum {
    REQUEST_READ,    /* address, 0, bytes; answered with the value */
    REQUEST_WRITE,   /* address, value, bytes */
    REQUEST_IRQ_ACK, /* channel */
    REQUEST_STOP,    /* child */
    REQUEST_RESTART, /* child, entry */
    REQUEST_USAGE,   /* child; answered with its microseconds since the last such request */
    REQUEST_FAULT,   /* label, instruction, address */
} request_t;

/* Descriptors that the launcher handed over; 0 where it granted none. */
typedef struct {
    int launcher;
    int faults;
    int timer;
    unsigned timer_channel;
    int signal_out[CHANNEL_COUNT];
    int signal_in[CHANNEL_COUNT];
    int call_out[CHANNEL_COUNT];
    int call_in[CHANNEL_COUNT];
    uint64_t reset_time_ns;
} grants_t;

extern grants_t grants;

/* Reads the grants from the command line, and maps the regions. */
void take_grants(int count, char **arguments);

void launcher_request(request_t request, uint64_t first, uint64_t second, uint64_t third);

/* Turns the signals that stand for faults into reports. */
void catch_faults(void);

/* Restarts the timer's interrupt if its deadline still stands, as a level-triggered line would. */
void timer_irq_ack(void);

/* For a failure of the simulator itself. */
_Noreturn void die(const char *what);
