/* py/objstr.c hashes each new str and bytes, though a long one is seldom a key. */
#include "py/qstr.h"

#define HASHED_BYTES_MAX 128

/* In place of qstr_compute_hash there. MicroPython works a hash of 0 out when it is wanted. */
size_t string_hash_if_short(const byte *data, size_t bytes)
{
    return bytes <= HASHED_BYTES_MAX ? qstr_compute_hash(data, bytes) : 0;
}
