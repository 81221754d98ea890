/* _thread.LockType and _thread.RLock. Those who wait for a lock get it in the order that they came.
 */
#include "modules/thread/thread_locks.h"

#include "micropython-port/module.h"

#include "lib/timer.h"
#include "micropython-port/threads.h"

typedef struct {
    mp_obj_base_t base;
    struct waiter *first;
    mp_uint_t count; /* of acquisitions: at most 1, unless it is an RLock */
    mp_uint_t owner; /* of an RLock; 0 for none */
} lock_t;

/* On the stack of the thread that waits, so that a wait needs no heap. */
typedef struct waiter {
    nlr_jump_callback_node_t on_exception;
    struct waiter *next;
    lock_t *lock;
    thread_t *thread;
} waiter_t;

static mp_uint_t own_ident(void)
{
    return thread_values(thread_current())->ident;
}

static waiter_t **link_to(lock_t *lock, const waiter_t *waiter)
{
    waiter_t **link = &lock->first;
    while (*link != waiter) {
        link = &(*link)->next;
    }
    return link;
}

static void wake_first(const lock_t *lock)
{
    if (lock->count == 0 && lock->first != NULL) {
        thread_wake(lock->first->thread);
    }
}

static void stop_waiting(void *node)
{
    const waiter_t *waiter = node;
    *link_to(waiter->lock, waiter) = waiter->next;
    wake_first(waiter->lock);
}

/* A callback takes the place of the thread that it interrupts, which could not go before it. */
static bool is_free_for_us(const lock_t *lock)
{
    return lock->count == 0 && (lock->first == NULL || lock->first->thread == thread_current());
}

static bool take_if_free(lock_t *lock)
{
    bool is_free = lock->count == 0;
    lock->count += is_free;
    return is_free;
}

static bool take(lock_t *lock, uint64_t timeout_ns)
{
    if (timeout_ns == 0 || is_free_for_us(lock)) {
        return take_if_free(lock);
    }
    if (!threads_can_take_turns()) {
        if (!take_if_free(lock)) {
            mp_raise_msg(&mp_type_RuntimeError,
                         MP_ERROR_TEXT("a finaliser cannot wait for a lock"));
        }
        return true;
    }
    uint64_t deadline_ns = timer_add_ns(timer_now_ns(), timeout_ns);
    waiter_t waiter = {.lock = lock, .thread = thread_current()};
    *link_to(lock, NULL) = &waiter;
    nlr_push_jump_callback(&waiter.on_exception, stop_waiting);
    do {
        wait_as(WAIT_FOR_LOCK, deadline_ns);
    } while (!is_free_for_us(lock) && timer_now_ns() < deadline_ns);
    bool is_taken = take_if_free(lock);
    nlr_pop_jump_callback(true);
    return is_taken;
}

static void give_up(lock_t *lock)
{
    lock->count = lock->owner = 0;
    wake_first(lock);
}

