/* A cryptographic generator, seeded and reseeded by the entropy device. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Waits for the first seed. Nothing else here waits. */
void random_init(void);

void random_fill(void *buffer, size_t bytes);
uint32_t random_u32(void);
