/* What the host tool and the loader agree on. docs/internals/linux-binaries.md explains it. */
#pragma once

#include "lib/config.h"

/* A program's files are placed from the first address up to the second, where posix/ is linked. */
#define LINUX_PLACES_START 0x400000
#define LINUX_LAYER_ADDRESS 0xe000000

/* What stands for `svc #0` calls this, with x16 and x30 pushed in a frame of this many bytes. */
#define LINUX_GATE_ADDRESS 0xe000100
#define LINUX_STUB_FRAME_BYTES 32

/* In e_shentsize, for a file that has been placed. Its e_shoff then holds its load bias. */
#define LINUX_PLACED_MARK 0x4c50

/* Entries of the bundle. The command is the program's path and then its argv, each with a NUL. */
#define LINUX_COMMAND_ENTRY "//command"
#define LINUX_ROOT_ENTRY "//root" /* each folder in it is mounted under / to be read */
#define LINUX_SEED_ENTRY                                                                           \
    "//seed"                        /* what the writable tree lacks of this is copied at the start \
                                     */
#define LINUX_LINKS_ENTRY "//links" /* each file in it is a symbolic link, and holds its target */
