/* What is unusual about an instance: its __dict__, its descriptors, and its built-in part. */
#include <string.h>

#include "micropython-port/objects/classes.h"
#include "micropython-port/objects/exceptions.h"

static void point_to_dict(mp_obj_instance_t *instance, mp_obj_t dict)
{
    mp_map_init_fixed_table(&instance->members, 0, dict);
}

mp_obj_t instance_dict(mp_obj_instance_t *instance)
{
    if (!instance_has_dict(instance)) {
        mp_obj_dict_t *dict = mp_obj_new_dict(0);
        dict->map = instance->members;
        point_to_dict(instance, dict);
    }
    return instance->members.table;
}

static mp_map_t *attributes_of(mp_obj_instance_t *instance)
{
    return instance_has_dict(instance) ? &((mp_obj_dict_t *)instance_dict(instance))->map
                                       : &instance->members;
}

bool instance_load_own(mp_obj_instance_t *instance, qstr name, mp_obj_t *dest)
{
    const mp_obj_type_t *type = instance->base.type;
    if ((type->flags & MP_TYPE_FLAG_HAS_SPECIAL_ACCESSORS) &&
        member_is_data_descriptor(class_override(type, name))) {
        return false;
    }
    mp_map_elem_t *found =
        mp_map_lookup(attributes_of(instance), MP_OBJ_NEW_QSTR(name), MP_MAP_LOOKUP);
    dest[0] = found != NULL ? found->value : MP_OBJ_NULL;
    return found != NULL;
}

static mp_obj_t intercepted(mp_obj_instance_t *instance, member_t hook, mp_obj_t name)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        mp_obj_t value = member_call(hook, instance, 1, 0, &name);
        nlr_pop();
        return value;
    }
    member_t fallback = class_override(instance->base.type, MP_QSTR___getattr__);
    if (fallback.value == MP_OBJ_NULL ||
        !mp_obj_exception_match(handler.ret_val, &mp_type_AttributeError)) {
        nlr_jump(handler.ret_val);
    }
    return member_call(fallback, instance, 1, 0, &name);
}

bool instance_load_from_dict(mp_obj_instance_t *instance, qstr name, mp_obj_t *dest)
{
    const mp_obj_type_t *type = instance->base.type;
    /* The interpreter probes for special methods in this way too, and expects no exception. */
    if ((type->flags & TYPE_FLAG_HAS_GETATTRIBUTE) && strncmp(qstr_str(name), "__", 2) != 0) {
        member_t hook = class_override(type, MP_QSTR___getattribute__);
        if (hook.value != MP_OBJ_NULL) {
            dest[0] = intercepted(instance, hook, MP_OBJ_NEW_QSTR(name));
            return true;
        }
    }
    if (name == MP_QSTR___dict__ && member_is_data_descriptor(class_override(type, name))) {
        member_bind(class_override(type, name), instance, type, dest); /* as threading.local has */
        return true;
    }
    return instance_load_own(instance, name, dest);
}

static void replace_dict(mp_obj_instance_t *instance, mp_obj_t value)
{
    mp_obj_t dict = value == MP_OBJ_NULL ? mp_obj_new_dict(0) : native_part(value);
    if (!mp_obj_is_subclass_fast(mp_obj_get_type(dict), &mp_type_dict) ||
        ((mp_obj_dict_t *)dict)->map.is_fixed) {
        mp_raise_TypeError(MP_ERROR_TEXT("__dict__ must be set to a dictionary"));
    }
    point_to_dict(instance, dict);
}

bool instance_store(mp_obj_t object, qstr name, mp_obj_t value)
{
    if (!is_python_instance(object)) {
        mp_raise_TypeError(MP_ERROR_TEXT("arg must be user-type"));
    }
    mp_obj_instance_t *instance = object;
    const mp_obj_type_t *type = instance->base.type;
    if (type->flags & MP_TYPE_FLAG_HAS_SPECIAL_ACCESSORS) {
        if (member_store(class_override(type, name), object, name, value)) {
            return true;
        }
        if (class_native_base(type) != NULL && exception_store_field(object, name, value)) {
            return true;
        }
    }
    if (name == MP_QSTR___dict__) {
        replace_dict(instance, value);
        return true;
    }
    mp_map_t *attributes = attributes_of(instance);
    if (value == MP_OBJ_NULL) {
        return mp_map_lookup(attributes, MP_OBJ_NEW_QSTR(name), MP_MAP_LOOKUP_REMOVE_IF_FOUND);
    }
    mp_map_lookup(attributes, MP_OBJ_NEW_QSTR(name), MP_MAP_LOOKUP_ADD_IF_NOT_FOUND)->value = value;
    return true;
}

mp_obj_t native_part(mp_obj_t object)
{
    const mp_obj_instance_t *instance = object;
    if (!is_python_instance(object) || class_native_base(instance->base.type) == NULL) {
        return object;
    }
    if (instance_is_unconstructed(instance)) {
        mp_raise_msg(&mp_type_AttributeError, MP_ERROR_TEXT("call super().__init__() first"));
    }
    return instance->subobj[0];
}

mp_obj_t native_part_binary_op(mp_binary_op_t op, mp_obj_t instance, mp_obj_t other)
{
    mp_obj_t part = ((mp_obj_instance_t *)instance)->subobj[0];
    if (op >= MP_BINARY_OP_REVERSE_OR && op <= MP_BINARY_OP_REVERSE_POWER) {
        return mp_binary_op(op - MP_BINARY_OP_REVERSE_OR + MP_BINARY_OP_OR, other, part);
    }
    if (op < MP_BINARY_OP_INPLACE_OR || op > MP_BINARY_OP_INPLACE_POWER) {
        return mp_binary_op(op, part, other);
    }
    if (class_is_of_values(mp_obj_get_type(part))) {
        return MP_OBJ_NULL; /* The plain operator is tried next, which the class may override. */
    }
    mp_obj_t result = mp_binary_op(op, part, other);
    return result == part ? instance : result;
}
