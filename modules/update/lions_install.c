/* `_lions_install`: the app's link to the receiver of updates. Nothing here waits. */
#include "micropython-port/module.h"

#include "lib/channel_queue.h"
#include "lib/install.h"
#include "lib/timer.h"
#include "runtime/app.h"

typedef struct {
    mp_obj_base_t base;
    const install_config_t *config;
    uint64_t began_ns; /* which names it to the receiver */
    bool wants_room;
} conversation_t;

/* The receiver is not trusted, so its text need not end, nor be UTF-8. */
static mp_obj_t text_of(const volatile char *text, size_t bytes)
{
    vstr_t copy;
    vstr_init(&copy, bytes);
    for (char each; copy.len < bytes && (each = text[copy.len]) != '\0';) {
        vstr_add_byte(&copy, each >= ' ' && each <= '~' ? each : '?');
    }
    return mp_obj_new_str_from_vstr(&copy);
}

static mp_obj_t conversation_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                                      const mp_obj_t *arguments)
{
    (void)arguments;
    mp_arg_check_num(count, keywords, 0, 0, false);
    conversation_t *self = mp_obj_malloc(conversation_t, type);
    self->config = app_part(INSTALL_PART);
    self->began_ns = timer_now_ns();
    self->wants_room = false;
    if (self->config == NULL) {
        raise_with_cause(ENODEV, "this system takes no updates: `lionpy keygen` adds [updates]");
    }
    return MP_OBJ_FROM_PTR(self);
}

static mp_obj_t conversation_put(mp_obj_t object, mp_obj_t kind, mp_obj_t data)
{
    conversation_t *self = MP_OBJ_TO_PTR(object);
    const channel_end_t *end = &self->config->link.requests;
    uint64_t kind_number = mp_obj_get_int(kind);
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(data, &buffer, MP_BUFFER_READ);
    if (buffer.len > INSTALL_DATA_BYTES) {
        raise_with_cause(EMSGSIZE, "the stream gave more than was asked for");
    }
    self->wants_room = !channel_is_ready(end);
    if (!self->wants_room) {
        install_request_t *request = (install_request_t *)channel_slot(end)->data;
        request->conversation = self->began_ns;
        request->kind = kind_number;
        memcpy(request->data, buffer.buf, buffer.len);
        channel_slot(end)->bytes = offsetof(install_request_t, data) + buffer.len;
        channel_advance(end);
    }
    return mp_obj_new_bool(!self->wants_room);
}
static MP_DEFINE_CONST_FUN_OBJ_3(conversation_put_obj, conversation_put);

static bool is_lost(const conversation_t *self)
{
    return self->config->status->restarted_ns >= self->began_ns;
}

/* (version, reason, text), or None. Answers to conversations that were given up are dropped. */
static mp_obj_t conversation_answer(mp_obj_t object)
{
    const conversation_t *self = MP_OBJ_TO_PTR(object);
    const channel_end_t *end = &self->config->link.answers;
    install_answer_t answer = {0};
    for (uint32_t left = end->depth;
         left > 0 && answer.conversation != self->began_ns && channel_is_ready(end); left--) {
        memcpy(&answer, channel_slot(end)->data, sizeof(answer));
        channel_advance(end);
    }
    if (answer.conversation != self->began_ns) {
        if (!is_lost(self)) {
            return mp_const_none;
        }
        memcpy(answer.reason, "interrupted", sizeof("interrupted"));
        strncpy(answer.text, "failed: the receiver of updates was restarted", sizeof(answer.text));
    }
    mp_obj_t items[] = {mp_obj_new_int_from_uint(answer.version),
                        text_of(answer.reason, sizeof(answer.reason)),
                        text_of(answer.text, sizeof(answer.text))};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_1(conversation_answer_obj, conversation_answer);

/* It is readable when put() or answer() is worth another try. */
static mp_uint_t conversation_ioctl(mp_obj_t object, mp_uint_t request, uintptr_t wanted,
                                    int *error)
{
    const conversation_t *self = MP_OBJ_TO_PTR(object);
    const install_link_t *link = &self->config->link;
    bool has_news = channel_is_ready(&link->answers) || is_lost(self) ||
                    (self->wants_room && channel_is_ready(&link->requests));
    return answer_poll(request, wanted, has_news ? MP_STREAM_POLL_RD : 0, error);
}

static const mp_stream_p_t conversation_protocol = {.ioctl = conversation_ioctl};

static const mp_rom_map_elem_t conversation_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_answer), MP_ROM_PTR(&conversation_answer_obj)},
    {MP_ROM_QSTR(MP_QSTR_put), MP_ROM_PTR(&conversation_put_obj)},
};
static MP_DEFINE_CONST_DICT(conversation_methods, conversation_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(conversation_type, MP_QSTR_Conversation, MP_TYPE_FLAG_NONE,
                                make_new, conversation_make_new, protocol, &conversation_protocol,
                                locals_dict, &conversation_methods);

/* (share, failures, news), or None if the board does not poll. */
static mp_obj_t install_pull_status(void)
{
    const install_config_t *config = app_part(INSTALL_PART);
    if (config == NULL || !config->polls) {
        return mp_const_none;
    }
    pull_status_t status = config->status->pull[config->status->newest & 1];
    mp_obj_t items[] = {mp_obj_new_int_from_uint(status.share),
                        mp_obj_new_int_from_uint(status.failures),
                        text_of(status.news, sizeof(status.news))};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_0(install_pull_status_obj, install_pull_status);

static const mp_rom_map_elem_t install_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_install)},
    {MP_ROM_QSTR(MP_QSTR_Conversation), MP_ROM_PTR(&conversation_type)},
    {MP_ROM_QSTR(MP_QSTR_pull_status), MP_ROM_PTR(&install_pull_status_obj)},
    {MP_ROM_QSTR(MP_QSTR_START_BYTES), MP_ROM_INT(INSTALL_START_BYTES)},
    {MP_ROM_QSTR(MP_QSTR_DATA_BYTES), MP_ROM_INT(INSTALL_DATA_BYTES)},
    {MP_ROM_QSTR(MP_QSTR_START), MP_ROM_INT(INSTALL_START)},
    {MP_ROM_QSTR(MP_QSTR_MORE), MP_ROM_INT(INSTALL_MORE)},
    {MP_ROM_QSTR(MP_QSTR_END), MP_ROM_INT(INSTALL_END)},
    {MP_ROM_QSTR(MP_QSTR_ABANDON), MP_ROM_INT(INSTALL_ABANDON)},
    {MP_ROM_QSTR(MP_QSTR_POLL_NOW), MP_ROM_INT(INSTALL_POLL_NOW)},
};
static MP_DEFINE_CONST_DICT(install_globals, install_globals_table);

const mp_obj_module_t lions_install_module = {{&mp_type_module}, (mp_obj_dict_t *)&install_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_install, lions_install_module);
