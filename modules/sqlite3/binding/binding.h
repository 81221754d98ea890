/*
 * `_lions_sqlite`: SQLite's objects, made safe for any use from Python. `_sqlite3` builds CPython's
 * API on them. docs/internals/sqlite.md gives the rules that these files keep.
 *
 * The build reads the names of this folder from its .c files as they stand, so no macro may make
 * one, and no header may hold one.
 */
#pragma once

#include <sqlite3.h>

#include "micropython-port/module.h"
#include "micropython-port/threads.h"

#define PROGRAMMING_ERROR SQLITE_OK /* in place of a code, for a misuse that SQLite never saw */
#define DEPTH_LIMITS 4

/* A statement or a blob. It outlasts its Python object, since a finaliser may not call SQLite. */
typedef struct resource {
    struct resource *next, **link;
    void *native; /* NULL once closed */
    bool is_blob, is_running, is_orphan;
} resource_t;

/* A connection, which outlasts its Python object likewise. */
typedef struct database {
    struct database *next;
    sqlite3 *native;
    resource_t *resources;
    /* From database_enter to database_leave: */
    thread_t *owner;
    unsigned depth;
    mp_obj_t callbacks; /* only then, or a callback that refers to its connection would keep it */
    bool may_reenter, has_collected;
    bool is_closed, is_orphan, is_cancelled;
    uint64_t next_collection_ns;
    int progress_period, steps_until_progress;
    int depth_limits[DEPTH_LIMITS]; /* as the user has them */
    size_t stack_levels;            /* to which they were last fitted */
} database_t;

typedef struct {
    mp_obj_base_t base;
    database_t *database;
    mp_obj_t callbacks; /* a dict */
} database_obj_t;

typedef struct {
    mp_obj_base_t base;
    database_obj_t *owner;
    resource_t *resource;
} resource_obj_t;

extern const mp_obj_type_t sqlite_database_type, sqlite_statement_type, sqlite_blob_type;

/* library.c */

/* Starts SQLite if need be. Returns the head of the list of open connections. */
database_t **library_start(void);

/* The same list, without starting anything. */
database_t *library_databases(void);

/* access.c */

_Noreturn void raise_sqlite(int code, const char *message);

/* Raises the connection's latest error unless `code` is SQLITE_OK. */
void raise_if_error(const database_t *database, int code);

database_t *database_if_open(const database_obj_t *self);

/*
 * Waits until no other thread is in the connection, and raises if it cannot be used now. That
 * holds until the next wait, or the next call of Python.
 */
database_t *database_if_usable(const database_obj_t *self);

/* Round each call that may wait or call back. Nothing between them may raise. */
void database_enter(database_t *database, mp_obj_t callbacks);
void database_leave(database_t *database);

/* Whether the running thread should give up its call, after Ctrl-C or a task's cancellation. */
bool database_should_stop(const database_t *database);

/* Sleeps, and lets other threads run, but neither raises nor runs a scheduled callback. */
void database_sleep(const database_t *database, uint64_t deadline_ns);

/* Neither calls Python. The first needs a connection that nobody is in; the second, an entered. */
void database_close(database_t *database);
int resource_close(resource_t *resource);

/* Made before its native object, so that no failure to allocate can strand that. */
resource_obj_t *resource_new(database_obj_t *owner, const mp_obj_type_t *type);
void resource_adopt(const resource_obj_t *self, void *native);
void *resource_if_usable(const resource_obj_t *self);
MP_DECLARE_CONST_FUN_OBJ_1(sqlite_resource_close_obj);
MP_DECLARE_CONST_FUN_OBJ_1(sqlite_resource_del_obj);

/* For a finaliser. */
void orphans_note(bool *is_orphan);

/* Closes those that have been noted, in idle connections. It may wait. */
void orphans_close(void);

/*
 * Collects garbage, and closes what nothing refers to in idle connections, and in `entered` unless
 * that is NULL. Returns whether there was any.
 */
bool orphans_collect(database_t *entered);

/*
 * Collects if SQLite has grown by much. Once the heap is full it is too late: an allocation within
 * SQLite can find orphans, but not close them.
 */
void orphans_make_room(void);

/* limits.c */

void limits_init(database_t *database);
void limits_fit_to_stack(database_t *database);
int limits_exchange(database_t *database, int category, int limit);

/* values.c */

typedef struct {
    int type; /* SQLITE_INTEGER and so on */
    union {
        int64_t integer;
        double real;
        mp_buffer_info_t bytes;
    };
} value_t;

/* With `is_exact`, it takes no subclass, and no buffer but bytes and bytearray. These may raise. */
bool value_from_python(mp_obj_t object, bool is_exact, value_t *value);
mp_obj_t value_to_python(sqlite3_value *value);
mp_obj_t text_to_python(const void *text, size_t bytes);
const char *text_from_python(mp_obj_t text);
int int_from_python(mp_obj_t number);

/* callbacks.c */

/* Returns what `body` raised, or MP_OBJ_NULL. */
mp_obj_t call_guarded(void (*body)(void *), void *argument);

/* The same for a user's code, which may use the connection only if SQLite can bear that. */
mp_obj_t call_back(database_t *database, bool may_reenter, void (*body)(void *), void *argument);

/* For what a callback raised. Ctrl-C and the like go on to end the statement. */
void callback_failed(mp_obj_t exception);

mp_obj_t callback_at(const database_t *database, mp_obj_t key);
extern bool callbacks_print_tracebacks;

/* hooks.c */

/* Serves the event loop, and lets other threads have their turns. */
void hooks_look_around(void);
void hooks_set_progress(database_t *database, int period);

/* The methods of a Database that other files have. */
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(sqlite_set_function_obj);
MP_DECLARE_CONST_FUN_OBJ_3(sqlite_set_collation_obj);
MP_DECLARE_CONST_FUN_OBJ_2(sqlite_set_authorizer_obj);
MP_DECLARE_CONST_FUN_OBJ_2(sqlite_set_progress_obj);
MP_DECLARE_CONST_FUN_OBJ_2(sqlite_set_trace_obj);
MP_DECLARE_CONST_FUN_OBJ_2(sqlite_prepare_obj);
MP_DECLARE_CONST_FUN_OBJ_2(sqlite_run_script_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(sqlite_open_blob_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(sqlite_backup_obj);
MP_DECLARE_CONST_FUN_OBJ_2(sqlite_serialize_obj);
MP_DECLARE_CONST_FUN_OBJ_3(sqlite_deserialize_obj);
