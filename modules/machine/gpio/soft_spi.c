/*
 * machine.SoftSPI. A transfer moves only while its caller waits for it. So one that is cancelled
 * sends nothing more, whatever becomes of the chip's select.
 */
#include <string.h>

#include "modules/machine/gpio/playing.h"
#include "modules/machine/settings.h"

#include "lib/timer.h"
#include "runtime/waveform/signals.h"

#define BAUDRATE_DEFAULT 500000
#define TRANSFER_BYTES_MAX (16L * 1024 * 1024)

typedef struct {
    mp_obj_base_t base;
    soft_spi_settings_t settings;
    uint32_t baudrate;
} bus_t;

typedef struct {
    mp_obj_base_t base;
    soft_spi_t spi;
    int result;      /* of the last advance */
    mp_obj_t target; /* the buffer to fill on success; or NULL */
} job_t;

/* A chip that is selected while the clock is not idle would miss its first edge. */
static void give_up(job_t *job, int error)
{
    job->result = error;
    if (error == -EIO || job->spi.sequence.step != 0) {
        gpio_write(job->spi.settings.clock_pin, job->spi.settings.polarity);
    }
}

static bool advance(mp_obj_t self)
{
    job_t *job = MP_OBJ_TO_PTR(self);
    if (job->result == -EAGAIN) {
        job->result = sequence_advance(&job->spi.sequence);
        if (job->result != 0 && job->result != -EAGAIN) {
            give_up(job, job->result);
        }
    }
    return job->result != -EAGAIN;
}

static mp_obj_t job_result(mp_obj_t self)
{
    job_t *job = MP_OBJ_TO_PTR(self);
    while (!advance(self)) {
        wait_interruptibly(sequence_due_ns());
    }
    if (job->result != 0) {
        raise_playing_error(&job->spi.sequence, job->result);
    }
    size_t bytes = job->spi.sequence.unit_count;
    if (job->target == MP_OBJ_NULL) {
        return job->spi.in != NULL ? mp_obj_new_bytes(job->spi.in, bytes) : mp_const_none;
    }
    mp_buffer_info_t target;
    mp_get_buffer_raise(job->target, &target, MP_BUFFER_WRITE);
    if (target.len > 0) {
        memcpy(target.buf, job->spi.in, MIN(target.len, bytes));
    }
    return mp_const_none;
}

static mp_obj_t job_cancel(mp_obj_t self)
{
    give_up(MP_OBJ_TO_PTR(self), -ECANCELED);
    return mp_const_none;
}

DEFINE_JOB_TYPE(job_type, MP_QSTR_Transfer, advance, job_result, job_cancel);

static size_t checked_length(mp_obj_t bytes)
{
    return within(bytes, 0, TRANSFER_BYTES_MAX, "the length of an SPI transfer");
}

static size_t length_of(mp_obj_t buffer, mp_uint_t access)
{
    mp_buffer_info_t found;
    mp_get_buffer_raise(buffer, &found, access);
    return checked_length(mp_obj_new_int_from_uint(found.len));
}

/* It sends a copy of `data`; or, if that is NULL, `filler` for each byte. */
static job_t *new_job(mp_obj_t self, size_t bytes, mp_obj_t data, uint8_t filler, bool reads)
{
    job_t *job = m_new_obj(job_t);
    uint8_t *out = m_new(uint8_t, bytes + 1), *in = reads ? m_new0(uint8_t, bytes + 1) : NULL;
    memset(out, filler, bytes);
    if (data != MP_OBJ_NULL) {
        mp_buffer_info_t source;
        mp_get_buffer_raise(data, &source, MP_BUFFER_READ);
        memcpy(out, source.len > 0 ? source.buf : "", MIN(source.len, bytes));
    }
    const bus_t *bus = MP_OBJ_TO_PTR(self);
    *job = (job_t){
        {&job_type}, .spi = {.settings = bus->settings, .out = out, .in = in}, .result = -EAGAIN};
    soft_spi_prepare(&job->spi, bytes);
    return job;
}

