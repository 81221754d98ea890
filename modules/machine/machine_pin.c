/* machine.Pin. There is one object for each pin, and handlers run as scheduled callbacks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "extmod/virtpin.h"

#include "modules/machine/bus_calls.h"
#include "modules/machine/machine.h"

#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/gpio.h"
#include "runtime/gpio_config.h"

#define BOTH_EDGES (GPIO_RISING | GPIO_FALLING)
#define LAST_PIN 159 /* of five banks; GPIO_PINS is rounded up to whole words */

typedef struct gpio_pin {
    mp_obj_base_t base;
    uint8_t number, mode, pull, trigger, flags;
    uint8_t watched; /* the edges that the driver reports: the handler's, and those of `waits` */
    mp_obj_t handler;
    struct edge_wait *waits;
} pin_t;

typedef struct edge_wait {
    mp_obj_base_t base;
    pin_t *pin;
    uint8_t trigger, edge;
    struct edge_wait *next;
} edge_wait_t;

typedef struct {
    mp_obj_base_t base;
    const pin_t *pin;
} irq_t;

MP_REGISTER_ROOT_POINTER(struct gpio_pin **gpio_pins);

/* The handlers of the last batch must have mostly run, or the scheduler would drop some. */
static bool may_take_edges(void)
{
    return gpio_has_edges() && mp_sched_num_pending() < MICROPY_SCHEDULER_DEPTH / 4;
}

static uint64_t edges_due_ns(void)
{
    return may_take_edges() ? 0 : TIME_NEVER;
}

