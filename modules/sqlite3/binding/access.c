/* Who may call SQLite and when, and the closing of what Python no longer refers to. */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "py/cstack.h"
#include "py/gc.h"

#include "lib/timer.h"
#include "micropython-port/built_in_import.h"
#include "runtime/app.h"

#define SLEEP_NS_MAX (10 * NS_PER_MS) /* A cancellation is no event, so a sleeper looks for it. */
#define ORPHANS_HEAP_SHARE 8

static bool has_orphans;

/* Errors */

void raise_sqlite(int code, const char *message)
{
    if ((code & 0xff) == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM) {
        mp_raise_type(&mp_type_MemoryError);
    }
    mp_obj_t text = mp_obj_new_bytes((const byte *)message, strlen(message));
    if (MP_STATE_THREAD(mp_pending_exception) != MP_OBJ_NULL) { /* which is the error's cause */
        mp_handle_pending(true);
    }
    mp_obj_t errors = import_built_in(qstr_from_str("_sqlite3._errors"));
    mp_obj_t make = mp_load_attr(errors, MP_QSTR_error_for);
    nlr_raise(mp_call_function_2(make, MP_OBJ_NEW_SMALL_INT(code), text));
}

void raise_if_error(const database_t *database, int code)
{
    if (code == SQLITE_OK) {
        return;
    }
    int latest = sqlite3_extended_errcode(database->native);
    if ((latest & 0xff) == (code & 0xff)) {
        raise_sqlite(latest, sqlite3_errmsg(database->native));
    }
    raise_sqlite(code, sqlite3_errstr(code));
}

/* Entering and leaving */

void database_enter(database_t *database, mp_obj_t callbacks)
{
    database->owner = thread_current();
    database->depth++;
    database->callbacks = callbacks;
    database->may_reenter = database->has_collected = false;
    if (database->native != NULL) {
        limits_fit_to_stack(database);
    }
}

void database_leave(database_t *database)
{
    database->may_reenter = --database->depth > 0;
    if (database->depth == 0) {
        database->callbacks = MP_OBJ_NULL;
    }
}

bool database_should_stop(const database_t *database)
{
    return database->is_cancelled || MP_STATE_THREAD(mp_pending_exception) != MP_OBJ_NULL;
}

void database_sleep(const database_t *database, uint64_t deadline_ns)
{
    for (uint64_t now_ns;
         !database_should_stop(database) && (now_ns = timer_now_ns()) < deadline_ns;) {
        if (threads_exist) {
            threads_wait(WAIT_FOR_TIME, MIN(deadline_ns, now_ns + SLEEP_NS_MAX));
        } else {
            events_wait_aside(deadline_ns);
        }
    }
}

/* Closing */

int resource_close(resource_t *resource)
{
    void *native = resource->native;
    if (native == NULL) {
        return SQLITE_OK;
    }
    resource->native = NULL;
    *resource->link = resource->next;
    if (resource->next != NULL) {
        resource->next->link = resource->link;
    }
    resource->next = NULL;
    return resource->is_blob ? sqlite3_blob_close(native) : sqlite3_finalize(native);
}

/* It keeps its `next`, for a caller who is going through the list. */
void database_close(database_t *database)
{
    database->is_closed = true;
    database_enter(database, MP_OBJ_NULL);
    while (database->resources != NULL) {
        resource_close(database->resources);
    }
    sqlite3_close_v2(database->native);
    database->native = NULL;
    database_leave(database);
    database_t **link = library_start();
    while (*link != database) {
        link = &(*link)->next;
    }
    *link = database->next;
}

/* Orphans */

void orphans_note(bool *is_orphan)
{
    *is_orphan = has_orphans = true;
}

/* No Python runs and no other thread enters, so only this changes the list. */
static bool close_orphans_of(database_t *entered)
{
    bool found = false;
    mp_obj_t callbacks = entered->callbacks;
    entered->callbacks = MP_OBJ_NULL;
    for (resource_t **link = &entered->resources; *link != NULL;) {
        if ((*link)->is_orphan && !(*link)->is_running) {
            resource_close(*link);
            found = true;
        } else {
            link = &(*link)->next;
        }
    }
    entered->callbacks = callbacks;
    return found;
}

