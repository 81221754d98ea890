/* machine.ADC: one channel of the app's converter, whose driver is one of lions.drivers. */
#include "modules/machine/bus_calls.h"
#include "modules/machine/machine.h"
#include "modules/machine/settings.h"

#include "runtime/adc_config.h"
#include "runtime/app.h"

#define PICO_FIRST_PIN 26 /* the pins of a Pico's channels 0 to 3 */
#define PICO_PINS 4

typedef struct {
    mp_obj_base_t base;
    mp_obj_t converter;
    uint8_t channel;
} input_t;

static mp_obj_t ask_converter(mp_obj_t self, qstr method)
{
    mp_obj_t native = mp_obj_cast_to_native_base(self, MP_OBJ_FROM_PTR(&machine_adc_input_type));
    if (native == MP_OBJ_NULL || !mp_obj_is_exact_type(native, &machine_adc_input_type)) {
        mp_raise_TypeError(MP_ERROR_TEXT("the ADC object has not been made yet"));
    }
    const input_t *input = MP_OBJ_TO_PTR(native);
    return mp_call_function_1(mp_load_attr(input->converter, method),
                              MP_OBJ_NEW_SMALL_INT(input->channel));
}

#define DEFINE_READ(name, method)                                                                  \
    static mp_obj_t name(mp_obj_t self)                                                            \
    {                                                                                              \
        return ask_converter(self, method);                                                        \
    }                                                                                              \
    static MP_DEFINE_CONST_FUN_OBJ_1(name##_obj, name)

DEFINE_READ(read_u16, MP_QSTR_read_u16);
DEFINE_READ(read_uv, MP_QSTR_read_uv);
DEFINE_READ(aread_u16, MP_QSTR_aread_u16);
DEFINE_READ(aread_uv, MP_QSTR_aread_uv);

/* An ESP32's older call, with its 12 bits. */
static mp_obj_t read_12_bits(mp_obj_t self)
{
    return mp_obj_new_int(mp_obj_get_int(read_u16(self)) >> 4);
}
static MP_DEFINE_CONST_FUN_OBJ_1(read_obj, read_12_bits);

/* What a full reading stands for. */
static mp_obj_t reference_uv(mp_obj_t self)
{
    (void)self;
    const adc_client_config_t *config = app_part("adc");
    return mp_obj_new_int(config->reference_uv);
}
static MP_DEFINE_CONST_FUN_OBJ_1(reference_uv_obj, reference_uv);

/* The grant fixes the range, and the chip fixes the time. */
static mp_obj_t input_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_atten, MP_ARG_OBJ, {0}},
        {MP_QSTR_sample_ns, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
    };
    mp_arg_val_t ignored[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, ignored);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, input_init);

static uint8_t channel_of(mp_obj_t id, const adc_client_config_t *config)
{
    bool is_pin = !mp_obj_is_int(id);
    mp_int_t number = is_pin ? machine_pin_number(id) : mp_obj_get_int(id);
    if (number >= PICO_FIRST_PIN && number < PICO_FIRST_PIN + PICO_PINS) {
        return number - PICO_FIRST_PIN;
    }
    if (is_pin || number < 0 || number >= config->channel_count) {
        mp_raise_msg_varg(
            &mp_type_ValueError,
            MP_ERROR_TEXT("%s %d has no ADC; the %s has channels 0 to %d, and pins 26 "
                          "to 29 stand for the first four"),
            is_pin ? "pin" : "channel", (int)number, config->chip, config->channel_count - 1);
    }
    return number;
}

static mp_obj_t input_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                               const mp_obj_t *arguments)
{
    mp_arg_check_num(count, keywords, 0, 1, true);
    mp_map_t settings;
    mp_obj_t id = split_off_id(count, keywords, arguments, &settings);
    if (id == MP_OBJ_NULL) {
        mp_raise_TypeError(MP_ERROR_TEXT("ADC needs a channel or a pin"));
    }
    input_init(1, &id, &settings);
    const adc_client_config_t *config = app_part("adc");
    uint8_t channel = channel_of(id, config);
    const mp_obj_t grant[] = {mp_obj_new_str_from_cstr(config->chip), mp_obj_new_int(config->bus),
                              mp_obj_new_int(config->place), mp_obj_new_int(config->reference_uv)};
    mp_obj_t converter = call_frozen(qstr_from_str("lions._adc"), MP_QSTR_converter,
                                     mp_obj_new_tuple(MP_ARRAY_SIZE(grant), grant));
    input_t *self = m_new_obj(input_t);
    *self = (input_t){{type}, converter, channel};
    return MP_OBJ_FROM_PTR(self);
}

static void input_print(const mp_print_t *print, mp_obj_t self, mp_print_kind_t kind)
{
    (void)kind;
    mp_printf(print, "ADC(%d)", ((input_t *)MP_OBJ_TO_PTR(self))->channel);
}

static const mp_rom_map_elem_t input_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_atten), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&read_obj)},
    {MP_ROM_QSTR(MP_QSTR_read_u16), MP_ROM_PTR(&read_u16_obj)},
    {MP_ROM_QSTR(MP_QSTR_aread_u16), MP_ROM_PTR(&aread_u16_obj)},
    {MP_ROM_QSTR(MP_QSTR_read_uv), MP_ROM_PTR(&read_uv_obj)},
    {MP_ROM_QSTR(MP_QSTR_aread_uv), MP_ROM_PTR(&aread_uv_obj)},
    {MP_ROM_QSTR(MP_QSTR_reference_uv), MP_ROM_PTR(&reference_uv_obj)},
    ADC_SETTINGS,
};
static MP_DEFINE_CONST_DICT(input_methods, input_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_adc_input_type, MP_QSTR_ADC, MP_TYPE_FLAG_NONE, make_new,
                         input_make_new, print, input_print, locals_dict, &input_methods);
