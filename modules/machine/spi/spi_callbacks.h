/* Keeps scheduled callbacks out of the frames that an app makes with a Pin. */
#pragma once

#include "runtime/spi.h"

/* A callback may use this select, so callbacks must wait while another's pin on its bus is low. */
void spi_guard_select(const spi_select_t *select);
