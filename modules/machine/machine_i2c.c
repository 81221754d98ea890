/*
 * machine.I2C. Each call makes a transfer. The standard method waits for it; its twin, whose name
 * starts with an "a", hands it to asyncio.
 */
#include <stdio.h>
#include <string.h>

#include "modules/machine/bus_calls.h"
#include "modules/machine/machine.h"
#include "modules/machine/machine_i2c.h"

#include "lib/timer.h"
#include "runtime/i2c.h"

#define SCAN_FIRST 0x08 /* Those outside are reserved. */
#define SCAN_LAST 0x77

MP_REGISTER_ROOT_POINTER(struct i2c_transfer *i2c_under_way[6]);
_Static_assert(I2C_BUSES_MAX == 6, "the line above cannot name it");

static void forget_transfers(void)
{
    memset((void *)MP_STATE_PORT(i2c_under_way), 0, sizeof(MP_STATE_PORT(i2c_under_way)));
}

static bool advance(const i2c_job_t *job)
{
    if (job->bus->carrier != NULL) {
        return job->bus->carrier->advance(job);
    }
    static python_part_t part = {.stop = forget_transfers};
    python_register(&part);
    return i2c_advance(job->transfer, &MP_STATE_PORT(i2c_under_way)[job->transfer->bus]);
}

static void await_job(const i2c_job_t *job)
{
    while (!advance(job)) {
        wait_interruptibly(TIME_NEVER);
    }
}

static _Noreturn void raise_failure(const i2c_job_t *job)
{
    const i2c_transfer_t *transfer = job->transfer;
    int number = EIO;
    const char *what = "was cut off in the middle of a transfer";
    if (transfer->response.error == I2C_NOT_PERMITTED) {
        number = EPERM, what = "is not granted to this app: name it with --i2c, or add it to "
                               "i2c.addresses in system.toml";
    } else if (transfer->response.error == I2C_TIMEOUT) {
        number = ETIMEDOUT, what = "cannot be reached: something holds the bus";
    } else if (transfer->response.error == I2C_NACK && transfer->response.acknowledged == 0) {
        number = ENODEV, what = "does not answer";
    } else if (transfer->response.error == I2C_NACK) {
        what = "refused a byte";
    }
    char cause[192];
    bool is_soft = job->bus->carrier != NULL;
    snprintf(cause, sizeof(cause), "0x%02x on %s %d %s", transfer->address,
             is_soft ? "the I2C bus with its clock on pin" : "I2C bus",
             is_soft ? job->bus->clock_pin : transfer->bus + 1, what);
    raise_with_cause(number, cause);
}

mp_obj_t i2c_job_result(mp_obj_t self)
{
    const i2c_job_t *job = MP_OBJ_TO_PTR(self);
    const i2c_transfer_t *transfer = job->transfer;
    await_job(job);
    const i2c_response_t *response = &transfer->response;
    if (job->outcome == GIVES_COUNT && response->error == I2C_NACK && response->acknowledged > 0) {
        return mp_obj_new_int(response->acknowledged - 1);
    }
    if (response->error != I2C_OK) {
        raise_failure(job);
    }
    const uint8_t *read = transfer->data + transfer->write_bytes;
    if (job->target != MP_OBJ_NULL) {
        mp_buffer_info_t target;
        mp_get_buffer_raise(job->target, &target, MP_BUFFER_WRITE);
        memcpy(target.buf, read, MIN(target.len, transfer->read_bytes));
    }
    return job->outcome == GIVES_COUNT   ? mp_obj_new_int_from_uint(transfer->write_bytes)
           : job->outcome == GIVES_BYTES ? mp_obj_new_bytes(read, transfer->read_bytes)
                                         : mp_const_none;
}

/* One that has not started never will, since nobody polls it; one that has must run its course. */
static mp_obj_t job_cancel(mp_obj_t self)
{
    (void)self;
    return mp_const_none;
}

static bool job_is_done(mp_obj_t self)
{
    return advance(MP_OBJ_TO_PTR(self));
}

DEFINE_JOB_TYPE(job_type, MP_QSTR_Transfer, job_is_done, i2c_job_result, job_cancel);

static size_t checked_length(mp_obj_t bytes)
{
    return within(bytes, 0, I2C_TRANSFER_BYTES_MAX, "the length of an I2C transfer");
}

static mp_buffer_info_t checked_buffer(mp_obj_t object, mp_uint_t access)
{
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(object, &buffer, access);
    checked_length(mp_obj_new_int_from_uint(buffer.len));
    return buffer;
}

