/*
 * Option 20 of MicroPython's sockets: a handler that is scheduled when its socket can be read.
 *
 * It is called again for as long as it takes something and more is there. One that takes nothing
 * is left alone until there is news, so it cannot keep the app awake.
 */
#include "modules/socket/socket.h"

typedef struct callback {
    struct callback *next;
    socket_obj_t *owner;
    mp_obj_t handler;
    bool is_scheduled;
} callback_t;

/* These are tracked allocations, so a socket with a handler lives on if the program drops it. */
static callback_t *callbacks;
static bool has_news;

static void note_news(net_watcher_t *unused)
{
    (void)unused;
    has_news = true;
    events_note();
}

static bool is_readable(const callback_t *callback)
{
    net_socket_t *socket = callback->owner->socket;
    return socket != NULL && (socket->kind->readiness(socket) & NET_READABLE) != 0;
}

static callback_t **link_to(const socket_obj_t *owner)
{
    callback_t **link = &callbacks;
    while (*link != NULL && (*link)->owner != owner) {
        link = &(*link)->next;
    }
    return link;
}

static void remove_callback(callback_t **link)
{
    callback_t *callback = *link;
    *link = callback->next;
    m_tracked_free(callback);
}

/* The program may have taken the input meanwhile, and the handler would then block. */
static mp_obj_t run_handler(mp_obj_t self)
{
    callback_t *callback = *link_to(MP_OBJ_TO_PTR(self));
    if (callback != NULL) {
        callback->is_scheduled = false;
        if (is_readable(callback)) {
            mp_call_function_1(callback->handler, self);
        }
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(run_handler_obj, run_handler);

static void schedule_handlers(void)
{
    if (!has_news) {
        return;
    }
    has_news = false;
    for (callback_t **link = &callbacks; *link != NULL;) {
        callback_t *callback = *link;
        if (callback->owner->socket == NULL) {
            remove_callback(link);
            continue;
        }
        if (!callback->is_scheduled && is_readable(callback)) {
            callback->is_scheduled = mp_sched_schedule(MP_OBJ_FROM_PTR(&run_handler_obj),
                                                       MP_OBJ_FROM_PTR(callback->owner));
            has_news |= !callback->is_scheduled;
        }
        link = &callback->next;
    }
}

static void forget_callbacks(void)
{
    while (callbacks != NULL) {
        remove_callback(&callbacks);
    }
}

void socket_set_callback(mp_obj_t self, mp_obj_t handler)
{
    static python_part_t part = {.poll = schedule_handlers, .stop = forget_callbacks};
    static net_watcher_t watcher = {note_news};
    if (handler != mp_const_none && !mp_obj_is_callable(handler)) {
        mp_raise_TypeError(MP_ERROR_TEXT("option 20 takes a function or None"));
    }
    net_socket_t *socket = socket_of(self);
    callback_t **link = link_to(MP_OBJ_TO_PTR(self));
    if (handler == mp_const_none) {
        if (*link != NULL) {
            socket->watcher = NULL;
            remove_callback(link);
        }
        return;
    }
    if (*link == NULL && (*link = m_tracked_calloc(1, sizeof(callback_t))) == NULL) {
        m_malloc_fail(sizeof(callback_t));
    }
    (*link)->owner = MP_OBJ_TO_PTR(self);
    (*link)->handler = handler;
    socket->watcher = &watcher;
    python_register(&part);
    note_news(&watcher);
}