/* From the arguments of acquire(blocking=True, timeout=-1). */
static uint64_t timeout_ns_of(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    if (count == 1 && keywords->used == 0) {
        return TIME_NEVER;
    }
    static const mp_arg_t allowed[] = {
        {MP_QSTR_blocking, MP_ARG_BOOL, {.u_bool = true}},
        {MP_QSTR_timeout, MP_ARG_OBJ, {.u_obj = MP_OBJ_NEW_SMALL_INT(-1)}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    mp_float_t seconds = mp_obj_get_float(given[1].u_obj);
    if (seconds == -1) {
        return given[0].u_bool ? TIME_NEVER : 0;
    }
    if (!given[0].u_bool) {
        mp_raise_ValueError(MP_ERROR_TEXT("can't specify a timeout for a non-blocking call"));
    }
    if (!(seconds >= 0)) {
        mp_raise_ValueError(MP_ERROR_TEXT("timeout value must be a non-negative number"));
    }
    if (seconds > LOCK_TIMEOUT_MAX_S) {
        mp_raise_msg(&mp_type_OverflowError, MP_ERROR_TEXT("timeout value is too large"));
    }
    return (uint64_t)(seconds * NS_PER_S);
}

static mp_obj_t lock_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                              const mp_obj_t *arguments)
{
    (void)arguments;
    mp_arg_check_num(count, keywords, 0, 0, false);
    lock_t *lock = m_new_obj(lock_t);
    *lock = (lock_t){.base = {type}};
    return MP_OBJ_FROM_PTR(lock);
}

static void lock_print(const mp_print_t *print, mp_obj_t self, mp_print_kind_t kind)
{
    (void)kind;
    const lock_t *lock = MP_OBJ_TO_PTR(self);
    mp_printf(print, "<%s _thread.%q object ", lock->count > 0 ? "locked" : "unlocked",
              (qstr)lock->base.type->name);
    if (lock->base.type == &thread_rlock_type) {
        mp_printf(print, "owner=%u count=%u ", (unsigned)lock->owner, (unsigned)lock->count);
    }
    mp_printf(print, "at 0x%p>", lock);
}

static mp_obj_t lock_acquire(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    uint64_t timeout_ns = timeout_ns_of(count, arguments, keywords);
    return mp_obj_new_bool(take(MP_OBJ_TO_PTR(arguments[0]), timeout_ns));
}
static MP_DEFINE_CONST_FUN_OBJ_KW(lock_acquire_obj, 1, lock_acquire);

/* __exit__ is the same, and ignores its arguments. */
static mp_obj_t lock_release(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    lock_t *lock = MP_OBJ_TO_PTR(arguments[0]);
    if (lock->count == 0) {
        mp_raise_msg(&mp_type_RuntimeError, MP_ERROR_TEXT("release unlocked lock"));
    }
    give_up(lock);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(lock_release_obj, 1, 1, lock_release);
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(lock_exit_obj, 1, 4, lock_release);

static mp_obj_t lock_locked(mp_obj_t self)
{
    return mp_obj_new_bool(((const lock_t *)MP_OBJ_TO_PTR(self))->count > 0);
}
static MP_DEFINE_CONST_FUN_OBJ_1(lock_locked_obj, lock_locked);

static const mp_rom_map_elem_t lock_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR___enter__), MP_ROM_PTR(&lock_acquire_obj)},
    {MP_ROM_QSTR(MP_QSTR___exit__), MP_ROM_PTR(&lock_exit_obj)},
    {MP_ROM_QSTR(MP_QSTR_acquire), MP_ROM_PTR(&lock_acquire_obj)},
    {MP_ROM_QSTR(MP_QSTR_release), MP_ROM_PTR(&lock_release_obj)},
    {MP_ROM_QSTR(MP_QSTR_locked), MP_ROM_PTR(&lock_locked_obj)},
};
static MP_DEFINE_CONST_DICT(lock_methods, lock_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(thread_lock_type, MP_QSTR_lock, MP_TYPE_FLAG_NONE, make_new, lock_make_new,
                         print, lock_print, locals_dict, &lock_methods);

static mp_obj_t rlock_acquire(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    lock_t *lock = MP_OBJ_TO_PTR(arguments[0]);
    uint64_t timeout_ns = timeout_ns_of(count, arguments, keywords);
    if (lock->owner == own_ident()) {
        lock->count++;
    } else if (take(lock, timeout_ns)) {
        lock->owner = own_ident();
    }
    return mp_obj_new_bool(lock->owner == own_ident());
}
static MP_DEFINE_CONST_FUN_OBJ_KW(rlock_acquire_obj, 1, rlock_acquire);

static lock_t *owned(mp_obj_t self)
{
    lock_t *lock = MP_OBJ_TO_PTR(self);
    if (lock->owner != own_ident()) {
        mp_raise_msg(&mp_type_RuntimeError, MP_ERROR_TEXT("cannot release un-acquired lock"));
    }
    return lock;
}

static mp_obj_t rlock_release(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    lock_t *lock = owned(arguments[0]);
    if (--lock->count == 0) {
        give_up(lock);
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(rlock_release_obj, 1, 1, rlock_release);
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(rlock_exit_obj, 1, 4, rlock_release);

/* The next four are what threading.Condition asks of a lock. */
static mp_obj_t rlock_recursion_count(mp_obj_t self)
{
    const lock_t *lock = MP_OBJ_TO_PTR(self);
    return mp_obj_new_int_from_uint(lock->owner == own_ident() ? lock->count : 0);
}
static MP_DEFINE_CONST_FUN_OBJ_1(rlock_recursion_count_obj, rlock_recursion_count);

static mp_obj_t rlock_is_owned(mp_obj_t self)
{
    return mp_obj_new_bool(((const lock_t *)MP_OBJ_TO_PTR(self))->owner == own_ident());
}
static MP_DEFINE_CONST_FUN_OBJ_1(rlock_is_owned_obj, rlock_is_owned);

static mp_obj_t rlock_release_save(mp_obj_t self)
{
    lock_t *lock = owned(self);
    mp_obj_t count = mp_obj_new_int_from_uint(lock->count);
    give_up(lock);
    return count;
}
static MP_DEFINE_CONST_FUN_OBJ_1(rlock_release_save_obj, rlock_release_save);

static mp_obj_t rlock_acquire_restore(mp_obj_t self, mp_obj_t saved)
{
    lock_t *lock = MP_OBJ_TO_PTR(self);
    mp_int_t count = mp_obj_get_int(saved);
    take(lock, TIME_NEVER);
    lock->owner = own_ident();
    lock->count = MAX(count, 1);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(rlock_acquire_restore_obj, rlock_acquire_restore);

static const mp_rom_map_elem_t rlock_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR___enter__), MP_ROM_PTR(&rlock_acquire_obj)},
    {MP_ROM_QSTR(MP_QSTR___exit__), MP_ROM_PTR(&rlock_exit_obj)},
    {MP_ROM_QSTR(MP_QSTR_acquire), MP_ROM_PTR(&rlock_acquire_obj)},
    {MP_ROM_QSTR(MP_QSTR_release), MP_ROM_PTR(&rlock_release_obj)},
    {MP_ROM_QSTR(MP_QSTR_locked), MP_ROM_PTR(&lock_locked_obj)},
    {MP_ROM_QSTR(MP_QSTR__recursion_count), MP_ROM_PTR(&rlock_recursion_count_obj)},
    {MP_ROM_QSTR(MP_QSTR__is_owned), MP_ROM_PTR(&rlock_is_owned_obj)},
    {MP_ROM_QSTR(MP_QSTR__release_save), MP_ROM_PTR(&rlock_release_save_obj)},
    {MP_ROM_QSTR(MP_QSTR__acquire_restore), MP_ROM_PTR(&rlock_acquire_restore_obj)},
};
static MP_DEFINE_CONST_DICT(rlock_methods, rlock_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(thread_rlock_type, MP_QSTR_RLock, MP_TYPE_FLAG_NONE, make_new,
                         lock_make_new, print, lock_print, locals_dict, &rlock_methods);
