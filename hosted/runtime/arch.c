/* The counter and timer are Linux's. Registers are QEMU's, reached through the launcher. */
#include <arch.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "hosted/runtime/launcher_link.h"

static struct itimerspec deadline;

uint64_t arch_counter(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * arch_counter_hz() + now.tv_nsec - grants.reset_time_ns;
}

void timer_irq_ack(void)
{
    timerfd_settime(grants.timer, TFD_TIMER_ABSTIME, &deadline, NULL);
}

void arch_timer_arm(uint64_t ticks)
{
    uint64_t hz = arch_counter_hz();
    uint64_t ns = ticks % hz + grants.reset_time_ns;
    deadline.it_value = (struct timespec){(time_t)(ticks / hz + ns / hz), (long)(ns % hz)};
    timer_irq_ack();
}

void arch_timer_disarm(void)
{
    deadline.it_value = (struct timespec){0};
    timer_irq_ack();
}

static uint64_t read_register(uintptr_t address, size_t bytes)
{
    uint64_t value;
    launcher_request(REQUEST_READ, address, 0, bytes);
    if (recv(grants.launcher, &value, sizeof(value), 0) != sizeof(value)) {
        _exit(EXIT_FAILURE);
    }
    return value;
}

uint32_t mmio_read32(uintptr_t address)
{
    return (uint32_t)read_register(address, sizeof(uint32_t));
}

uint16_t mmio_read16(uintptr_t address)
{
    return (uint16_t)read_register(address, sizeof(uint16_t));
}

uint8_t mmio_read8(uintptr_t address)
{
    return (uint8_t)read_register(address, sizeof(uint8_t));
}

/* Posted, as on a real bus: it is done no later than this PD's next read. */
void mmio_write32(uintptr_t address, uint32_t value)
{
    launcher_request(REQUEST_WRITE, address, value, sizeof(value));
}

void mmio_write16(uintptr_t address, uint16_t value)
{
    launcher_request(REQUEST_WRITE, address, value, sizeof(value));
}

void mmio_write8(uintptr_t address, uint8_t value)
{
    launcher_request(REQUEST_WRITE, address, value, sizeof(value));
}
