/* What tells this board from others that run the same image. */
#include "runtime/identity.h"
#include "posix/include/lions.h"

const char *lions_serial_number(void)
{
    const char *text = identity_get()->serial_number;
    return text[0] != '\0' ? text : NULL;
}

const uint8_t *lions_unique_id(void)
{
    return identity_get()->mac;
}
