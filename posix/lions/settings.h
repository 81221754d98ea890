/* The settings of one board, from the file that `env_file` names. */
#pragma once

#include "posix/start.h"

/* NAME=VALUE for each. -ENOENT if there is no such file, and -EINVAL if it is malformed. */
int settings_of_board(texts_t *settings);
