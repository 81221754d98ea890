#include "micropython-port/module.h"

#include "runtime/random.h"

/* C libraries agree on the numbers up to ERANGE, so the list need not have all of those. */
void raise_errno(int number)
{
    mp_raise_OSError(number);
}

void raise_with_cause(int number, const char *cause)
{
    mp_obj_t arguments[] = {mp_obj_new_int(number), mp_obj_new_str_from_cstr(cause)};
    nlr_raise(mp_obj_new_exception_args(&mp_type_OSError, 2, arguments));
}

void require_entropy(const char *user)
{
    if (!random_is_secret()) {
        vstr_t why;
        vstr_init(&why, 128);
        vstr_printf(&why,
                    "%s needs an entropy device: the board has none and its timing fails the "
                    "health tests, or system.toml says entropy = false; lions.entropy can use a "
                    "seed file",
                    user);
        raise_with_cause(ENODEV, vstr_null_terminated_str(&why));
    }
}
