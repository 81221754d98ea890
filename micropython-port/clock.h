#pragma once

/* Reads the time of day once. From then on it follows the processor's counter. */
void clock_init(void);