static job_t *new_read(size_t count, const mp_obj_t *arguments, mp_map_t *keywords, bool into)
{
    const mp_arg_t allowed[] = {
        {into ? MP_QSTR_buf : MP_QSTR_nbytes, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_write, MP_ARG_INT, {.u_int = 0}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    mp_obj_t what = given[0].u_obj;
    size_t bytes = into ? length_of(what, MP_BUFFER_WRITE) : checked_length(what);
    job_t *job = new_job(arguments[0], bytes, MP_OBJ_NULL, given[1].u_int, true);
    job->target = into ? what : MP_OBJ_NULL;
    return job;
}

static job_t *read_job(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    return new_read(count, arguments, keywords, false);
}

static job_t *readinto_job(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    return new_read(count, arguments, keywords, true);
}

static job_t *write_job(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_arg_check_num(count, keywords->used, 2, 2, false);
    return new_job(arguments[0], length_of(arguments[1], MP_BUFFER_READ), arguments[1], 0, false);
}

static job_t *write_readinto_job(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_arg_check_num(count, keywords->used, 3, 3, false);
    size_t bytes = length_of(arguments[1], MP_BUFFER_READ);
    if (length_of(arguments[2], MP_BUFFER_WRITE) != bytes) {
        mp_raise_ValueError(MP_ERROR_TEXT("the two buffers must have the same length"));
    }
    job_t *job = new_job(arguments[0], bytes, arguments[1], 0, true);
    job->target = arguments[2];
    return job;
}

#define DEFINE_CALLS(name)                                                                         \
    static mp_obj_t bus_##name(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)        \
    {                                                                                              \
        return job_result(name##_job(count, arguments, keywords));                                 \
    }                                                                                              \
    static mp_obj_t bus_a##name(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)       \
    {                                                                                              \
        return awaitable_of(name##_job(count, arguments, keywords));                               \
    }                                                                                              \
    static MP_DEFINE_CONST_FUN_OBJ_KW(name##_obj, 1, bus_##name);                                  \
    static MP_DEFINE_CONST_FUN_OBJ_KW(a##name##_obj, 1, bus_a##name)

DEFINE_CALLS(read);
DEFINE_CALLS(readinto);
DEFINE_CALLS(write);
DEFINE_CALLS(write_readinto);

static void set_data_pin(mp_arg_val_t given, gpio_mode_t mode, uint8_t *pin, bool *is_there)
{
    if (given.u_obj != MP_OBJ_NULL) {
        *pin = given.u_obj != mp_const_none ? set_up_pin(given.u_obj, mode, false) : 0;
        *is_there = given.u_obj != mp_const_none;
    }
}

static void set_up(bus_t *self, size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    enum {
        BAUDRATE,
        POLARITY,
        PHASE,
        BITS,
        FIRSTBIT,
        SCK,
        MOSI,
        MISO
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_baudrate, MP_ARG_OBJ, {0}},
        {MP_QSTR_polarity, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_phase, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_bits, MP_ARG_KW_ONLY | MP_ARG_INT, {.u_int = 8}},
        {MP_QSTR_firstbit, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_sck, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_mosi, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_miso, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count, arguments, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    bool is_new = self->baudrate == 0;
    if (given[BITS].u_int != 8) {
        mp_raise_ValueError(MP_ERROR_TEXT("bits must be 8"));
    }
    if (is_new && given[SCK].u_obj == MP_OBJ_NULL) {
        mp_raise_ValueError(MP_ERROR_TEXT("SoftSPI needs a pin for sck"));
    }
    soft_spi_settings_t bus = self->settings;
    uint32_t baudrate = setting_within(given[BAUDRATE], is_new ? BAUDRATE_DEFAULT : self->baudrate,
                                       100, INT32_MAX, "baudrate");
    bus.half_period_ns = (NS_PER_S / 2 + baudrate - 1) / baudrate;
    bus.polarity = setting_within(given[POLARITY], bus.polarity, 0, 1, "polarity");
    bus.phase = setting_within(given[PHASE], bus.phase, 0, 1, "phase");
    bus.is_lowest_bit_first =
        setting_within(given[FIRSTBIT], bus.is_lowest_bit_first, 0, 1, "firstbit");
    mp_obj_t clock = given[SCK].u_obj;
    clock = clock != MP_OBJ_NULL ? clock : MP_OBJ_NEW_SMALL_INT(bus.clock_pin);
    bus.clock_pin = set_up_pin(clock, GPIO_OUT, bus.polarity);
    /* The output last, so that one pin for both is a loopback. */
    set_data_pin(given[MISO], GPIO_IN, &bus.in_pin, &bus.has_in);
    set_data_pin(given[MOSI], GPIO_OUT, &bus.out_pin, &bus.has_out);
    self->settings = bus;
    self->baudrate = baudrate;
}

static mp_obj_t bus_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    set_up(MP_OBJ_TO_PTR(arguments[0]), count - 1, arguments + 1, keywords);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, bus_init);

/* It holds nothing but pins, which keep their levels. */
static mp_obj_t bus_deinit(mp_obj_t self)
{
    (void)self;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(deinit_obj, bus_deinit);

static mp_obj_t bus_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments)
{
    mp_map_t settings;
    mp_map_init_fixed_table(&settings, keywords, arguments + count);
    bus_t *self = m_new_obj(bus_t);
    *self = (bus_t){.base = {type}};
    set_up(self, count, arguments, &settings);
    return MP_OBJ_FROM_PTR(self);
}

static void bus_print(const mp_print_t *print, mp_obj_t self, mp_print_kind_t kind)
{
    (void)kind;
    const bus_t *bus = MP_OBJ_TO_PTR(self);
    mp_printf(print, "SoftSPI(baudrate=%u, polarity=%d, phase=%d, sck=%d)", (unsigned)bus->baudrate,
              bus->settings.polarity, bus->settings.phase, bus->settings.clock_pin);
}

static const mp_rom_map_elem_t bus_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_deinit), MP_ROM_PTR(&deinit_obj)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&read_obj)},
    {MP_ROM_QSTR(MP_QSTR_aread), MP_ROM_PTR(&aread_obj)},
    {MP_ROM_QSTR(MP_QSTR_readinto), MP_ROM_PTR(&readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_areadinto), MP_ROM_PTR(&areadinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&write_obj)},
    {MP_ROM_QSTR(MP_QSTR_awrite), MP_ROM_PTR(&awrite_obj)},
    {MP_ROM_QSTR(MP_QSTR_write_readinto), MP_ROM_PTR(&write_readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_awrite_readinto), MP_ROM_PTR(&awrite_readinto_obj)},
    SPI_SETTINGS,
};
static MP_DEFINE_CONST_DICT(bus_methods, bus_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_soft_spi_bus_type, MP_QSTR_SoftSPI, MP_TYPE_FLAG_NONE, make_new,
                         bus_make_new, print, bus_print, locals_dict, &bus_methods);
