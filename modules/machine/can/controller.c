/* machine.CAN: joining and leaving a bus, its timing, and its errors. */
#include "modules/machine/can/controller.h"

#include <stdio.h>
#include <string.h>

#include "lib/timer.h"
#include "modules/machine/settings.h"
#include "runtime/app.h"

#define DRIVER_PATIENCE_NS (10 * NS_PER_S)
#define ARGUMENTS_MAX 7

MP_REGISTER_ROOT_POINTER(void *can_roots);

controller_t *can_controller(uint32_t number)
{
    controller_t **made = (controller_t **)MP_STATE_PORT(can_roots);
    return made != NULL ? made[number - 1] : NULL;
}

controller_t *can_require_open(mp_obj_t self)
{
    controller_t *controller = MP_OBJ_TO_PTR(self);
    if (!controller->is_open) {
        raise_with_cause(EINVAL, "this CAN controller is stopped; call init()");
    }
    return controller;
}

/* Of a list that the caller lends for a result. They are good until Python code next runs. */
mp_obj_t *can_list_items(mp_obj_t list, size_t count)
{
    size_t length;
    mp_obj_t *items;
    if (!mp_obj_is_exact_type(list, &mp_type_list)) {
        mp_raise_TypeError(MP_ERROR_TEXT("the result can only be put in a list"));
    }
    mp_obj_get_array(list, &length, &items);
    if (length < count) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("the list needs %d items"),
                          (int)count);
    }
    return items;
}

static mp_obj_t as_result(mp_obj_t list, size_t count, mp_obj_t *values)
{
    if (list == mp_const_none) {
        return mp_obj_new_list(count, values);
    }
    memcpy((void *)can_list_items(list, count), (const void *)values, count * sizeof(*values));
    return list;
}

static void await_driver(const controller_t *self)
{
    uint64_t deadline_ns = timer_now_ns() + DRIVER_PATIENCE_NS;
    uint32_t asked = self->bus->news->asked;
    for (bool is_late = false; can_is_before(self->bus->news->answered, asked);) {
        if (is_late) {
            char cause[48];
            snprintf(cause, sizeof(cause), "the driver of can%d does not answer", self->number);
            raise_with_cause(ETIMEDOUT, cause);
        }
        wait_interruptibly(deadline_ns);
        is_late = timer_now_ns() >= deadline_ns;
    }
}

/* The virtualiser has withdrawn all frames. Calls that wait must hear of that, but no handler. */
static void start_afresh(controller_t *self)
{
    const struct can_news *news = self->bus->news;
    can_free_slots(self);
    events_note();
    self->irq.unannounced_slots = self->irq.unreported_slots = 0;
    self->lost_at_start = news->lost;
    for (size_t index = 0; index < SEVERITIES; index++) {
        self->entered_at_start[index] = news->errors.entered[index];
    }
}

static can_settings_t parse_settings(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    enum {
        BITRATE,
        MODE,
        SAMPLE_POINT,
        SJW,
        TSEG1,
        TSEG2
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_bitrate, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_mode, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(CAN_MODE_NORMAL)}},
        {MP_QSTR_sample_point, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(CAN_USUAL_SAMPLE_POINT)}},
        {MP_QSTR_sjw, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(1)}},
        {MP_QSTR_tseg1, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_tseg2, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count, arguments, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    can_settings_t settings = {
        .bitrate = within(given[BITRATE].u_obj, 1, CAN_BITRATE_MAX, "bitrate"),
        .mode = within(given[MODE].u_obj, CAN_MODE_NORMAL, CAN_MODE_SILENT_LOOPBACK, "mode"),
        .sample_point = within(given[SAMPLE_POINT].u_obj, 1, 99, "sample_point"),
        .sjw = within(given[SJW].u_obj, 1, CAN_SJW_MAX, "sjw"),
    };
    if ((given[TSEG1].u_obj == mp_const_none) != (given[TSEG2].u_obj == mp_const_none)) {
        mp_raise_ValueError(MP_ERROR_TEXT("give both tseg1 and tseg2, or neither"));
    }
    if (given[TSEG1].u_obj != mp_const_none) {
        settings.tseg1 = within(given[TSEG1].u_obj, 1, CAN_TSEG1_MAX, "tseg1");
        settings.tseg2 = within(given[TSEG2].u_obj, 1, CAN_TSEG2_MAX, "tseg2");
    }
    return settings;
}

