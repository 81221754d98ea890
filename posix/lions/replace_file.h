/* For the layer's own files, and for those of the built-in apps. */
#pragma once

#include <stddef.h>

/* By way of PATH.new, so a power cut leaves the old file or the new. 0, or a negative errno. */
int replace_file(const char *path, const void *data, size_t bytes);
