/*
 * RV64GC. lib/arch/aarch64/arch.h explains each call. There is no arch_timer_arm, because the
 * processor's one timer is the kernel's.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The firmware lets user level read the time, and seL4 leaves that as it finds it. */
static inline uint64_t arch_counter(void)
{
    uint64_t ticks;
    __asm__ volatile("rdtime %0" : "=r"(ticks));
    return ticks;
}

/* No register tells it, so it comes from the board's file. */
static inline uint64_t arch_counter_hz(void)
{
    return BOARD_COUNTER_HZ;
}

static inline void arch_set_thread_pointer(void *storage)
{
    __asm__ volatile("mv tp, %0" ::"r"(storage));
}

static inline void dma_barrier(void)
{
    __asm__ volatile("fence rw, rw" ::: "memory");
}

#define MMIO_ACCESSORS(bits, load, store)                                                          \
    static inline uint##bits##_t mmio_read##bits(uintptr_t address)                                \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        __asm__ volatile(load " %0, (%1); fence i, ir" : "=r"(value) : "r"(address) : "memory");   \
        return value;                                                                              \
    }                                                                                              \
    static inline void mmio_write##bits(uintptr_t address, uint##bits##_t value)                   \
    {                                                                                              \
        __asm__ volatile("fence ow, o; " store " %0, (%1)" ::"r"(value), "r"(address) : "memory"); \
    }
MMIO_ACCESSORS(8, "lbu", "sb")
MMIO_ACCESSORS(16, "lhu", "sh")
MMIO_ACCESSORS(32, "lw", "sw")

static inline void arch_copy(uint8_t *to, const uint8_t *from, size_t bytes)
{
    __builtin_memcpy(to, from, bytes);
}

/* RV64GC has no instructions for caches, so a board's devices must be `coherent`. */
static inline void cache_clean(const void *start, size_t bytes)
{
    (void)start;
    (void)bytes;
    dma_barrier();
}

static inline void cache_clean_and_invalidate(const void *start, size_t bytes)
{
    cache_clean(start, bytes);
}
