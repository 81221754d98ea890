#pragma once

#include <stdint.h>

/* Reads the time of day once. From then on it follows the processor's counter. */
void clock_init(void);

/* For this app alone, until power goes. */
void clock_set_ns(uint64_t time_ns);