static mp_obj_t controller_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    controller_t *self = MP_OBJ_TO_PTR(arguments[0]);
    can_settings_t settings = parse_settings(count - 1, arguments + 1, keywords);
    int result = can_open(self->bus, &settings);
    if (result == -EPERM) {
        char cause[200];
        snprintf(cause, sizeof(cause),
                 "this app can join can%d only in MODE_NORMAL at %u bits a second; to change that, "
                 "set bitrate or configure = true in its grant",
                 self->number, (unsigned)self->bus->news->bitrate);
        raise_with_cause(EPERM, cause);
    }
    if (result < 0) {
        mp_raise_msg_varg(
            &mp_type_ValueError, MP_ERROR_TEXT("the clock of can%d cannot make %d bits a second%s"),
            self->number, (int)settings.bitrate, settings.tseg1 != 0 ? " with these segments" : "");
    }
    start_afresh(self);
    self->lost_at_recv = self->lost_at_start;
    self->is_open = true;
    await_driver(self);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, controller_init);

static mp_obj_t controller_deinit(mp_obj_t self_in)
{
    controller_t *self = MP_OBJ_TO_PTR(self_in);
    can_close(self->bus);
    start_afresh(self);
    self->is_open = false;
    self->irq.trigger = 0;
    self->irq.handler = mp_const_none;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(deinit_obj, controller_deinit);

static mp_obj_t controller_restart(mp_obj_t self_in)
{
    controller_t *self = can_require_open(self_in);
    can_restart(self->bus);
    start_afresh(self);
    await_driver(self);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(restart_obj, controller_restart);

static mp_obj_t controller_state(mp_obj_t self_in)
{
    const controller_t *self = MP_OBJ_TO_PTR(self_in);
    return MP_OBJ_NEW_SMALL_INT(self->is_open ? self->bus->news->errors.state : CAN_STOPPED);
}
static MP_DEFINE_CONST_FUN_OBJ_1(state_obj, controller_state);

static mp_obj_t controller_get_counters(size_t count, const mp_obj_t *arguments)
{
    const controller_t *self = can_require_open(arguments[0]);
    can_measure(self->bus);
    await_driver(self);
    const struct can_news *news = self->bus->news;
    mp_obj_t values[] = {
        MP_OBJ_NEW_SMALL_INT(news->errors.transmit),
        MP_OBJ_NEW_SMALL_INT(news->errors.receive),
        MP_OBJ_NEW_SMALL_INT(news->errors.entered[0] - self->entered_at_start[0]),
        MP_OBJ_NEW_SMALL_INT(news->errors.entered[1] - self->entered_at_start[1]),
        MP_OBJ_NEW_SMALL_INT(news->errors.entered[2] - self->entered_at_start[2]),
        MP_OBJ_NEW_SMALL_INT(__builtin_popcount(can_waiting_slots(self->bus))),
        MP_OBJ_NEW_SMALL_INT(can_received_count(self->bus)),
        MP_OBJ_NEW_SMALL_INT(news->lost - self->lost_at_start),
    };
    return as_result(count > 1 ? arguments[1] : mp_const_none, MP_ARRAY_SIZE(values), values);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(get_counters_obj, 1, 2, controller_get_counters);

static mp_obj_t controller_get_timings(size_t count, const mp_obj_t *arguments)
{
    const struct can_news *news = ((controller_t *)MP_OBJ_TO_PTR(arguments[0]))->bus->news;
    can_timing_t timing = {.word = news->timing};
    mp_obj_t values[] = {
        MP_OBJ_NEW_SMALL_INT(news->bitrate),
        MP_OBJ_NEW_SMALL_INT(timing.sjw),
        MP_OBJ_NEW_SMALL_INT(timing.tseg1),
        MP_OBJ_NEW_SMALL_INT(timing.tseg2),
        mp_const_none,
        mp_const_none,
    };
    return as_result(count > 1 ? arguments[1] : mp_const_none, MP_ARRAY_SIZE(values), values);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(get_timings_obj, 1, 2, controller_get_timings);

static void forget_controllers(void)
{
    MP_STATE_PORT(can_roots) = NULL;
}

static mp_obj_t controller_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                                    const mp_obj_t *arguments)
{
    static python_part_t part = {.stop = forget_controllers};
    (void)type;
    mp_arg_check_num(count, keywords, 0, ARGUMENTS_MAX, true);
    mp_map_t settings;
    mp_obj_t id = split_off_id(count, keywords, arguments, &settings);
    if (id == MP_OBJ_NULL) {
        mp_raise_TypeError(MP_ERROR_TEXT("give the bus and its bitrate, as in CAN(1, 500_000)"));
    }
    const can_client_config_t *config = app_part("can");
    uint8_t number = within(id, 1, config->last_bus, "the number of a CAN bus on this board");
    if (can_find(number) == NULL) {
        raise_not_granted("can",
                          "this app is not granted can%d: use --can %d, or add can = "
                          "{ bus = %d, receive = [...], send = [...] } to system.toml",
                          number, number, number);
    }
    if (MP_STATE_PORT(can_roots) == NULL) {
        python_register(&part);
        MP_STATE_PORT(can_roots) = (void *)m_new0(controller_t *, CAN_BUSES_MAX);
    }
    if (can_controller(number) == NULL) {
        controller_t *made = m_new_obj(controller_t);
        *made = (controller_t){{&machine_can_bus_type}, .bus = can_find(number), .number = number};
        made->irq.handler = mp_const_none;
        ((controller_t **)MP_STATE_PORT(can_roots))[number - 1] = made;
    }
    mp_obj_t given[ARGUMENTS_MAX] = {MP_OBJ_FROM_PTR(can_controller(number))};
    for (size_t index = 1; index < count; index++) {
        given[index] = arguments[index];
    }
    controller_init(MAX(count, 1), given, &settings);
    return given[0];
}

static void controller_print(const mp_print_t *print, mp_obj_t self_in, mp_print_kind_t kind)
{
    static const qstr modes[] = {MP_QSTR_MODE_NORMAL, MP_QSTR_MODE_SLEEP, MP_QSTR_MODE_LOOPBACK,
                                 MP_QSTR_MODE_SILENT, MP_QSTR_MODE_SILENT_LOOPBACK};
    (void)kind;
    const controller_t *self = MP_OBJ_TO_PTR(self_in);
    const struct can_news *news = self->bus->news;
    can_timing_t timing = {.word = news->timing};
    mp_printf(print, "CAN(%d, bitrate=%d, mode=CAN.%q, sjw=%d, tseg1=%d, tseg2=%d)", self->number,
              (int)news->bitrate, modes[news->mode], timing.sjw, timing.tseg1, timing.tseg2);
}

static mp_uint_t controller_ioctl(mp_obj_t object, mp_uint_t request, uintptr_t wanted, int *error)
{
    controller_t *self = MP_OBJ_TO_PTR(object);
    if (!self->is_open) {
        return answer_poll(request, wanted, MP_STREAM_POLL_HUP, error);
    }
    unsigned ready = can_received_count(self->bus) > 0 ? MP_STREAM_POLL_RD : 0;
    if (self->bus->news->errors.state == CAN_BUS_OFF) {
        ready |= MP_STREAM_POLL_ERR;
    } else if (can_free_slots(self) != 0) {
        ready |= MP_STREAM_POLL_WR;
    }
    return answer_poll(request, wanted, ready, error);
}

static const mp_stream_p_t controller_protocol = {.ioctl = controller_ioctl};

static const mp_rom_map_elem_t controller_members_table[] = {
    {MP_ROM_QSTR(MP_QSTR_send), MP_ROM_PTR(&can_send_obj)},
    {MP_ROM_QSTR(MP_QSTR_recv), MP_ROM_PTR(&can_recv_obj)},
    {MP_ROM_QSTR(MP_QSTR_asend), MP_ROM_PTR(&can_asend_obj)},
    {MP_ROM_QSTR(MP_QSTR_arecv), MP_ROM_PTR(&can_arecv_obj)},
    {MP_ROM_QSTR(MP_QSTR_irq), MP_ROM_PTR(&can_irq_obj)},
    {MP_ROM_QSTR(MP_QSTR_cancel_send), MP_ROM_PTR(&can_cancel_send_obj)},
    {MP_ROM_QSTR(MP_QSTR_set_filters), MP_ROM_PTR(&can_set_filters_obj)},
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_deinit), MP_ROM_PTR(&deinit_obj)},
    {MP_ROM_QSTR(MP_QSTR_restart), MP_ROM_PTR(&restart_obj)},
    {MP_ROM_QSTR(MP_QSTR_state), MP_ROM_PTR(&state_obj)},
    {MP_ROM_QSTR(MP_QSTR_get_counters), MP_ROM_PTR(&get_counters_obj)},
    {MP_ROM_QSTR(MP_QSTR_get_timings), MP_ROM_PTR(&get_timings_obj)},
    {MP_ROM_QSTR(MP_QSTR_TX_QUEUE_LEN), MP_ROM_INT(CAN_SLOTS)},
    {MP_ROM_QSTR(MP_QSTR_FILTERS_MAX), MP_ROM_INT(CAN_FILTERS_MAX)},
    CAN_SETTINGS,
    {MP_ROM_QSTR(MP_QSTR_STATE_STOPPED), MP_ROM_INT(CAN_STOPPED)},
    {MP_ROM_QSTR(MP_QSTR_STATE_ACTIVE), MP_ROM_INT(CAN_ACTIVE)},
    {MP_ROM_QSTR(MP_QSTR_STATE_WARNING), MP_ROM_INT(CAN_WARNING)},
    {MP_ROM_QSTR(MP_QSTR_STATE_PASSIVE), MP_ROM_INT(CAN_PASSIVE)},
    {MP_ROM_QSTR(MP_QSTR_STATE_BUS_OFF), MP_ROM_INT(CAN_BUS_OFF)},
    {MP_ROM_QSTR(MP_QSTR_FLAG_RTR), MP_ROM_INT(FLAG_RTR)},
    {MP_ROM_QSTR(MP_QSTR_FLAG_EXT_ID), MP_ROM_INT(FLAG_EXT_ID)},
    {MP_ROM_QSTR(MP_QSTR_FLAG_UNORDERED), MP_ROM_INT(FLAG_UNORDERED)},
    {MP_ROM_QSTR(MP_QSTR_RECV_ERR_FULL), MP_ROM_INT(RECV_ERR_FULL)},
    {MP_ROM_QSTR(MP_QSTR_RECV_ERR_OVERRUN), MP_ROM_INT(RECV_ERR_OVERRUN)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_RX), MP_ROM_INT(IRQ_RX)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_TX), MP_ROM_INT(IRQ_TX)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_STATE), MP_ROM_INT(IRQ_STATE)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_TX_FAILED), MP_ROM_INT(IRQ_TX_FAILED)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_TX_IDX_SHIFT), MP_ROM_INT(IRQ_TX_IDX_SHIFT)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_TX_IDX_MASK), MP_ROM_INT(IRQ_TX_IDX_MASK)},
};
static MP_DEFINE_CONST_DICT(controller_members, controller_members_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_can_bus_type, MP_QSTR_CAN, MP_TYPE_FLAG_NONE, make_new,
                         controller_make_new, print, controller_print, protocol,
                         &controller_protocol, locals_dict, &controller_members);
