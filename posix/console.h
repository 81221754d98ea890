/* The console as a file. With no grant of the keyboard, input is at its end. */
#pragma once

#include "posix/descriptors.h"

/* Opens descriptors 0, 1 and 2. Input is by lines, as on Linux, or else byte by byte as it comes.
 */
void console_open_standard(bool is_by_lines);

/* Returns a further descriptor. */
int console_open(int flags);

/* Prints these texts, up to a NULL, as a line apart from the program's own. */
void console_remark(const char *const *texts);
