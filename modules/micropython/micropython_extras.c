/* What MicroPython leaves out of its module `micropython` in this configuration. */
#include "py/builtin.h"
#include "py/runtime.h"

/* The buffer is static here. Programs with interrupt handlers start by asking for one. */
static mp_obj_t alloc_emergency_exception_buf(mp_obj_t size)
{
    mp_obj_get_int(size);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(alloc_emergency_exception_buf_obj, alloc_emergency_exception_buf);

void micropython_extras_attr(mp_obj_t module, qstr name, mp_obj_t *slots)
{
    (void)module;
    if (name == MP_QSTR_alloc_emergency_exception_buf && slots[0] == MP_OBJ_NULL) {
        slots[0] = MP_OBJ_FROM_PTR(&alloc_emergency_exception_buf_obj);
    }
}
MP_REGISTER_MODULE_DELEGATION(mp_module_micropython, micropython_extras_attr);