/* The first two arguments of each call are the bus and the address. -1 bytes is no such part. */
static i2c_job_t *new_job(const mp_obj_t *arguments, ssize_t write_bytes, ssize_t read_bytes,
                          i2c_outcome_t outcome)
{
    const i2c_bus_t *bus = MP_OBJ_TO_PTR(arguments[0]);
    i2c_transfer_t transfer = {
        .bus = bus->bus,
        .address = within(arguments[1], 0, I2C_ADDRESS_MAX, "an I2C address"),
        .khz = bus->khz,
        .timeout_ms = bus->timeout_ms,
        .writes = write_bytes >= 0,
        .reads = read_bytes >= 0,
        .stops = true,
        .write_bytes = MAX(write_bytes, 0),
        .read_bytes = MAX(read_bytes, 0),
    };
    i2c_job_t *job = mp_obj_malloc(i2c_job_t, &job_type);
    job->transfer = m_malloc(sizeof(transfer) + transfer.write_bytes + transfer.read_bytes);
    transfer.data = (uint8_t *)(job->transfer + 1);
    *job->transfer = transfer;
    job->outcome = outcome;
    job->target = MP_OBJ_NULL;
    job->bus = bus;
    job->progress = bus->carrier != NULL ? bus->carrier->new_progress(job) : NULL;
    return job;
}

i2c_job_t *i2c_new_read(const mp_obj_t *arguments, ssize_t write_bytes, mp_obj_t what, bool into)
{
    size_t bytes = into ? checked_buffer(what, MP_BUFFER_WRITE).len : checked_length(what);
    i2c_job_t *job =
        new_job(arguments, write_bytes, (ssize_t)bytes, into ? GIVES_NOTHING : GIVES_BYTES);
    job->target = into ? what : MP_OBJ_NULL;
    return job;
}

i2c_job_t *i2c_new_write(const mp_obj_t *arguments, size_t count, const mp_obj_t *parts)
{
    size_t bytes = 0;
    for (size_t index = 0; index < count; index++) {
        bytes += checked_buffer(parts[index], MP_BUFFER_READ).len;
    }
    checked_length(mp_obj_new_int_from_uint(bytes));
    i2c_job_t *job = new_job(arguments, (ssize_t)bytes, -1, GIVES_COUNT);
    uint8_t *place = job->transfer->data;
    for (size_t index = 0; index < count; index++) {
        mp_buffer_info_t part = checked_buffer(parts[index], MP_BUFFER_READ);
        place = (uint8_t *)memcpy(place, part.len > 0 ? part.buf : "", part.len) + part.len;
    }
    return job;
}

typedef enum {
    READ,
    READ_INTO,
    WRITE,
    WRITE_VECTOR,
} verb_t;

/* (address, what, stop=True) */
static i2c_job_t *plain_job(verb_t verb, size_t count, const mp_obj_t *arguments,
                            mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {{MP_QSTR_stop, MP_ARG_BOOL, {.u_bool = true}}};
    mp_arg_val_t stop;
    mp_arg_parse_all(count - 3, arguments + 3, keywords, 1, allowed, &stop);
    size_t part_count = 1;
    mp_obj_t *parts = (mp_obj_t *)&arguments[2];
    if (verb == WRITE_VECTOR) {
        mp_obj_get_array(arguments[2], &part_count, &parts);
    }
    i2c_job_t *job = verb >= WRITE ? i2c_new_write(arguments, part_count, parts)
                                   : i2c_new_read(arguments, -1, arguments[2], verb == READ_INTO);
    job->transfer->stops = stop.u_bool;
    return job;
}

/* (addr, memaddr, what, *, addrsize=8) */
static i2c_job_t *memory_job(verb_t verb, size_t count, const mp_obj_t *arguments,
                             mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_addr, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_memaddr, MP_ARG_REQUIRED | MP_ARG_INT, {0}},
        {MP_QSTR_arg, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_addrsize, MP_ARG_KW_ONLY | MP_ARG_INT, {.u_int = 8}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    ssize_t bytes = given[3].u_int / 8;
    if (given[3].u_int % 8 != 0 || bytes < 0 || bytes > I2C_REGISTER_BYTES_MAX) {
        mp_raise_ValueError(MP_ERROR_TEXT("addrsize must be 8, 16, 24 or 32"));
    }
    const mp_obj_t device[] = {arguments[0], given[0].u_obj};
    i2c_job_t *job;
    if (verb == WRITE) {
        mp_buffer_info_t data = checked_buffer(given[2].u_obj, MP_BUFFER_READ);
        job = new_job(device, bytes + (ssize_t)data.len, -1, GIVES_NOTHING);
        memcpy(job->transfer->data + bytes, data.len > 0 ? data.buf : "", data.len);
    } else {
        job = i2c_new_read(device, bytes, given[2].u_obj, verb == READ_INTO);
    }
    for (ssize_t index = 0; index < bytes; index++) {
        job->transfer->data[index] = given[1].u_int >> 8 * (bytes - 1 - index);
    }
    return job;
}