static bool close_idle_orphans(void)
{
    bool found = has_orphans = false;
    for (database_t *each = library_databases(); each != NULL; each = each->next) {
        if (each->depth > 0 || each->is_closed) {
            has_orphans = true; /* It may have some for a later look. */
        } else if (each->is_orphan) {
            database_close(each);
            found = true;
        } else {
            database_enter(each, MP_OBJ_NULL);
            found |= close_orphans_of(each);
            database_leave(each);
        }
    }
    return found;
}

void orphans_close(void)
{
    if (has_orphans) {
        close_idle_orphans();
    }
}

bool orphans_collect(database_t *entered)
{
    gc_collect();
    bool found = close_idle_orphans();
    return (entered != NULL && close_orphans_of(entered)) || found;
}

void orphans_make_room(void)
{
    static sqlite3_int64 least_bytes; /* that SQLite has held since the last collection here */
    sqlite3_int64 used_bytes = sqlite3_memory_used();
    least_bytes = MIN(least_bytes, used_bytes);
    if (used_bytes - least_bytes > (sqlite3_int64)(app_config->heap.bytes / ORPHANS_HEAP_SHARE)) {
        orphans_collect(NULL);
        least_bytes = sqlite3_memory_used();
    }
}

/* Use from Python */

database_t *database_if_open(const database_obj_t *self)
{
    if (self->database->is_closed) {
        raise_sqlite(PROGRAMMING_ERROR, "Cannot operate on a closed database.");
    }
    return self->database;
}

database_t *database_if_usable(const database_obj_t *self)
{
    mp_cstack_check();
    orphans_close();
    database_t *database = database_if_open(self);
    while (database->depth > 0 && database->owner != thread_current()) {
        wait_interruptibly(TIME_NEVER);
        database_if_open(self);
    }
    if (database->depth > 0 && !database->may_reenter) {
        raise_sqlite(PROGRAMMING_ERROR, "Cannot use a connection from this kind of callback.");
    }
    return database;
}

resource_obj_t *resource_new(database_obj_t *owner, const mp_obj_type_t *type)
{
    resource_t *resource = m_new0(resource_t, 1);
    resource->is_blob = type == &sqlite_blob_type;
    resource_obj_t *self = mp_obj_malloc_with_finaliser(resource_obj_t, type);
    self->owner = owner;
    self->resource = resource;
    return self;
}

void resource_adopt(const resource_obj_t *self, void *native)
{
    resource_t *resource = self->resource;
    resource->native = native;
    resource->link = &self->owner->database->resources;
    resource->next = *resource->link;
    if (resource->next != NULL) {
        resource->next->link = &resource->next;
    }
    *resource->link = resource;
}

void *resource_if_usable(const resource_obj_t *self)
{
    database_if_usable(self->owner);
    const resource_t *resource = self->resource;
    if (resource->native == NULL) {
        raise_sqlite(PROGRAMMING_ERROR, resource->is_blob ? "Cannot operate on a closed blob."
                                                          : "Cannot operate on a closed cursor.");
    }
    if (resource->is_running) {
        raise_sqlite(PROGRAMMING_ERROR, "Recursive use of cursors not allowed.");
    }
    return resource->native;
}

/* A blob's close may be its commit. A statement's only repeats the error of its last step. */
static mp_obj_t close_resource(mp_obj_t object)
{
    const resource_obj_t *self = MP_OBJ_TO_PTR(object);
    if (self->resource->native != NULL) {
        resource_if_usable(self);
        database_t *database = self->owner->database;
        database_enter(database, self->owner->callbacks);
        int code = resource_close(self->resource);
        database_leave(database);
        raise_if_error(database, self->resource->is_blob ? code : SQLITE_OK);
    }
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_1(sqlite_resource_close_obj, close_resource);

static mp_obj_t finalise_resource(mp_obj_t object)
{
    orphans_note(&((resource_obj_t *)MP_OBJ_TO_PTR(object))->resource->is_orphan);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_1(sqlite_resource_del_obj, finalise_resource);
