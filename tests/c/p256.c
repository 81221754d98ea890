// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "micropython-port/tls/p256.c"

void field_operations(number_t *results, const number_t *a, const number_t *b)
{
    results[0] = plus(*a, *b);
    results[1] = minus(*a, *b);
    results[2] = times(*a, *b);
}
