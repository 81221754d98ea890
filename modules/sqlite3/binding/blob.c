/* A blob that is read and written in pieces. */
#include "modules/sqlite3/binding/binding.h"

#include "py/objstr.h"

/* open_blob(schema, table, column, row, is_read_only) */
static mp_obj_t open_blob(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    database_obj_t *owner = MP_OBJ_TO_PTR(arguments[0]);
    const char *schema = text_from_python(arguments[1]);
    const char *table = text_from_python(arguments[2]);
    const char *column = text_from_python(arguments[3]);
    value_t row;
    if (!value_from_python(arguments[4], false, &row) || row.type != SQLITE_INTEGER) {
        mp_raise_TypeError(MP_ERROR_TEXT("a row's number must be an int"));
    }
    bool writes = !mp_obj_is_true(arguments[5]);
    resource_obj_t *self = resource_new(owner, &sqlite_blob_type);
    database_t *database = database_if_usable(owner);
    sqlite3_blob *blob;
    database_enter(database, owner->callbacks);
    int code =
        sqlite3_blob_open(database->native, schema, table, column, row.integer, writes, &blob);
    database_leave(database);
    raise_if_error(database, code);
    resource_adopt(self, blob);
    return MP_OBJ_FROM_PTR(self);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(sqlite_open_blob_obj, 6, 6, open_blob);

static mp_obj_t blob_size(mp_obj_t self)
{
    return MP_OBJ_NEW_SMALL_INT(sqlite3_blob_bytes(resource_if_usable(MP_OBJ_TO_PTR(self))));
}
static MP_DEFINE_CONST_FUN_OBJ_1(blob_size_obj, blob_size);

static void transfer(const resource_obj_t *self, bool writes, void *data, int bytes, int place)
{
    sqlite3_blob *blob = resource_if_usable(self);
    database_t *database = self->owner->database;
    database_enter(database, self->owner->callbacks);
    self->resource->is_running = true;
    int code = writes ? sqlite3_blob_write(blob, data, bytes, place)
                      : sqlite3_blob_read(blob, data, bytes, place);
    self->resource->is_running = false;
    database_leave(database);
    raise_if_error(database, code);
}

static mp_obj_t blob_read(mp_obj_t self, mp_obj_t place, mp_obj_t count)
{
    int bytes = int_from_python(count);
    vstr_t data;
    vstr_init_len(&data, MAX(bytes, 0));
    transfer(MP_OBJ_TO_PTR(self), false, data.buf, bytes, int_from_python(place));
    return mp_obj_new_bytes_from_vstr(&data);
}
static MP_DEFINE_CONST_FUN_OBJ_3(blob_read_obj, blob_read);

/* It takes only bytes, which no other thread can resize meanwhile. */
static mp_obj_t blob_write(mp_obj_t self, mp_obj_t place, mp_obj_t data)
{
    size_t bytes;
    const char *start = mp_obj_str_get_data(data, &bytes);
    transfer(MP_OBJ_TO_PTR(self), true, (void *)start, (int)bytes, int_from_python(place));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_3(blob_write_obj, blob_write);

static const mp_rom_map_elem_t blob_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_size), MP_ROM_PTR(&blob_size_obj)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&blob_read_obj)},
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&blob_write_obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&sqlite_resource_close_obj)},
    {MP_ROM_QSTR(MP_QSTR___del__), MP_ROM_PTR(&sqlite_resource_del_obj)},
};
static MP_DEFINE_CONST_DICT(blob_methods, blob_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(sqlite_blob_type, MP_QSTR_Blob, MP_TYPE_FLAG_NONE, locals_dict,
                         &blob_methods);
