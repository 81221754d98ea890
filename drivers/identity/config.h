#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    uint8_t soc;         /* the channel for lib/soc.h, on a board that needs it */
    uint32_t upper_half; /* the offset of the rest of an ID of 128 bits, or 0 */
    bool is_uuid;        /* fw_cfg: the number is the machine's UUID, and not a file */
    bool may_be_blank;   /* so that to have no number is not worth a notice */
} identity_driver_config_t;
