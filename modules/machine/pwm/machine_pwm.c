/* machine.PWM. There is one object for each pin. */
#include "micropython-port/module.h"
#include "modules/machine/machine.h"

#include "runtime/pwm.h"

#define DEFAULT_HZ 1000

/* The ways to give a duty. A ratio's is also the value that stands for the whole period. */
typedef enum {
    IN_NS = 0,
    IN_10_BITS = 1023,
    IN_16_BITS = 65535,
} unit_t;

/* The duty stays in the unit that it was given in, so a new frequency keeps a ratio or a width. */
typedef struct {
    mp_int_t hz, duty;
    unit_t unit;
    bool invert;
} request_t;

typedef struct {
    mp_obj_base_t base;
    uint8_t pin;
    bool is_running;
    request_t request;
    mp_int_t actual_hz;
} output_t;

MP_REGISTER_ROOT_POINTER(void *pwm_roots);

/* The runtime stops the outputs themselves. */
static void forget_outputs(void)
{
    MP_STATE_PORT(pwm_roots) = NULL;
}

static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return (value * numerator + denominator / 2) / denominator;
}

static uint32_t part_of_period(const request_t *request)
{
    if (request->unit == IN_NS) {
        return MIN(request->duty * request->hz, PWM_DUTY_FULL);
    }
    return scale(request->duty, PWM_DUTY_FULL, request->unit);
}

static void check(const request_t *request)
{
    if (request->hz < 1 || request->hz > PWM_HZ_MAX) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("freq must be from 1 to %d Hz"),
                          PWM_HZ_MAX);
    }
    mp_int_t period_ns = (mp_int_t)scale(1, PWM_DUTY_FULL, request->hz);
    if (request->unit == IN_NS && (request->duty < 0 || request->duty > period_ns)) {
        mp_raise_msg_varg(&mp_type_ValueError,
                          MP_ERROR_TEXT("duty_ns must be from 0 to the period, which is %d ns at "
                                        "%d Hz; init() changes freq and duty_ns together"),
                          (int)period_ns, (int)request->hz);
    }
    if (request->unit != IN_NS && (request->duty < 0 || request->duty > (mp_int_t)request->unit)) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("%s must be from 0 to %d"),
                          request->unit == IN_16_BITS ? "duty_u16" : "duty", (int)request->unit);
    }
}

/* A request that is refused changes nothing. */
static mp_obj_t run(output_t *self, request_t request)
{
    check(&request);
    int hz = pwm_set(self->pin, request.hz, part_of_period(&request), request.invert);
    if (hz < 0) {
        raise_with_cause(-hz, "the PWM block did not come out of its reset");
    }
    self->request = request;
    self->actual_hz = hz;
    self->is_running = true;
    return mp_const_none;
}

/* Programs for other ports write 65536 or 1024 for the whole period. */
static void put_duty(request_t *request, unit_t unit, mp_obj_t given)
{
    mp_int_t duty = mp_obj_get_int(given);
    request->duty = unit != IN_NS && duty == (mp_int_t)unit + 1 ? duty - 1 : duty;
    request->unit = unit;
}

static mp_obj_t get_or_set_duty(unit_t unit, size_t count, const mp_obj_t *arguments)
{
    output_t *self = MP_OBJ_TO_PTR(arguments[0]);
    request_t request = self->request;
    if (count > 1) {
        put_duty(&request, unit, arguments[1]);
        return run(self, request);
    }
    if (unit == request.unit) {
        return mp_obj_new_int(request.duty);
    }
    uint32_t part = part_of_period(&request);
    return mp_obj_new_int_from_uint(unit == IN_NS ? scale(part, 1, request.hz)
                                                  : scale(part, unit, PWM_DUTY_FULL));
}

