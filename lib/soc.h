/* Clocks and pads: protected calls that drivers make to the PD that owns them. */
#pragma once

#include "lib/pd.h"

enum {
    SOC_PREPARE,
    SOC_USE_AS_GPIO, /* pin | pull << 8; for the GPIO driver alone */
};

/* Returns once the caller's device has its clocks, and its pads lead to it. Call it first. */
static inline void soc_prepare(microkit_channel soc)
{
    pd_call(soc, SOC_PREPARE, 0);
}
