/*
 * machine.SPI. Each call starts a transfer, which has its own copy of the data. The standard method
 * waits for it; its twin, whose name starts with an "a", hands it to asyncio.
 */
#include <stdio.h>
#include <string.h>

#include "modules/machine/bus_calls.h"
#include "modules/machine/machine.h"
#include "modules/machine/settings.h"
#include "modules/machine/spi/spi_callbacks.h"

#include "lib/timer.h"
#include "runtime/spi.h"

#define HZ_MAX 1000000000
#define TRANSFER_BYTES_MAX (16 << 20)

typedef struct {
    mp_obj_base_t base;
    uint8_t bus, bits;
    int select; /* or SPI_ANY */
    spi_settings_t settings;
} bus_t;

typedef struct {
    mp_obj_base_t base;
    spi_transfer_t *transfer; /* in a block of its own, which the collector knows by its start */
    mp_obj_t target;          /* filled only on success; or NULL */
} job_t;

MP_REGISTER_ROOT_POINTER(void *spi_roots);

/* Before the collector frees the transfers. */
static void forget_transfers(void)
{
    spi_reset();
    MP_STATE_PORT(spi_roots) = NULL;
}

static _Noreturn void raise_failure(const spi_transfer_t *transfer)
{
    char cause[128];
    snprintf(cause, sizeof(cause), "select %d of SPI bus %d %s", transfer->select->number,
             transfer->select->bus,
             transfer->error == ETIMEDOUT
                 ? "stayed low for longer than hold_ms while another chip waited"
                 : "rose in the middle of a transaction");
    raise_with_cause(transfer->error, cause);
}

static void await_transfer(spi_transfer_t *transfer)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) != 0) {
        spi_cancel(transfer);
        nlr_jump(handler.ret_val);
    }
    while (!spi_is_done(transfer)) {
        wait_interruptibly(TIME_NEVER);
    }
    nlr_pop();
}

static mp_obj_t job_result(mp_obj_t self)
{
    const job_t *job = MP_OBJ_TO_PTR(self);
    spi_transfer_t *transfer = job->transfer;
    await_transfer(transfer);
    MP_STATE_PORT(spi_roots) = spi_oldest_transfer();
    if (transfer->error != 0) {
        raise_failure(transfer);
    }
    if (job->target == MP_OBJ_NULL) {
        return transfer->reads ? mp_obj_new_bytes(transfer->data, transfer->bytes) : mp_const_none;
    }
    mp_buffer_info_t target;
    mp_get_buffer_raise(job->target, &target, MP_BUFFER_WRITE);
    if (target.len > 0) {
        memcpy(target.buf, transfer->data, MIN(target.len, transfer->bytes));
    }
    return mp_const_none;
}

static mp_obj_t job_cancel(mp_obj_t self)
{
    spi_cancel(((job_t *)MP_OBJ_TO_PTR(self))->transfer);
    return mp_const_none;
}

static bool job_is_done(mp_obj_t self)
{
    return spi_is_done(((job_t *)MP_OBJ_TO_PTR(self))->transfer);
}

DEFINE_JOB_TYPE(job_type, MP_QSTR_Transfer, job_is_done, job_result, job_cancel);

static bus_t *bus_of(mp_obj_t self)
{
    mp_obj_t bus = mp_obj_cast_to_native_base(self, MP_OBJ_FROM_PTR(&machine_spi_bus_type));
    if (bus == MP_OBJ_NULL || !mp_obj_is_exact_type(bus, &machine_spi_bus_type)) {
        mp_raise_TypeError(MP_ERROR_TEXT("the SPI object has not been made yet"));
    }
    return MP_OBJ_TO_PTR(bus);
}

static mp_buffer_info_t buffer_of(mp_obj_t object, mp_uint_t access)
{
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(object, &buffer, access);
    return buffer;
}

static job_t *new_job(mp_obj_t length, bool reads, mp_obj_t target)
{
    size_t bytes = within(length, 0, TRANSFER_BYTES_MAX, "the length of an SPI transfer");
    job_t *job = mp_obj_malloc(job_t, &job_type);
    job->target = target;
    job->transfer = m_malloc(sizeof(spi_transfer_t) + bytes);
    *job->transfer =
        (spi_transfer_t){.data = (uint8_t *)(job->transfer + 1), .bytes = bytes, .reads = reads};
    return job;
}