static mp_obj_t output_duty(size_t count, const mp_obj_t *arguments)
{
    return get_or_set_duty(IN_10_BITS, count, arguments);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(duty_obj, 1, 2, output_duty);

static mp_obj_t output_duty_u16(size_t count, const mp_obj_t *arguments)
{
    return get_or_set_duty(IN_16_BITS, count, arguments);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(duty_u16_obj, 1, 2, output_duty_u16);

static mp_obj_t output_duty_ns(size_t count, const mp_obj_t *arguments)
{
    return get_or_set_duty(IN_NS, count, arguments);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(duty_ns_obj, 1, 2, output_duty_ns);

static mp_obj_t output_freq(size_t count, const mp_obj_t *arguments)
{
    output_t *self = MP_OBJ_TO_PTR(arguments[0]);
    if (count == 1) {
        return mp_obj_new_int(self->actual_hz);
    }
    request_t request = self->request;
    request.hz = mp_obj_get_int(arguments[1]);
    return run(self, request);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(freq_obj, 1, 2, output_freq);

/* `request` has the value of each setting that is not given. */
static mp_obj_t change(output_t *self, request_t request, size_t count, const mp_obj_t *arguments,
                       mp_map_t *keywords)
{
    enum {
        FREQ,
        DUTY,
        DUTY_U16,
        DUTY_NS,
        INVERT
    };
    static const unit_t units[] = {[DUTY] = IN_10_BITS, [DUTY_U16] = IN_16_BITS, [DUTY_NS] = IN_NS};
    static const mp_arg_t allowed[] = {
        {MP_QSTR_freq, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_duty, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_duty_u16, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_duty_ns, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_invert, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count, arguments, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    unsigned duties = 0;
    for (unsigned index = DUTY; index <= DUTY_NS; index++) {
        if (given[index].u_obj != mp_const_none) {
            put_duty(&request, units[index], given[index].u_obj);
            duties++;
        }
    }
    if (duties > 1) {
        mp_raise_ValueError(MP_ERROR_TEXT("give only one of duty, duty_u16 and duty_ns"));
    }
    if (given[FREQ].u_obj != mp_const_none) {
        request.hz = mp_obj_get_int(given[FREQ].u_obj);
    }
    if (given[INVERT].u_obj != mp_const_none) {
        request.invert = mp_obj_is_true(given[INVERT].u_obj);
    }
    return run(self, request);
}

static mp_obj_t output_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    output_t *self = MP_OBJ_TO_PTR(arguments[0]);
    return change(self, self->request, count - 1, arguments + 1, keywords);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, output_init);

static mp_obj_t output_deinit(mp_obj_t self_in)
{
    output_t *self = MP_OBJ_TO_PTR(self_in);
    raise_if_negative(pwm_stop(self->pin));
    self->is_running = false;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(deinit_obj, output_deinit);

static output_t *output_of(uint8_t pin)
{
    static python_part_t part = {.stop = forget_outputs};
    if (MP_STATE_PORT(pwm_roots) == NULL) {
        python_register(&part);
        MP_STATE_PORT(pwm_roots) = (void *)m_new0(output_t *, PWM_PINS);
    }
    output_t **output = (output_t **)MP_STATE_PORT(pwm_roots) + pin;
    if (*output == NULL) {
        *output = m_new_obj(output_t);
        **output = (output_t){{&machine_pwm_output_type}, .pin = pin};
    }
    return *output;
}

/* A motor that has been stopped must not start at its old speed because its PWM is made again. */
static mp_obj_t output_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                                const mp_obj_t *arguments)
{
    (void)type;
    mp_arg_check_num(count, keywords, 1, 3, true);
    uint8_t pin = machine_pin_number(arguments[0]);
    if (!pwm_is_granted(pin)) {
        raise_not_granted("pwm",
                          "pin %d is not granted to this app for PWM: use --pwm %d,"
                          " or add it to pwm.pins in system.toml",
                          pin, pin);
    }
    output_t *self = output_of(pin);
    mp_map_t settings;
    mp_map_init_fixed_table(&settings, keywords, arguments + count);
    const request_t defaults = {.hz = DEFAULT_HZ, .unit = IN_16_BITS};
    change(self, self->is_running ? self->request : defaults, count - 1, arguments + 1, &settings);
    return MP_OBJ_FROM_PTR(self);
}

static void output_print(const mp_print_t *print, mp_obj_t object, mp_print_kind_t kind)
{
    (void)kind;
    const output_t *self = MP_OBJ_TO_PTR(object);
    unit_t unit = self->request.unit;
    const char *suffix = unit == IN_NS ? "_ns" : unit == IN_16_BITS ? "_u16" : "";
    mp_printf(print, "PWM(%d, freq=%d, duty%s=%d%s)", self->pin, (int)self->actual_hz, suffix,
              (int)self->request.duty, self->request.invert ? ", invert=True" : "");
}

static const mp_rom_map_elem_t output_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_deinit), MP_ROM_PTR(&deinit_obj)},
    {MP_ROM_QSTR(MP_QSTR_freq), MP_ROM_PTR(&freq_obj)},
    {MP_ROM_QSTR(MP_QSTR_duty), MP_ROM_PTR(&duty_obj)},
    {MP_ROM_QSTR(MP_QSTR_duty_u16), MP_ROM_PTR(&duty_u16_obj)},
    {MP_ROM_QSTR(MP_QSTR_duty_ns), MP_ROM_PTR(&duty_ns_obj)},
};
static MP_DEFINE_CONST_DICT(output_methods, output_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_pwm_output_type, MP_QSTR_PWM, MP_TYPE_FLAG_NONE, make_new,
                         output_make_new, print, output_print, locals_dict, &output_methods);
