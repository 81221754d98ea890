/* What Linux says of each error that the runtime gives, whatever the C library would say. */
#pragma once

#include <stddef.h>

/* NULL for any other number. */
const char *error_text_if_known(int number);

static inline const char *error_text(int number)
{
    const char *text = error_text_if_known(number);
    return text != NULL ? text : "Unknown error";
}
