/* The entry of an app's bundle that has its `env`: NAME=VALUE and a NUL for each variable. */
#pragma once

#define ENVIRONMENT_ENTRY "//environment"