#define DEFINE_CALLS(name, least, make_job, verb)                                                  \
    static mp_obj_t name(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)              \
    {                                                                                              \
        return i2c_job_result(make_job(verb, count, arguments, keywords));                         \
    }                                                                                              \
    static mp_obj_t a##name(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)           \
    {                                                                                              \
        return awaitable_of(make_job(verb, count, arguments, keywords));                           \
    }                                                                                              \
    MP_DEFINE_CONST_FUN_OBJ_KW(i2c_##name##_obj, least, name);                                     \
    MP_DEFINE_CONST_FUN_OBJ_KW(i2c_a##name##_obj, least, a##name)

DEFINE_CALLS(readfrom, 3, plain_job, READ);
DEFINE_CALLS(readfrom_into, 3, plain_job, READ_INTO);
DEFINE_CALLS(writeto, 3, plain_job, WRITE);
DEFINE_CALLS(writevto, 3, plain_job, WRITE_VECTOR);
DEFINE_CALLS(readfrom_mem, 1, memory_job, READ);
DEFINE_CALLS(readfrom_mem_into, 1, memory_job, READ_INTO);
DEFINE_CALLS(writeto_mem, 1, memory_job, WRITE);

/* By writes of no bytes, which even a chip that cannot be read answers. */
static mp_obj_t scan(mp_obj_t self)
{
    const i2c_bus_t *bus = MP_OBJ_TO_PTR(self);
    mp_obj_t found = mp_obj_new_list(0, NULL);
    for (uint8_t address = SCAN_FIRST; address <= SCAN_LAST; address++) {
        if (bus->carrier != NULL || i2c_is_granted(bus->bus, address)) {
            i2c_job_t *job = i2c_new_write((mp_obj_t[]){self, mp_obj_new_int(address)}, 0, NULL);
            await_job(job);
            if (job->transfer->response.error != I2C_NACK) {
                i2c_job_result(job);
                mp_obj_list_append(found, mp_obj_new_int(address));
            }
        }
    }
    return found;
}
MP_DEFINE_CONST_FUN_OBJ_1(i2c_scan_obj, scan);

static mp_obj_t ascan(mp_obj_t self)
{
    return call_frozen(qstr_from_str("lions._i2c"), MP_QSTR_scan, self);
}
MP_DEFINE_CONST_FUN_OBJ_1(i2c_ascan_obj, ascan);

/* The board's file fixes the pins. */
static mp_obj_t bus_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_scl, MP_ARG_OBJ, {0}},
        {MP_QSTR_sda, MP_ARG_OBJ, {0}},
        {MP_QSTR_freq, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(400000)}},
        {MP_QSTR_timeout, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(50000)}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    i2c_bus_t *self = MP_OBJ_TO_PTR(arguments[0]);
    self->khz = within(given[2].u_obj, 10000, 5000000, "freq") / 1000;
    self->timeout_ms = (within(given[3].u_obj, 1, 1000000, "timeout") + 999) / 1000;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, bus_init);

static uint8_t granted_bus(mp_obj_t id)
{
    /* Buses count from 1, and a program for a Pico or an ESP32 asks for 0: the first granted. */
    uint8_t number = id == MP_OBJ_NULL ? 0 : within(id, 0, I2C_BUSES_MAX, "an I2C bus's number");
    uint8_t bus = number > 0 ? number - 1 : 0;
    while (number == 0 && bus < I2C_BUSES_MAX - 1 && !i2c_has_bus(bus)) {
        bus++;
    }
    if (!i2c_has_bus(bus) && number > 1) {
        raise_not_granted(
            "i2c",
            "this app is granted nothing on that I2C bus: use --i2c %d:ADDRESS, or add "
            "i2c = { bus = %d, addresses = [...] } to system.toml",
            number, number);
    }
    if (!i2c_has_bus(bus)) {
        raise_not_granted("i2c", "this app is granted nothing on that I2C bus: use --i2c, or add "
                                 "i2c = { addresses = [...] } to system.toml");
    }
    return bus;
}

/* With no id, it is the first bus that the app is granted. */
static mp_obj_t bus_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments)
{
    mp_arg_check_num(count, keywords, 0, 1, true);
    mp_map_t settings;
    mp_obj_t id = split_off_id(count, keywords, arguments, &settings);
    i2c_bus_t *self = mp_obj_malloc(i2c_bus_t, type);
    self->carrier = NULL;
    self->bus = granted_bus(id);
    bus_init(1, (mp_obj_t[]){MP_OBJ_FROM_PTR(self)}, &settings);
    return MP_OBJ_FROM_PTR(self);
}

static void bus_print(const mp_print_t *print, mp_obj_t self, mp_print_kind_t kind)
{
    (void)kind;
    const i2c_bus_t *bus = MP_OBJ_TO_PTR(self);
    mp_printf(print, "I2C(%d, freq=%d, timeout=%d)", bus->bus + 1, bus->khz * 1000,
              bus->timeout_ms * 1000);
}

static const mp_rom_map_elem_t bus_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)}, I2C_METHODS(I2C_METHOD_ENTRIES)};
static MP_DEFINE_CONST_DICT(bus_methods, bus_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_i2c_bus_type, MP_QSTR_I2C, MP_TYPE_FLAG_NONE, make_new,
                         bus_make_new, print, bus_print, locals_dict, &bus_methods);