static mp_obj_t length_of(mp_obj_t object, mp_uint_t access)
{
    return mp_obj_new_int_from_uint(buffer_of(object, access).len);
}

/* The buffer is looked up again, because a finaliser may have run meanwhile. */
static job_t *new_write(mp_obj_t source, mp_obj_t target)
{
    job_t *job = new_job(length_of(source, MP_BUFFER_READ), target != MP_OBJ_NULL, target);
    mp_buffer_info_t data = buffer_of(source, MP_BUFFER_READ);
    if (data.len > 0) {
        memcpy(job->transfer->data, data.buf, MIN(data.len, job->transfer->bytes));
    }
    return job;
}

/* (nbytes or buf, write=0) */
static job_t *new_read(size_t count, const mp_obj_t *arguments, mp_map_t *keywords, bool into)
{
    const mp_arg_t allowed[] = {
        {into ? MP_QSTR_buf : MP_QSTR_nbytes, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_write, MP_ARG_INT, {.u_int = 0}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count, arguments, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    mp_obj_t what = given[0].u_obj;
    job_t *job =
        new_job(into ? length_of(what, MP_BUFFER_WRITE) : what, true, into ? what : MP_OBJ_NULL);
    memset(job->transfer->data, (uint8_t)given[1].u_int, job->transfer->bytes);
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
    mp_arg_check_num(count, keywords->used, 1, 1, false);
    return new_write(arguments[0], MP_OBJ_NULL);
}

static job_t *write_readinto_job(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_arg_check_num(count, keywords->used, 2, 2, false);
    if (buffer_of(arguments[0], MP_BUFFER_READ).len !=
        buffer_of(arguments[1], MP_BUFFER_WRITE).len) {
        mp_raise_ValueError(MP_ERROR_TEXT("the buffers must have the same length"));
    }
    return new_write(arguments[0], arguments[1]);
}

static mp_obj_t start(mp_obj_t self, job_t *job)
{
    static python_part_t part = {.stop = forget_transfers};
    python_register(&part);
    const bus_t *bus = bus_of(self);
    if (job->transfer->bytes % (bus->bits / 8) != 0) {
        mp_raise_msg_varg(&mp_type_ValueError,
                          MP_ERROR_TEXT("the length must be whole words of %d bits"), bus->bits);
    }
    job->transfer->settings = bus->settings;
    int result = spi_start(job->transfer, bus->bus, bus->select);
    MP_STATE_PORT(spi_roots) = spi_oldest_transfer();
    if (result == -EBUSY) {
        raise_with_cause(EBUSY, "the pins of two selects are low: raise one, or give SPI a select");
    }
    raise_if_negative(result);
    return MP_OBJ_FROM_PTR(job);
}

#define DEFINE_CALLS(name)                                                                         \
    static mp_obj_t bus_##name(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)        \
    {                                                                                              \
        return job_result(start(arguments[0], name##_job(count - 1, arguments + 1, keywords)));    \
    }                                                                                              \
    static mp_obj_t bus_a##name(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)       \
    {                                                                                              \
        return awaitable_of(start(arguments[0], name##_job(count - 1, arguments + 1, keywords)));  \
    }                                                                                              \
    static MP_DEFINE_CONST_FUN_OBJ_KW(name##_obj, 1, bus_##name);                                  \
    static MP_DEFINE_CONST_FUN_OBJ_KW(a##name##_obj, 1, bus_a##name)

DEFINE_CALLS(read);
DEFINE_CALLS(readinto);
DEFINE_CALLS(write);
DEFINE_CALLS(write_readinto);

static int granted_select(uint8_t bus, mp_obj_t given)
{
    if (given == mp_const_none) {
        return SPI_ANY;
    }
    int number = (int)within(given, 0, UINT8_MAX, "select");
    const spi_select_t *select = spi_find(bus, number);
    if (select == NULL) {
        raise_not_granted("spi",
                          "select %d of SPI bus %d is not granted to this app: use --spi %d:%d, "
                          "or add %d to spi.selects in system.toml",
                          number, bus, bus, number, number);
    }
    spi_guard_select(select);
    return number;
}

/* What is not given stays as it is. The board's file fixes the pins. */
static mp_obj_t bus_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_baudrate, MP_ARG_OBJ, {0}},
        {MP_QSTR_polarity, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_phase, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_bits, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_firstbit, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_select, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_sck, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_mosi, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_miso, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    bus_t *self = bus_of(arguments[0]), changed = *self;
    spi_settings_t *settings = &changed.settings;
    settings->hz = setting_within(given[0], settings->hz, SPI_HZ_MIN, HZ_MAX, "baudrate");
    settings->mode =
        SPI_POLARITY * setting_within(given[1], settings->mode >> 1, 0, 1, "polarity") +
        SPI_PHASE * setting_within(given[2], settings->mode & SPI_PHASE, 0, 1, "phase");
    changed.bits = setting_within(given[3], changed.bits, 8, 32, "bits");
    settings->is_lsb_first = setting_within(given[4], settings->is_lsb_first, 0, 1, "firstbit");
    if (changed.bits % 8 != 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("bits must be 8, 16, 24 or 32"));
    }
    if (given[5].u_obj != MP_OBJ_NULL) {
        changed.select = granted_select(changed.bus, given[5].u_obj);
    }
    *self = changed;
    *spi_latest_settings(self->bus) = self->settings;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, bus_init);

/* Other apps may use the bus, so it is never turned off. */
static mp_obj_t bus_deinit(mp_obj_t self)
{
    spi_release(bus_of(self)->bus);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(deinit_obj, bus_deinit);

/* Buses count from 1, which leaves 0, a Pico's first, to mean the first that the app is granted. */
static uint8_t granted_bus(mp_obj_t id)
{
    int number = id == MP_OBJ_NULL ? 0 : (int)within(id, 0, UINT8_MAX, "an SPI bus's number");
    const spi_select_t *first = spi_find(number == 0 ? SPI_ANY : number, SPI_ANY);
    if (first == NULL) {
        raise_not_granted("spi",
                          "this app is granted nothing on SPI bus %d: use --spi %d:0, or add "
                          "spi = { bus = %d, selects = [0] } to system.toml",
                          number, number, number);
    }
    return first->bus;
}

/* With no settings, it has those that the bus had last. */
static mp_obj_t bus_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments)
{
    mp_arg_check_num(count, keywords, 0, 2, true);
    mp_map_t settings;
    uint8_t bus = granted_bus(split_off_id(count, keywords, arguments, &settings));
    bus_t *self = m_new_obj(bus_t);
    *self = (bus_t){{type}, bus, .bits = 8, .select = SPI_ANY, .settings = {.hz = SPI_HZ_DEFAULT}};
    if (count < 2 && settings.used == 0) {
        self->settings = *spi_latest_settings(bus);
    }
    const mp_obj_t given[] = {MP_OBJ_FROM_PTR(self), count == 2 ? arguments[1] : MP_OBJ_NULL};
    bus_init(MAX(count, 1), given, &settings);
    return given[0];
}

static void bus_print(const mp_print_t *print, mp_obj_t self, mp_print_kind_t kind)
{
    (void)kind;
    const bus_t *bus = MP_OBJ_TO_PTR(self);
    const spi_settings_t *settings = &bus->settings;
    mp_printf(print, "SPI(%d, baudrate=%d, polarity=%d, phase=%d, bits=%d, firstbit=%d", bus->bus,
              (int)settings->hz, settings->mode >> 1, (int)(settings->mode & SPI_PHASE), bus->bits,
              settings->is_lsb_first);
    mp_printf(print, bus->select == SPI_ANY ? ")" : ", select=%d)", bus->select);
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

MP_DEFINE_CONST_OBJ_TYPE(machine_spi_bus_type, MP_QSTR_SPI, MP_TYPE_FLAG_NONE, make_new,
                         bus_make_new, print, bus_print, locals_dict, &bus_methods);
