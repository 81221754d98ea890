/* What machine.SoftI2C shares with machine.I2C: all but the way in which a transfer is carried. */
#pragma once

#include <sys/types.h>

#include "py/obj.h"

#include "runtime/i2c.h"

typedef struct {
    mp_obj_base_t base;
    const struct i2c_carrier *carrier; /* NULL for a bus of the board's */
    uint8_t bus, clock_pin, data_pin;
    uint16_t khz, timeout_ms;
} i2c_bus_t;

typedef enum {
    GIVES_COUNT,
    GIVES_BYTES,
    GIVES_NOTHING,
} i2c_outcome_t;

typedef struct {
    mp_obj_base_t base;
    const i2c_bus_t *bus;
    i2c_transfer_t *transfer; /* in a block of its own, which the collector knows by its start */
    void *progress;           /* the carrier's */
    i2c_outcome_t outcome;
    mp_obj_t target; /* filled only on success; or NULL */
} i2c_job_t;

typedef struct i2c_carrier {
    void *(*new_progress)(const i2c_job_t *job);
    bool (*advance)(const i2c_job_t *job); /* as i2c_advance */
} i2c_carrier_t;

/* `arguments` are the bus and the address. With -1 for `write_bytes`, nothing is written first. */
i2c_job_t *i2c_new_read(const mp_obj_t *arguments, ssize_t write_bytes, mp_obj_t what, bool into);
i2c_job_t *i2c_new_write(const mp_obj_t *arguments, size_t count, const mp_obj_t *parts);

/* Waits for the job. */
mp_obj_t i2c_job_result(mp_obj_t self);

/* Each method, and its awaitable twin. */
#define I2C_METHODS(each)                                                                          \
    each(scan, fixed) each(readfrom, var) each(readfrom_into, var) each(writeto, var)              \
        each(writevto, var) each(readfrom_mem, var) each(readfrom_mem_into, var)                   \
            each(writeto_mem, var)

#define I2C_METHOD_DECLARATIONS(name, kind)                                                        \
    extern const mp_obj_fun_builtin_##kind##_t i2c_##name##_obj, i2c_a##name##_obj;

#define I2C_METHOD_ENTRIES(name, kind)                                                             \
    {MP_ROM_QSTR(MP_QSTR_##name), MP_ROM_PTR(&i2c_##name##_obj)},                                  \
        {MP_ROM_QSTR(MP_QSTR_a##name), MP_ROM_PTR(&i2c_a##name##_obj)},

I2C_METHODS(I2C_METHOD_DECLARATIONS)
