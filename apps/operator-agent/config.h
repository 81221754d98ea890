/* What [operator] allows: the agent's part "operator". */
#pragma once

#include "apps/operator-agent/protocol.h"
#include "lib/shell_link.h"

#define OPERATORS_MAX 16
#define SHELLS_MAX 32
#define KEY_FOLDER "/keys"

typedef struct {
    char name[OPERATOR_NAME_BYTES];
    uint8_t key[64]; /* x and y, on P-256 */
} operator_t;

typedef struct {
    char name[OPERATOR_NAME_BYTES];
    uint32_t child; /* the supervisor's id for the app */
    shell_link_t link;
} shell_config_t;

typedef struct {
    bool allows_status, allows_logs, has_disk;
    uint32_t operator_count;
    operator_t operators[OPERATORS_MAX];
    uint32_t shell_count;
    shell_config_t shells[SHELLS_MAX];
    uint64_t apps;    /* a bit for each of the supervisor's children that is an app of the user's */
    region_t updates; /* an update_status_t, or nothing */
    region_t memory;  /* that outlasts a restart of the agent */
} operator_config_t;
