#pragma once

#define SETTINGS_PATH_BYTES 128

/* The part "env_file". */
typedef struct {
    char path[SETTINGS_PATH_BYTES];
} env_file_config_t;
