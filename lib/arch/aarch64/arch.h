/* All that portable code asks of the processor. ../riscv64 and hosted/include have its twins. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t arch_counter(void)
{
    uint64_t ticks;
    /* Without the barrier the read may be made early, and time could seem to run backwards. */
    __asm__ volatile("isb; mrs %0, cntpct_el0" : "=r"(ticks));
    return ticks;
}

static inline uint64_t arch_counter_hz(void)
{
    uint64_t hz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hz));
    return hz;
}

/* Raises the processor's timer interrupt once the counter has reached `ticks`. */
static inline void arch_timer_arm(uint64_t ticks)
{
    __asm__ volatile("msr cntp_cval_el0, %0; msr cntp_ctl_el0, %1; isb" ::"r"(ticks), "r"(1UL));
}

static inline void arch_timer_disarm(void)
{
    __asm__ volatile("msr cntp_ctl_el0, xzr; isb");
}

static inline void arch_set_thread_pointer(void *storage)
{
    __asm__ volatile("msr tpidr_el0, %0" ::"r"(storage));
}

/* Orders this PD's memory accesses as a device sees them. */
static inline void dma_barrier(void)
{
    __asm__ volatile("dmb osh" ::: "memory");
}

/* After a read, memory shows what the device wrote before it set the register. The device sees
 * earlier writes to memory before it sees a write. */
#define MMIO_ACCESSORS(bits, load, store)                                                          \
    static inline uint##bits##_t mmio_read##bits(uintptr_t address)                                \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        __asm__ volatile(load " %w0, [%1]; dmb oshld" : "=r"(value) : "r"(address) : "memory");    \
        return value;                                                                              \
    }                                                                                              \
    static inline void mmio_write##bits(uintptr_t address, uint##bits##_t value)                   \
    {                                                                                              \
        __asm__ volatile("dmb oshst; " store " %w0, [%1]" ::"r"(value), "r"(address) : "memory");  \
    }
MMIO_ACCESSORS(8, "ldrb", "strb")
MMIO_ACCESSORS(16, "ldrh", "strh")
MMIO_ACCESSORS(32, "ldr", "str")

/* memcpy for frames, with the widest loads and stores. The last block overlaps the one before. */
static inline void arch_copy(uint8_t *to, const uint8_t *from, size_t bytes)
{
    if (bytes < 128) {
        __builtin_memcpy(to, from, bytes);
        return;
    }
    __builtin_memcpy(to + bytes - 128, from + bytes - 128, 128);
    for (const uint8_t *end = from + (bytes - 1) / 128 * 128; from != end;) {
        __asm__ volatile("ld1 {v0.16b-v3.16b}, [%1], #64; ld1 {v4.16b-v7.16b}, [%1], #64;"
                         "st1 {v0.16b-v3.16b}, [%0], #64; st1 {v4.16b-v7.16b}, [%0], #64"
                         : "+r"(to), "+r"(from)::"memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6",
                           "v7");
    }
}

static inline uintptr_t arch_cache_line_bytes(void)
{
    uint64_t cache_type;
    __asm__("mrs %0, ctr_el0" : "=r"(cache_type));
    return 4UL << ((cache_type >> 16) & 0xf);
}

/* Before a device reads the range. */
static inline void cache_clean(const void *start, size_t bytes)
{
    uintptr_t line = arch_cache_line_bytes();
    for (uintptr_t at = (uintptr_t)start & ~(line - 1); at < (uintptr_t)start + bytes; at += line) {
        __asm__ volatile("dc cvac, %0" ::"r"(at) : "memory");
    }
    __asm__ volatile("dsb sy" ::: "memory");
}

/* Around a device's write to the range. User level may not invalidate without cleaning. */
static inline void cache_clean_and_invalidate(const void *start, size_t bytes)
{
    uintptr_t line = arch_cache_line_bytes();
    for (uintptr_t at = (uintptr_t)start & ~(line - 1); at < (uintptr_t)start + bytes; at += line) {
        __asm__ volatile("dc civac, %0" ::"r"(at) : "memory");
    }
    __asm__ volatile("dsb sy" ::: "memory");
}
