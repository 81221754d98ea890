/* The names of `platform` that are written in Python. */
#include "micropython-port/module_extras.h"

static const module_extra_t extras[] = {{MP_QSTR_python_implementation, MP_QSTR__platform}};
DEFINE_MODULE_EXTRAS(platform_extras, extras)
MP_REGISTER_MODULE_DELEGATION(mp_module_platform, platform_extras);