/* Drops the waits that are over, and has the driver report just the edges that are still wanted. */
static int update_watch(pin_t *pin)
{
    uint8_t wanted = pin->trigger;
    for (edge_wait_t **link = &pin->waits; *link != NULL;) {
        wanted |= (*link)->trigger;
        if ((*link)->trigger == 0) {
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
    int result = wanted == pin->watched ? 0 : gpio_watch(pin->number, wanted);
    if (result == 0) {
        pin->watched = wanted;
    }
    return result;
}

static void pass_on_edge(pin_t *pin, unsigned edge)
{
    if (pin->trigger & edge) {
        pin->flags = edge;
        mp_sched_schedule(pin->handler, MP_OBJ_FROM_PTR(pin));
    }
    for (edge_wait_t *wait = pin->waits; wait != NULL; wait = wait->next) {
        if (wait->trigger & edge) {
            wait->edge = edge;
            wait->trigger = 0;
            events_note();
        }
    }
    update_watch(pin);
}

static void pass_on_edges(void)
{
    if (!may_take_edges()) {
        return;
    }
    gpio_edges_t edges = gpio_take_edges();
    for (unsigned number = 0; MP_STATE_PORT(gpio_pins) != NULL && number < GPIO_PINS; number++) {
        pin_t *pin = MP_STATE_PORT(gpio_pins)[number];
        unsigned edge = gpio_edge_of(&edges, number);
        if (edge != 0 && pin != NULL && pin->watched != 0) {
            pass_on_edge(pin, edge);
        } else if (edge != 0) {
            gpio_watch(number, 0); /* The watch is from before a fault of the app. */
        }
    }
}

/* Outputs keep their levels. */
static void forget_pins(void)
{
    for (unsigned number = 0; MP_STATE_PORT(gpio_pins) != NULL && number < GPIO_PINS; number++) {
        const pin_t *pin = MP_STATE_PORT(gpio_pins)[number];
        if (pin != NULL && pin->watched != 0) {
            gpio_watch(number, 0);
        }
    }
    MP_STATE_PORT(gpio_pins) = NULL;
}

static python_part_t part = {.poll = pass_on_edges, .due_ns = edges_due_ns, .stop = forget_pins};

void raise_pin_not_granted(uint8_t number)
{
    if (app_part("gpio") == NULL) {
        raise_not_granted("gpio",
                          "pin %d is not granted to this app: add gpio = { pins = [%d] } to "
                          "system.toml",
                          number, number);
    }
    char cause[192];
    snprintf(cause, sizeof(cause),
             "pin %d (GPIO%d_IO%02d) is not granted to this app: add %d to gpio.pins in "
             "system.toml, if the board has it and no device uses it",
             number, number / 32 + 1, number % 32, number);
    raise_with_cause(EPERM, cause);
}

static int raise_if_refused(const pin_t *pin, int result)
{
    if (result == -EPERM) {
        raise_pin_not_granted(pin->number);
    }
    if (result == -ENOTSUP) {
        mp_raise_ValueError(MP_ERROR_TEXT("this pin is an SPI select, and so only an output"));
    }
    if (result < 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("this board's pins do not have that pull"));
    }
    return result;
}

static bool read_level(mp_obj_t self)
{
    const pin_t *pin = MP_OBJ_TO_PTR(self);
    return raise_if_refused(pin, gpio_read(pin->number));
}

static mp_obj_t write_level(mp_obj_t self, bool level)
{
    const pin_t *pin = MP_OBJ_TO_PTR(self);
    raise_if_refused(pin, gpio_write(pin->number, level));
    return mp_const_none;
}

static mp_obj_t pin_call(mp_obj_t self, size_t count, size_t keywords, const mp_obj_t *arguments)
{
    mp_arg_check_num(count, keywords, 0, 1, false);
    return count == 0 ? mp_obj_new_int(read_level(self))
                      : write_level(self, mp_obj_is_true(arguments[0]));
}

static mp_obj_t pin_value(size_t count, const mp_obj_t *arguments)
{
    return pin_call(arguments[0], count - 1, 0, arguments + 1);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(value_obj, 1, 2, pin_value);

static mp_obj_t pin_on(mp_obj_t self)
{
    return write_level(self, true);
}
static MP_DEFINE_CONST_FUN_OBJ_1(on_obj, pin_on);

static mp_obj_t pin_off(mp_obj_t self)
{
    return write_level(self, false);
}
static MP_DEFINE_CONST_FUN_OBJ_1(off_obj, pin_off);

static mp_obj_t pin_toggle(mp_obj_t self)
{
    return write_level(self, !read_level(self));
}
static MP_DEFINE_CONST_FUN_OBJ_1(toggle_obj, pin_toggle);

/* -1 leaves a setting as it is. */
static uint8_t setting(mp_obj_t given, uint8_t present, uint8_t for_none, const char *choices)
{
    mp_int_t value = given == mp_const_none ? for_none : mp_obj_get_int(given);
    if (value < -1 || value > 2) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("choose from %s"), choices);
    }
    return value == -1 ? present : value;
}

static mp_obj_t pin_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_mode, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(-1)}},
        {MP_QSTR_pull, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(-1)}},
        {MP_QSTR_value, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_drive, MP_ARG_KW_ONLY | MP_ARG_INT, {0}}, /* The board's file fixes it. */
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    pin_t *self = MP_OBJ_TO_PTR(arguments[0]);
    uint8_t mode = setting(given[0].u_obj, self->mode, self->mode, "IN, OUT and OPEN_DRAIN");
    uint8_t pull =
        setting(given[1].u_obj, self->pull, GPIO_PULL_NONE, "None, PULL_UP and PULL_DOWN");
    if (given[2].u_obj != mp_const_none) {
        write_level(arguments[0], mp_obj_is_true(given[2].u_obj));
    }
    if (given[0].u_obj != MP_OBJ_NEW_SMALL_INT(-1) || given[1].u_obj != MP_OBJ_NEW_SMALL_INT(-1)) {
        raise_if_refused(self, gpio_configure(self->number, mode, pull));
        self->mode = mode;
        self->pull = pull;
    } else {
        read_level(arguments[0]); /* to learn now whether it is granted */
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, pin_init);

