/* Room for the root pointers of an app's own C modules, which are linked in later. */
#include "py/obj.h"

MP_REGISTER_ROOT_POINTER(void *native_roots[32]);
