#pragma once

#include "lib/config.h"

#define CAN_BUSES_MAX 4
#define CAN_RULES_MAX 128

/* It matches a frame whose `id`, under the mask, lies from `first` to `last`. */
typedef struct {
    uint32_t first, last, mask;
} can_rule_t;

typedef struct {
    uint32_t receive_count, send_count;
    can_rule_t receive[CAN_RULES_MAX];
    can_rule_t send[CAN_RULES_MAX];
    bool may_configure;
} can_grant_t;

/* Between an app and a bus's virtualiser. */
typedef struct {
    struct can_requests *requests; /* Only the app can write these, */
    struct can_news *news;         /* and only the virtualiser these. */
    const can_grant_t *grant;
    uint8_t channel;
} can_connection_t;

/* Between that virtualiser and the driver. */
typedef struct {
    struct can_orders *orders; /* the virtualiser's */
    struct can_report *report; /* the driver's */
    uint8_t channel;
} can_link_t;

/* An app's part, "can". A bus that it is not granted has no `news`. */
typedef struct {
    can_connection_t buses[CAN_BUSES_MAX];
    uint32_t last_bus; /* the highest number that a bus of the board has */
} can_client_config_t;