static mp_obj_t irq_flags(mp_obj_t self)
{
    return mp_obj_new_int(((irq_t *)MP_OBJ_TO_PTR(self))->pin->flags);
}
static MP_DEFINE_CONST_FUN_OBJ_1(irq_flags_obj, irq_flags);

static mp_obj_t irq_trigger(mp_obj_t self)
{
    return mp_obj_new_int(((irq_t *)MP_OBJ_TO_PTR(self))->pin->trigger);
}
static MP_DEFINE_CONST_FUN_OBJ_1(irq_trigger_obj, irq_trigger);

static const mp_rom_map_elem_t irq_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_flags), MP_ROM_PTR(&irq_flags_obj)},
    {MP_ROM_QSTR(MP_QSTR_trigger), MP_ROM_PTR(&irq_trigger_obj)},
};
static MP_DEFINE_CONST_DICT(irq_methods, irq_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(irq_type, MP_QSTR_irq, MP_TYPE_FLAG_NONE, locals_dict,
                                &irq_methods);

static uint8_t checked_trigger(mp_int_t trigger, bool may_be_none)
{
    if ((trigger & ~(mp_int_t)BOTH_EDGES) || (trigger == 0 && !may_be_none)) {
        mp_raise_ValueError(MP_ERROR_TEXT("the trigger is IRQ_RISING, IRQ_FALLING or both"));
    }
    return trigger;
}

/* With no arguments it changes nothing. */
static mp_obj_t pin_irq(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_handler, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_trigger, MP_ARG_INT, {.u_int = BOTH_EDGES}},
        /* All are soft, of one priority, and end any wait. */
        {MP_QSTR_hard, MP_ARG_OBJ, {0}},
        {MP_QSTR_priority, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_wake, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    pin_t *self = MP_OBJ_TO_PTR(arguments[0]);
    uint8_t trigger = checked_trigger(given[1].u_int, true);
    require_handler(given[0].u_obj);
    if (count > 1 || keywords->used > 0) {
        self->handler = given[0].u_obj;
        self->trigger = self->handler == mp_const_none ? 0 : trigger;
        raise_if_refused(self, update_watch(self));
    }
    irq_t *irq = mp_obj_malloc(irq_t, &irq_type);
    irq->pin = self;
    return MP_OBJ_FROM_PTR(irq);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(irq_obj, 1, pin_irq);

static mp_obj_t edge_result(mp_obj_t self)
{
    return mp_obj_new_int(((edge_wait_t *)MP_OBJ_TO_PTR(self))->edge);
}

static mp_obj_t edge_cancel(mp_obj_t self)
{
    edge_wait_t *wait = MP_OBJ_TO_PTR(self);
    wait->trigger = 0;
    update_watch(wait->pin);
    return mp_const_none;
}

static bool edge_has_come(mp_obj_t self)
{
    return ((edge_wait_t *)MP_OBJ_TO_PTR(self))->edge != 0;
}

DEFINE_JOB_TYPE(edge_type, MP_QSTR_Edge, edge_has_come, edge_result, edge_cancel);

/* The wait starts with the call, so an edge that comes before the `await` is not missed. */
static mp_obj_t pin_wait_edge(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {{MP_QSTR_trigger, MP_ARG_INT, {.u_int = BOTH_EDGES}}};
    mp_arg_val_t given;
    mp_arg_parse_all(count - 1, arguments + 1, keywords, 1, allowed, &given);
    pin_t *self = MP_OBJ_TO_PTR(arguments[0]);
    uint8_t trigger = checked_trigger(given.u_int, false);
    edge_wait_t *wait = m_new_obj(edge_wait_t);
    *wait = (edge_wait_t){{&edge_type}, .pin = self};
    mp_obj_t awaitable = awaitable_of(MP_OBJ_FROM_PTR(wait));
    wait->trigger = trigger;
    wait->next = self->waits;
    self->waits = wait;
    int result = update_watch(self);
    wait->trigger = result == 0 ? trigger : 0;
    raise_if_refused(self, result);
    return awaitable;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(wait_edge_obj, 1, pin_wait_edge);

static bool has_plain_numbers(void)
{
    const app_gpio_config_t *granted = app_part("gpio");
    return granted != NULL && granted->has_plain_numbers;
}

/* Returns -1 unless the text is a number of one to three digits. */
static mp_int_t number_in(const char *text)
{
    size_t length = strlen(text);
    bool is_number = length >= 1 && length <= 3 && strspn(text, "0123456789") == length;
    return is_number ? strtol(text, NULL, 10) : -1;
}

/* "LED"; the SoC's manual's GPIO1_IO05; or, where numbers are plain, a Pico's GP5 and GPIO5. */
static mp_int_t number_of_name(const char *name)
{
    if (strcmp(name, "LED") == 0) {
        const app_gpio_config_t *granted = app_part("gpio");
        if (granted == NULL) {
            raise_not_granted("gpio",
                              "this app is granted no pins: add gpio = { pins = [\"LED\"] } "
                              "to system.toml");
        }
        if (!granted->has_led) {
            mp_raise_ValueError(MP_ERROR_TEXT("this board's file names no LED"));
        }
        return granted->led;
    }
    bool says_gpio = strncmp(name, "GPIO", 4) == 0;
    if (says_gpio && name[4] != '\0' && strncmp(name + 5, "_IO", 3) == 0) {
        mp_int_t index = number_in(name + 8);
        return index >= 0 && index < 32 ? 32 * (mp_int_t)(name[4] - '1') + index : -1;
    }
    /* An app with no pins is not told how they are named, and its refusal is the better news. */
    bool is_plain =
        (has_plain_numbers() || app_part("gpio") == NULL) && strncmp(name, "GP", 2) == 0;
    return is_plain ? number_in(name + (says_gpio ? 4 : 2)) : -1;
}

uint8_t machine_pin_number(mp_obj_t id)
{
    mp_obj_t pin = mp_obj_cast_to_native_base(id, MP_OBJ_FROM_PTR(&machine_gpio_pin_type));
    if (pin != MP_OBJ_NULL && mp_obj_is_exact_type(pin, &machine_gpio_pin_type)) {
        return ((pin_t *)MP_OBJ_TO_PTR(pin))->number;
    }
    mp_int_t number =
        mp_obj_is_str(id) ? number_of_name(mp_obj_str_get_str(id)) : mp_obj_get_int(id);
    if (number < 0 || number >= (mp_int_t)GPIO_PINS) {
        mp_raise_msg_varg(
            &mp_type_ValueError,
            MP_ERROR_TEXT("a pin is a name such as '%s' or 'LED', or a number from 0 to %d"),
            has_plain_numbers() ? "GP5" : "GPIO2_IO05", LAST_PIN);
    }
    return number;
}

static mp_obj_t pin_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments)
{
    (void)type;
    mp_arg_check_num(count, keywords, 1, 3, true);
    uint8_t number = machine_pin_number(arguments[0]);
    if (MP_STATE_PORT(gpio_pins) == NULL) {
        python_register(&part);
        MP_STATE_PORT(gpio_pins) = m_new0(pin_t *, (size_t)GPIO_PINS);
    }
    pin_t **pin = &MP_STATE_PORT(gpio_pins)[number];
    if (*pin == NULL) {
        *pin = m_new_obj(pin_t);
        **pin = (pin_t){{&machine_gpio_pin_type}, .number = number};
    }
    mp_obj_t given[3] = {MP_OBJ_FROM_PTR(*pin)};
    memcpy((void *)(given + 1), (const void *)(arguments + 1), (count - 1) * sizeof(mp_obj_t));
    mp_map_t settings;
    mp_map_init_fixed_table(&settings, keywords, arguments + count);
    pin_init(count, given, &settings);
    return given[0];
}

static void pin_print(const mp_print_t *print, mp_obj_t self, mp_print_kind_t kind)
{
    (void)kind;
    uint8_t number = ((pin_t *)MP_OBJ_TO_PTR(self))->number;
    if (has_plain_numbers()) {
        mp_printf(print, "Pin(%d)", number);
    } else {
        mp_printf(print, "Pin('GPIO%d_IO%02d')", number / 32 + 1, number % 32);
    }
}

/* For machine.Signal and machine.time_pulse_us. */
static mp_uint_t pin_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t level, int *error)
{
    (void)error;
    if (request == MP_PIN_WRITE) {
        write_level(self, level);
    }
    return request == MP_PIN_READ && read_level(self);
}

static const mp_pin_p_t pin_protocol = {.ioctl = pin_ioctl};

/* Pin.board.LED is Pin("LED"). */
static void board_attribute(mp_obj_t self, qstr name, mp_obj_t *found)
{
    (void)self;
    if (found[0] == MP_OBJ_NULL && number_of_name(qstr_str(name)) >= 0) {
        found[0] = pin_make_new(NULL, 1, 0, (mp_obj_t[]){MP_OBJ_NEW_QSTR(name)});
    }
}

static MP_DEFINE_CONST_OBJ_TYPE(board_type, MP_QSTR_board, MP_TYPE_FLAG_NONE, attr,
                                board_attribute);
static const mp_obj_base_t board_pins = {&board_type};

static const mp_rom_map_elem_t pin_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_value), MP_ROM_PTR(&value_obj)},
    {MP_ROM_QSTR(MP_QSTR_on), MP_ROM_PTR(&on_obj)},
    {MP_ROM_QSTR(MP_QSTR_off), MP_ROM_PTR(&off_obj)},
    {MP_ROM_QSTR(MP_QSTR_high), MP_ROM_PTR(&on_obj)},
    {MP_ROM_QSTR(MP_QSTR_low), MP_ROM_PTR(&off_obj)},
    {MP_ROM_QSTR(MP_QSTR_toggle), MP_ROM_PTR(&toggle_obj)},
    {MP_ROM_QSTR(MP_QSTR_irq), MP_ROM_PTR(&irq_obj)},
    {MP_ROM_QSTR(MP_QSTR_wait_edge), MP_ROM_PTR(&wait_edge_obj)},
    {MP_ROM_QSTR(MP_QSTR_board), MP_ROM_PTR(&board_pins)},
    {MP_ROM_QSTR(MP_QSTR_DRIVE_0), MP_ROM_INT(0)},
    {MP_ROM_QSTR(MP_QSTR_DRIVE_1), MP_ROM_INT(1)},
    {MP_ROM_QSTR(MP_QSTR_DRIVE_2), MP_ROM_INT(2)},
    {MP_ROM_QSTR(MP_QSTR_DRIVE_3), MP_ROM_INT(3)},
    {MP_ROM_QSTR(MP_QSTR_IN), MP_ROM_INT(GPIO_IN)},
    {MP_ROM_QSTR(MP_QSTR_OUT), MP_ROM_INT(GPIO_OUT)},
    {MP_ROM_QSTR(MP_QSTR_OPEN_DRAIN), MP_ROM_INT(GPIO_OPEN_DRAIN)},
    {MP_ROM_QSTR(MP_QSTR_PULL_UP), MP_ROM_INT(GPIO_PULL_UP)},
    {MP_ROM_QSTR(MP_QSTR_PULL_DOWN), MP_ROM_INT(GPIO_PULL_DOWN)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_RISING), MP_ROM_INT(GPIO_RISING)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_FALLING), MP_ROM_INT(GPIO_FALLING)},
};
static MP_DEFINE_CONST_DICT(pin_methods, pin_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_gpio_pin_type, MP_QSTR_Pin, MP_TYPE_FLAG_NONE, make_new,
                         pin_make_new, print, pin_print, call, pin_call, protocol, &pin_protocol,
                         locals_dict, &pin_methods);
