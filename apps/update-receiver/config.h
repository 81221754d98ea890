#pragma once

#include "lib/install.h"

#define RECEIVER_PART "receiver"
#define PORT 7100
#define PULL_URL_BYTES 1024

typedef struct {
    char url[PULL_URL_BYTES]; /* of the folder, with a slash at its end */
    uint32_t interval_s, timeout_s;
    region_t download; /* for one whole update */
} pull_config_t;

typedef struct {
    bool listens;
    receiver_status_t *status;
    uint32_t app_count;
    install_link_t apps[CLIENTS_MAX];
    pull_config_t pull;
} receiver_config_t;
