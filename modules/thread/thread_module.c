/* The module `_thread`. What only `threading` needs of it is in Python. */
#include "micropython-port/module.h"

#include "micropython-port/module_extras.h"
#include "micropython-port/reports.h"
#include "micropython-port/threads.h"
#include "modules/thread/thread_locks.h"

/* Programs for small boards ask for a few KiB, in which this interpreter could make few calls. */
#define STACK_BYTES_MIN ((mp_int_t)80 * 1024)
#define STACK_BYTES_MAX ((mp_int_t)16 * 1024 * 1024)

typedef struct {
    mp_obj_t function;
    size_t count, keywords;
    mp_obj_t arguments[]; /* as mp_call_function_n_kw takes them */
} call_t;

static mp_int_t chosen_stack_bytes;

static void make_call(const call_t *call)
{
    mp_call_function_n_kw(call->function, call->count, call->keywords, call->arguments);
}

static void call_ending(const call_t *call)
{
    (void)call;
    thread_call_ending();
}

/* `pair` is the thread's function, whose repr() may raise, and its exception. */
static void print_failure(const mp_print_t *print, mp_obj_t pair)
{
    const mp_obj_t *items = MP_OBJ_TO_PTR(pair);
    mp_print_str(print, "Unhandled exception in thread started by ");
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        mp_obj_print_helper(print, items[0], PRINT_REPR);
        nlr_pop();
    }
    mp_print_str(print, "\n");
    mp_obj_print_exception(print, items[1]);
}

static void run_step(void (*step)(const call_t *), const call_t *call)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        step(call);
        nlr_pop();
    } else if (!mp_obj_exception_match(handler.ret_val, &mp_type_SystemExit)) {
        io_report(print_failure, (mp_obj_t[]){call->function, handler.ret_val});
    }
}

static void run(void *call)
{
    run_step(make_call, call);
    run_step(call_ending, call);
}

static call_t *new_call(mp_obj_t function, mp_obj_t arguments, mp_obj_t keywords)
{
    if (!mp_obj_is_callable(function)) {
        mp_raise_TypeError(MP_ERROR_TEXT("first arg must be callable"));
    }
    if (keywords != MP_OBJ_NULL && !mp_obj_is_exact_type(keywords, &mp_type_dict)) {
        mp_raise_TypeError(MP_ERROR_TEXT("expecting a dict for keyword args"));
    }
    const mp_map_t *named =
        keywords != MP_OBJ_NULL ? mp_obj_dict_get_map(keywords) : &mp_const_empty_map;
    size_t count;
    mp_obj_t *items;
    mp_obj_get_array(arguments, &count, &items);
    call_t *call = m_new_obj_var(call_t, arguments, mp_obj_t, count + 2 * named->used);
    *call = (call_t){function, count, named->used};
    for (size_t index = 0; index < count; index++) {
        call->arguments[index] = items[index];
    }
    for (size_t slot = 0; slot < named->alloc; slot++) {
        if (mp_map_slot_is_filled(named, slot)) {
            call->arguments[count++] = MP_OBJ_NEW_QSTR(mp_obj_str_get_qstr(named->table[slot].key));
            call->arguments[count++] = named->table[slot].value;
        }
    }
    return call;
}

