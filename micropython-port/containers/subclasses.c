#include "micropython-port/containers/subclasses.h"

static bool derives_from(const mp_obj_type_t *type, const mp_obj_type_t *base)
{
    return mp_obj_is_subclass_fast(MP_OBJ_FROM_PTR(type), MP_OBJ_FROM_PTR(base));
}

void *built_in_part_maybe(mp_obj_t object, const mp_obj_type_t *type)
{
    if (!derives_from(mp_obj_get_type(object), type)) {
        return NULL;
    }
    if (!is_python_instance(object)) {
        return MP_OBJ_TO_PTR(object);
    }
    /* object.__new__ leaves something else there. */
    mp_obj_t part = ((mp_obj_instance_t *)MP_OBJ_TO_PTR(object))->subobj[0];
    return derives_from(mp_obj_get_type(part), type) ? MP_OBJ_TO_PTR(part) : NULL;
}

const mp_obj_type_t *built_in_base(mp_obj_t cls)
{
    const mp_obj_type_t *base = is_class(cls) ? class_native_base(MP_OBJ_TO_PTR(cls)) : NULL;
    if (base == NULL || !(base->flags & MP_TYPE_FLAG_SERVES_SUBCLASSES)) {
        mp_raise_TypeError(MP_ERROR_TEXT("a subclass of the built-in type is required"));
    }
    return base;
}

void *built_in_part_or_raise(mp_obj_t object, const mp_obj_type_t *type)
{
    void *part = built_in_part_maybe(object, type);
    if (part == NULL) {
        mp_raise_msg_varg(&mp_type_TypeError, MP_ERROR_TEXT("this '%s' object is not a '%q'"),
                          mp_obj_get_type_str(object), (qstr)type->name);
    }
    return part;
}

mp_obj_t instance_holding(mp_obj_t cls, mp_obj_t part)
{
    if (!mp_obj_is_instance_type((const mp_obj_type_t *)MP_OBJ_TO_PTR(cls))) {
        return part;
    }
    const mp_obj_type_t *base = NULL;
    mp_obj_instance_t *instance = mp_obj_new_instance(MP_OBJ_TO_PTR(cls), &base);
    if (part != MP_OBJ_NULL) {
        instance->subobj[0] = part;
    }
    return MP_OBJ_FROM_PTR(instance);
}

typedef struct printing {
    nlr_jump_callback_node_t on_exception;
    mp_obj_t object;
} printing_t;

/* Each thread has a chain of callbacks, in which this one marks what it is printing. */
static void end_printing(void *printing)
{
    ((printing_t *)printing)->object = MP_OBJ_NULL;
}

void print_unless_nested(const mp_print_t *print, mp_obj_t self, const char *instead,
                         void (*print_items)(const mp_print_t *print, mp_obj_t self))
{
    for (const nlr_jump_callback_node_t *each = MP_STATE_THREAD(nlr_jump_callback_top);
         each != NULL; each = each->prev) {
        if (each->fun == end_printing && ((const printing_t *)each)->object == self) {
            mp_print_str(print, instead);
            return;
        }
    }
    printing_t printing = {.object = self};
    nlr_push_jump_callback(&printing.on_exception, end_printing);
    print_items(print, self);
    nlr_pop_jump_callback(false);
}

/* Special methods */

/* A type lists a special method only if it has the slot, and a method's `self` is checked. */
#define SLOT_OF(self, slot) MP_OBJ_TYPE_GET_SLOT(base_of(self), slot)

static const mp_obj_type_t *base_of(mp_obj_t self)
{
    return built_in_base(MP_OBJ_FROM_PTR(mp_obj_get_type(self)));
}

static mp_obj_t operate(mp_binary_op_t op, mp_obj_t self, mp_obj_t other)
{
    bool is_negated = op == MP_BINARY_OP_NOT_EQUAL;
    mp_obj_t result = SLOT_OF(self, binary_op)(is_negated ? MP_BINARY_OP_EQUAL : op, self, other);
    if (result == MP_OBJ_NULL) {
        return mp_const_notimplemented;
    }
    return is_negated ? mp_obj_new_bool(result == mp_const_false) : result;
}

#define DEFINE_SPECIAL(name, op)                                                                   \
    static mp_obj_t call_##name(mp_obj_t self, mp_obj_t other)                                     \
    {                                                                                              \
        return operate(MP_BINARY_OP_##op, self, other);                                            \
    }                                                                                              \
    MP_DEFINE_CONST_FUN_OBJ_2(special_##name, call_##name);
SPECIAL_OPERATORS(DEFINE_SPECIAL)

static mp_obj_t call_len(mp_obj_t self)
{
    return SLOT_OF(self, unary_op)(MP_UNARY_OP_LEN, self);
}
MP_DEFINE_CONST_FUN_OBJ_1(special_len, call_len);

static mp_obj_t call_hash(mp_obj_t self)
{
    return mp_unary_op(MP_UNARY_OP_HASH, MP_OBJ_FROM_PTR(built_in_part(self, base_of(self))));
}
MP_DEFINE_CONST_FUN_OBJ_1(special_hash, call_hash);

static mp_obj_t call_iter(mp_obj_t self)
{
    return mp_getiter(MP_OBJ_FROM_PTR(built_in_part(self, base_of(self))), NULL);
}
MP_DEFINE_CONST_FUN_OBJ_1(special_iter, call_iter);

static mp_obj_t call_repr(mp_obj_t self)
{
    vstr_t text;
    mp_print_t print;
    vstr_init_print(&text, 16, &print);
    SLOT_OF(self, print)(&print, self, PRINT_REPR);
    return mp_obj_new_str_from_utf8_vstr(&text);
}
MP_DEFINE_CONST_FUN_OBJ_1(special_repr, call_repr);

static mp_obj_t call_setitem(mp_obj_t self, mp_obj_t key, mp_obj_t value)
{
    return SLOT_OF(self, subscr)(self, key, value);
}
MP_DEFINE_CONST_FUN_OBJ_3(special_setitem, call_setitem);

static mp_obj_t call_getitem(mp_obj_t self, mp_obj_t key)
{
    return call_setitem(self, key, MP_OBJ_SENTINEL);
}
MP_DEFINE_CONST_FUN_OBJ_2(special_getitem, call_getitem);

static mp_obj_t call_delitem(mp_obj_t self, mp_obj_t key)
{
    return call_setitem(self, key, MP_OBJ_NULL);
}
MP_DEFINE_CONST_FUN_OBJ_2(special_delitem, call_delitem);

static mp_obj_t new_filled(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    (void)keywords; /* They are for a subclass's __init__. */
    mp_obj_t base = MP_OBJ_FROM_PTR(built_in_base(arguments[0]));
    return instance_holding(arguments[0], mp_call_function_n_kw(base, count - 1, 0, arguments + 1));
}
static MP_DEFINE_CONST_FUN_OBJ_KW(new_filled_function, 1, new_filled);
MP_DEFINE_CONST_STATICMETHOD_OBJ(special_new_filled, MP_ROM_PTR(&new_filled_function));

static mp_obj_t new_empty(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    (void)count;
    return new_filled(1, arguments, keywords);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(new_empty_function, 1, new_empty);
MP_DEFINE_CONST_STATICMETHOD_OBJ(special_new_empty, MP_ROM_PTR(&new_empty_function));
