/* The processor, as the hosted kernel simulates it. lib/arch/aarch64/arch.h explains each call. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

uint64_t arch_counter(void);
void arch_timer_arm(uint64_t ticks);
void arch_timer_disarm(void);
uint32_t mmio_read32(uintptr_t address);
void mmio_write32(uintptr_t address, uint32_t value);
uint16_t mmio_read16(uintptr_t address);
void mmio_write16(uintptr_t address, uint16_t value);
uint8_t mmio_read8(uintptr_t address);
void mmio_write8(uintptr_t address, uint8_t value);

static inline uint64_t arch_counter_hz(void)
{
    return 1000000000;
}

static inline void dma_barrier(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

/* QEMU shares this memory coherently. Touching the range still proves that it is mapped. */
static inline void arch_copy(uint8_t *to, const uint8_t *from, size_t bytes)
{
    __builtin_memcpy(to, from, bytes);
}

static inline void cache_clean(const void *start, size_t bytes)
{
    if (bytes > 0) {
        (void)((const volatile uint8_t *)start)[0];
        (void)((const volatile uint8_t *)start)[bytes - 1];
    }
}

static inline void cache_clean_and_invalidate(const void *start, size_t bytes)
{
    cache_clean(start, bytes);
}
