/* Whole databases: backups, and to and from bytes. */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "py/objstr.h"

#include "lib/timer.h"

#define PAGES_BETWEEN_LOOKS 16

typedef struct {
    database_t *source, *target;
    sqlite3_backup *native;
    mp_obj_t progress;
    int code;
} backup_t;

static void report_progress(void *argument)
{
    const backup_t *backup = argument;
    mp_obj_t arguments[] = {MP_OBJ_NEW_SMALL_INT(backup->code),
                            MP_OBJ_NEW_SMALL_INT(sqlite3_backup_remaining(backup->native)),
                            MP_OBJ_NEW_SMALL_INT(sqlite3_backup_pagecount(backup->native))};
    mp_call_function_n_kw(backup->progress, MP_ARRAY_SIZE(arguments), 0, arguments);
}

static bool is_waiting(int code)
{
    return code == SQLITE_BUSY || code == SQLITE_LOCKED;
}

static bool should_stop(const backup_t *backup)
{
    return database_should_stop(backup->source) || database_should_stop(backup->target);
}

/* SQLite calls no progress handler in a backup, so a long step is taken in short ones. */
static void copy_pages(backup_t *backup, int pages)
{
    do {
        int count = pages < 0 ? PAGES_BETWEEN_LOOKS : MIN(pages, PAGES_BETWEEN_LOOKS);
        backup->code = sqlite3_backup_step(backup->native, count);
        pages -= pages < 0 ? 0 : count;
        hooks_look_around();
    } while (backup->code == SQLITE_OK && pages != 0 && !should_stop(backup));
}

/* Returns what the user's function raised. */
static mp_obj_t copy_all(backup_t *backup, int pages, uint64_t sleep_ns)
{
    mp_obj_t exception = MP_OBJ_NULL;
    do {
        copy_pages(backup, pages);
        if (backup->progress != mp_const_none) {
            exception = call_back(backup->source, true, report_progress, backup);
        }
        if (backup->code != SQLITE_OK && !is_waiting(backup->code)) {
            break;
        }
        if (is_waiting(backup->code) && exception == MP_OBJ_NULL) {
            database_sleep(backup->source, timer_now_ns() + sleep_ns);
        }
        backup->code = should_stop(backup) ? SQLITE_INTERRUPT : backup->code;
    } while (exception == MP_OBJ_NULL && backup->code != SQLITE_INTERRUPT);
    return exception;
}

static database_t *if_idle(const database_obj_t *self)
{
    database_t *database = database_if_usable(self);
    if (database->depth > 0) {
        raise_sqlite(PROGRAMMING_ERROR, "Cannot replace a database from one of its callbacks.");
    }
    return database;
}

/* backup(target, schema, pages, progress, sleep_ms). Other threads wait for both connections. */
static mp_obj_t backup(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    if (!mp_obj_is_exact_type(arguments[1], &sqlite_database_type)) {
        mp_raise_TypeError(MP_ERROR_TEXT("expected a Database"));
    }
    const database_obj_t *self = MP_OBJ_TO_PTR(arguments[0]);
    const database_obj_t *other = MP_OBJ_TO_PTR(arguments[1]);
    const char *schema = text_from_python(arguments[2]);
    int pages = int_from_python(arguments[3]);
    int sleep_ms = int_from_python(arguments[5]);
    backup_t copy = {.progress = arguments[4]};
    do { /* The wait for one may let a thread into the other. */
        copy.target = if_idle(other);
        copy.source = database_if_usable(self);
    } while (copy.target->depth > 0 || copy.target->is_closed);
    copy.native = sqlite3_backup_init(copy.target->native, "main", copy.source->native, schema);
    if (copy.native == NULL) {
        raise_if_error(copy.target, sqlite3_errcode(copy.target->native));
    }
    database_enter(copy.target, other->callbacks);
    database_enter(copy.source, self->callbacks);
    mp_obj_t exception = copy_all(&copy, pages != 0 ? pages : -1, MAX(sleep_ms, 0) * NS_PER_MS);
    int code = sqlite3_backup_finish(copy.native);
    database_leave(copy.source);
    database_leave(copy.target);
    if (exception != MP_OBJ_NULL) {
        nlr_raise(exception);
    }
    raise_if_error(copy.target, copy.code == SQLITE_INTERRUPT ? SQLITE_INTERRUPT : code);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(sqlite_backup_obj, 6, 6, backup);

typedef struct {
    unsigned char *data;
    sqlite3_int64 bytes;
    mp_obj_t copy;
} image_t;

static void copy_image(void *argument)
{
    image_t *image = argument;
    image->copy = mp_obj_new_bytes(image->data, image->bytes);
}

static mp_obj_t serialize(mp_obj_t object, mp_obj_t schema_object)
{
    const database_obj_t *self = MP_OBJ_TO_PTR(object);
    const char *schema = text_from_python(schema_object);
    database_t *database = database_if_usable(self);
    image_t image = {0};
    database_enter(database, self->callbacks);
    image.data = sqlite3_serialize(database->native, schema, &image.bytes, 0);
    database_leave(database);
    if (image.data == NULL) {
        raise_sqlite(image.bytes > 0 ? SQLITE_NOMEM : SQLITE_ERROR, "unable to serialize");
    }
    mp_obj_t exception = call_guarded(copy_image, &image);
    sqlite3_free(image.data);
    if (exception != MP_OBJ_NULL) {
        nlr_raise(exception);
    }
    return image.copy;
}
MP_DEFINE_CONST_FUN_OBJ_2(sqlite_serialize_obj, serialize);

/* This version of SQLite would free the pages under a running statement. */
static bool is_reading(const database_t *database)
{
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(database->native, each)) != NULL;) {
        if (sqlite3_stmt_busy(each)) {
            return true;
        }
    }
    return false;
}

static mp_obj_t deserialize(mp_obj_t object, mp_obj_t schema_object, mp_obj_t data)
{
    const database_obj_t *self = MP_OBJ_TO_PTR(object);
    const char *schema = text_from_python(schema_object);
    size_t bytes;
    const char *start = mp_obj_str_get_data(data, &bytes);
    database_t *database = if_idle(self);
    database_enter(database, self->callbacks);
    if (is_reading(database)) {
        orphans_collect(database);
    }
    int code = SQLITE_BUSY;
    if (!is_reading(database)) {
        unsigned char *copy = sqlite3_malloc64(MAX(bytes, 1));
        unsigned flags = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
        code = copy == NULL
                   ? SQLITE_NOMEM
                   : sqlite3_deserialize(database->native, schema, memcpy(copy, start, bytes),
                                         (sqlite3_int64)bytes, (sqlite3_int64)bytes, flags);
        /* Its statements were made for the former schema. */
        while (code == SQLITE_OK && database->resources != NULL) {
            resource_close(database->resources);
        }
    }
    database_leave(database);
    raise_if_error(database, code);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_3(sqlite_deserialize_obj, deserialize);