static mp_obj_t start_new_thread(size_t count, const mp_obj_t *arguments)
{
    call_t *call = new_call(arguments[0], arguments[1], count > 2 ? arguments[2] : MP_OBJ_NULL);
    thread_t *thread = thread_start(run, call, MAX(chosen_stack_bytes, STACK_BYTES_MIN));
    if (thread == NULL && threads_count() == THREADS_MAX) {
        raise_with_cause(EAGAIN, "an app can have only " MP_STRINGIFY(THREADS_MAX) " threads");
    }
    if (thread == NULL) {
        raise_with_cause(ENOMEM, "the heap has no room for another thread's stack");
    }
    return mp_obj_new_int_from_uint(thread_values(thread)->ident);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(start_new_thread_obj, 2, 3, start_new_thread);

static void forget_stack_size(void)
{
    chosen_stack_bytes = 0;
}

static mp_obj_t stack_size(size_t count, const mp_obj_t *arguments)
{
    static python_part_t part = {.stop = forget_stack_size};
    python_register(&part);
    mp_int_t old_bytes = chosen_stack_bytes, bytes = count > 0 ? mp_obj_get_int(arguments[0]) : 0;
    if (bytes < 0 || bytes > STACK_BYTES_MAX) {
        mp_raise_ValueError(MP_ERROR_TEXT("a stack's size is from 0 to 16 MiB"));
    }
    chosen_stack_bytes = bytes;
    return MP_OBJ_NEW_SMALL_INT(old_bytes);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(stack_size_obj, 0, 1, stack_size);

static mp_obj_t allocate_lock(void)
{
    return mp_call_function_0(MP_OBJ_FROM_PTR(&thread_lock_type));
}
static MP_DEFINE_CONST_FUN_OBJ_0(allocate_lock_obj, allocate_lock);

static mp_obj_t get_ident(void)
{
    return mp_obj_new_int_from_uint(thread_values(thread_current())->ident);
}
static MP_DEFINE_CONST_FUN_OBJ_0(get_ident_obj, get_ident);

static mp_obj_t get_main_ident(void)
{
    return MP_OBJ_NEW_SMALL_INT(THREAD_MAIN_IDENT);
}
static MP_DEFINE_CONST_FUN_OBJ_0(get_main_ident_obj, get_main_ident);

static mp_obj_t exit_thread(void)
{
    mp_raise_type(&mp_type_SystemExit);
}
static MP_DEFINE_CONST_FUN_OBJ_0(exit_obj, exit_thread);

static mp_obj_t interrupt_main(void)
{
    threads_interrupt_main();
    if (thread_is_main()) {
        mp_handle_pending(true);
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_0(interrupt_main_obj, interrupt_main);

static mp_obj_t count_threads(void)
{
    return MP_OBJ_NEW_SMALL_INT(threads_count());
}
static MP_DEFINE_CONST_FUN_OBJ_0(count_obj, count_threads);

static mp_obj_t storage(void)
{
    thread_values_t *values = thread_values(thread_current());
    if (values->storage == MP_OBJ_NULL) {
        values->storage = mp_obj_new_dict(0);
    }
    return values->storage;
}
static MP_DEFINE_CONST_FUN_OBJ_0(storage_obj, storage);

static mp_obj_t at_end(mp_obj_t function)
{
    thread_values(thread_current())->at_end = function;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(at_end_obj, at_end);

static mp_obj_t at_end_of_main(mp_obj_t function)
{
    thread_values(thread_main())->at_end = function;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(at_end_of_main_obj, at_end_of_main);

static const mp_rom_map_elem_t thread_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__thread)},
    {MP_ROM_QSTR(MP_QSTR_start_new_thread), MP_ROM_PTR(&start_new_thread_obj)},
    {MP_ROM_QSTR(MP_QSTR_stack_size), MP_ROM_PTR(&stack_size_obj)},
    {MP_ROM_QSTR(MP_QSTR_allocate_lock), MP_ROM_PTR(&allocate_lock_obj)},
    {MP_ROM_QSTR(MP_QSTR_LockType), MP_ROM_PTR(&thread_lock_type)},
    {MP_ROM_QSTR(MP_QSTR_RLock), MP_ROM_PTR(&thread_rlock_type)},
    {MP_ROM_QSTR(MP_QSTR_get_ident), MP_ROM_PTR(&get_ident_obj)},
    {MP_ROM_QSTR(MP_QSTR_get_native_id), MP_ROM_PTR(&get_ident_obj)},
    {MP_ROM_QSTR(MP_QSTR_exit), MP_ROM_PTR(&exit_obj)},
    {MP_ROM_QSTR(MP_QSTR_interrupt_main), MP_ROM_PTR(&interrupt_main_obj)},
    {MP_ROM_QSTR(MP_QSTR_error), MP_ROM_PTR(&mp_type_RuntimeError)},
    {MP_ROM_QSTR(MP_QSTR_TIMEOUT_MAX), MP_ROM_INT(LOCK_TIMEOUT_MAX_S)},
    {MP_ROM_QSTR(MP_QSTR__count), MP_ROM_PTR(&count_obj)},
    {MP_ROM_QSTR(MP_QSTR__get_main_thread_ident), MP_ROM_PTR(&get_main_ident_obj)},
    {MP_ROM_QSTR(MP_QSTR__storage), MP_ROM_PTR(&storage_obj)},
    {MP_ROM_QSTR(MP_QSTR__at_end), MP_ROM_PTR(&at_end_obj)},
    {MP_ROM_QSTR(MP_QSTR__at_end_of_main), MP_ROM_PTR(&at_end_of_main_obj)},
};
static MP_DEFINE_CONST_DICT(thread_globals, thread_globals_table);

const mp_obj_module_t thread_module = {{&mp_type_module}, (mp_obj_dict_t *)&thread_globals};
MP_REGISTER_EXTENSIBLE_MODULE(MP_QSTR__thread, thread_module);

static const module_extra_t extras[] = {
    {MP_QSTR__local, MP_QSTR__thread_local},
    {MP_QSTR_start_joinable_thread, MP_QSTR__thread_handles},
    {MP_QSTR_daemon_threads_allowed, MP_QSTR__thread_handles},
    {MP_QSTR__ThreadHandle, MP_QSTR__thread_handles},
    {MP_QSTR__make_thread_handle, MP_QSTR__thread_handles},
    {MP_QSTR__is_main_interpreter, MP_QSTR__thread_handles},
    {MP_QSTR__shutdown, MP_QSTR__thread_handles},
    {MP_QSTR__excepthook, MP_QSTR__thread_handles},
    {MP_QSTR__ExceptHookArgs, MP_QSTR__thread_handles},
};
DEFINE_MODULE_EXTRAS(thread_extras, extras)
MP_REGISTER_MODULE_DELEGATION(thread_module, thread_extras);
