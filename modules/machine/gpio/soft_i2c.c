/* machine.SoftI2C. It has machine.I2C's methods, and four that each make a part of a transfer. */
#include "runtime/waveform/soft_i2c.h"

#include "modules/machine/gpio/playing.h"
#include "modules/machine/machine_i2c.h"

#include "lib/timer.h"

MP_REGISTER_ROOT_POINTER(void *wire_roots);

static soft_i2c_t **under_way(void)
{
    return (soft_i2c_t **)&MP_STATE_PORT(wire_roots);
}

/* So that a transfer whose task was cancelled does not leave the bus half way through a byte. */
static void carry_on(void)
{
    if (*under_way() != NULL) {
        soft_i2c_advance(*under_way(), under_way());
    }
}

static uint64_t due_ns(void)
{
    return *under_way() != NULL ? soft_i2c_due_ns(*under_way()) : TIME_NEVER;
}

static void forget_transfer(void)
{
    *under_way() = NULL;
}

static void *new_progress(const i2c_job_t *job)
{
    static python_part_t part = {.poll = carry_on, .due_ns = due_ns, .stop = forget_transfer};
    python_register(&part);
    soft_i2c_t *soft = m_new_obj(soft_i2c_t);
    *soft = (soft_i2c_t){
        .transfer = job->transfer,
        .clock_pin = job->bus->clock_pin,
        .data_pin = job->bus->data_pin,
        .starts = true,
        .sends_address = true,
        .refuses_last_byte = true,
    };
    return soft;
}

static bool advance(const i2c_job_t *job)
{
    return soft_i2c_advance(job->progress, under_way());
}

static const i2c_carrier_t on_pins = {new_progress, advance};

static mp_obj_t play_part(i2c_job_t *job, bool starts, bool stops)
{
    soft_i2c_t *soft = job->progress;
    soft->starts = starts;
    soft->sends_address = false;
    job->transfer->stops = stops;
    return i2c_job_result(MP_OBJ_FROM_PTR(job));
}

static i2c_job_t *new_write(mp_obj_t self, size_t count, const mp_obj_t *parts)
{
    return i2c_new_write((mp_obj_t[]){self, MP_OBJ_NEW_SMALL_INT(0)}, count, parts);
}

static mp_obj_t bus_start(mp_obj_t self)
{
    play_part(new_write(self, 0, NULL), true, false);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(start_obj, bus_start);

static mp_obj_t bus_stop(mp_obj_t self)
{
    play_part(new_write(self, 0, NULL), false, true);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(stop_obj, bus_stop);

static mp_obj_t bus_write(mp_obj_t self, mp_obj_t data)
{
    return play_part(new_write(self, 1, &data), false, false);
}
static MP_DEFINE_CONST_FUN_OBJ_2(write_obj, bus_write);

/* (buffer, nack=True) */
static mp_obj_t bus_readinto(size_t count, const mp_obj_t *arguments)
{
    const mp_obj_t device[] = {arguments[0], MP_OBJ_NEW_SMALL_INT(0)};
    i2c_job_t *job = i2c_new_read(device, -1, arguments[1], true);
    ((soft_i2c_t *)job->progress)->refuses_last_byte = count < 3 || mp_obj_is_true(arguments[2]);
    return play_part(job, false, false);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(readinto_obj, 2, 3, bus_readinto);

static void set_up(i2c_bus_t *self, size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_scl, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_sda, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_freq, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(400000)}},
        {MP_QSTR_timeout, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(50000)}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count, arguments, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    if (machine_pin_number(given[0].u_obj) == machine_pin_number(given[1].u_obj)) {
        mp_raise_ValueError(MP_ERROR_TEXT("scl and sda must be different pins"));
    }
    self->khz = within(given[2].u_obj, 1000, 5000000, "freq") / 1000;
    self->timeout_ms = (within(given[3].u_obj, 1, 60000000, "timeout") + 999) / 1000;
    self->clock_pin = set_up_pin(given[0].u_obj, GPIO_OPEN_DRAIN, true);
    self->data_pin = set_up_pin(given[1].u_obj, GPIO_OPEN_DRAIN, true);
}

static mp_obj_t bus_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    set_up(MP_OBJ_TO_PTR(arguments[0]), count - 1, arguments + 1, keywords);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, bus_init);

static mp_obj_t bus_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments)
{
    mp_map_t settings;
    mp_map_init_fixed_table(&settings, keywords, arguments + count);
    i2c_bus_t *self = m_new_obj(i2c_bus_t);
    *self = (i2c_bus_t){{type}, .carrier = &on_pins};
    set_up(self, count, arguments, &settings);
    return MP_OBJ_FROM_PTR(self);
}

static void bus_print(const mp_print_t *print, mp_obj_t self, mp_print_kind_t kind)
{
    (void)kind;
    const i2c_bus_t *bus = MP_OBJ_TO_PTR(self);
    mp_printf(print, "SoftI2C(scl=%d, sda=%d, freq=%d)", bus->clock_pin, bus->data_pin,
              bus->khz * 1000);
}

static const mp_rom_map_elem_t bus_methods_table[] = {
    I2C_METHODS(I2C_METHOD_ENTRIES) /* and then its own: */
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_start), MP_ROM_PTR(&start_obj)},
    {MP_ROM_QSTR(MP_QSTR_stop), MP_ROM_PTR(&stop_obj)},
    {MP_ROM_QSTR(MP_QSTR_readinto), MP_ROM_PTR(&readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&write_obj)},
};
static MP_DEFINE_CONST_DICT(bus_methods, bus_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_soft_i2c_bus_type, MP_QSTR_SoftI2C, MP_TYPE_FLAG_NONE, make_new,
                         bus_make_new, print, bus_print, locals_dict, &bus_methods);
