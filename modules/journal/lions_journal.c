/* `_lions_journal`: the runtime's reader of the journal. An app maps only what it may read. */
#include "micropython-port/module.h"

#include "runtime/journal.h"
#include "runtime/journal/reader.h"

static journal_entry_t entry;

static mp_obj_t entry_as_tuple(void)
{
    mp_obj_t items[] = {
        mp_obj_new_int_from_ull(entry.time_ns),
        mp_obj_new_str_from_cstr(entry.name),
        mp_obj_new_str_from_cstr(journal_kind_name(entry.kind)),
        mp_obj_new_bytes((const byte *)entry.text, entry.bytes),
        mp_obj_new_int_from_uint(entry.mark.boot),
        mp_obj_new_int_from_ull(entry.mark.uptime_ns),
    };
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}

static int source_from(mp_obj_t number, int least)
{
    mp_int_t source = mp_obj_get_int(number);
    if (source < least || source >= journal_source_count()) {
        mp_raise_ValueError(MP_ERROR_TEXT("the journal has no such source"));
    }
    return (int)source;
}

typedef struct {
    mp_obj_base_t base;
    journal_cursor_t cursor;
} cursor_obj_t;

static MP_DEFINE_CONST_OBJ_TYPE(cursor_type, MP_QSTR_Cursor, MP_TYPE_FLAG_NONE);

static journal_cursor_t *cursor_from(mp_obj_t object)
{
    if (!mp_obj_is_exact_type(object, &cursor_type)) {
        mp_raise_TypeError(MP_ERROR_TEXT("this is not a cursor"));
    }
    return &((cursor_obj_t *)MP_OBJ_TO_PTR(object))->cursor;
}

static mp_obj_t names(void)
{
    mp_obj_t list = mp_obj_new_list(0, NULL);
    for (int source = 0; source < journal_source_count(); source++) {
        mp_obj_list_append(list, mp_obj_new_str_from_cstr(journal_source_name(source)));
    }
    return list;
}
static MP_DEFINE_CONST_FUN_OBJ_0(journal_names_obj, names);

static mp_obj_t own(void)
{
    if (journal_config == NULL) {
        raise_with_cause(ENODEV, "this system has no journal: add [journal] to system.toml");
    }
    return MP_OBJ_NEW_SMALL_INT(journal_config->own);
}
static MP_DEFINE_CONST_FUN_OBJ_0(journal_own_obj, own);

static mp_obj_t is_ready(void)
{
    return mp_obj_new_bool(journal_is_ready());
}
static MP_DEFINE_CONST_FUN_OBJ_0(journal_is_ready_obj, is_ready);

static mp_obj_t new_cursor(void)
{
    cursor_obj_t *self = m_new0(cursor_obj_t, 1);
    self->base.type = &cursor_type;
    return MP_OBJ_FROM_PTR(self);
}
static MP_DEFINE_CONST_FUN_OBJ_0(journal_cursor_obj, new_cursor);

static mp_obj_t look(mp_obj_t cursor)
{
    journal_look(cursor_from(cursor));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(journal_look_obj, look);

static mp_obj_t take(mp_obj_t source, mp_obj_t cursor)
{
    int wanted = source_from(source, JOURNAL_EVERY_SOURCE);
    return journal_take(wanted, cursor_from(cursor), &entry) ? entry_as_tuple() : mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(journal_take_obj, take);

static mp_obj_t last_failure(mp_obj_t source)
{
    return journal_last_failure(source_from(source, 0), &entry) ? entry_as_tuple() : mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(journal_last_failure_obj, last_failure);

static const mp_rom_map_elem_t journal_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_journal)},
    {MP_ROM_QSTR(MP_QSTR_EVERY_SOURCE), MP_ROM_INT(JOURNAL_EVERY_SOURCE)},
    {MP_ROM_QSTR(MP_QSTR_cursor), MP_ROM_PTR(&journal_cursor_obj)},
    {MP_ROM_QSTR(MP_QSTR_is_ready), MP_ROM_PTR(&journal_is_ready_obj)},
    {MP_ROM_QSTR(MP_QSTR_last_failure), MP_ROM_PTR(&journal_last_failure_obj)},
    {MP_ROM_QSTR(MP_QSTR_look), MP_ROM_PTR(&journal_look_obj)},
    {MP_ROM_QSTR(MP_QSTR_names), MP_ROM_PTR(&journal_names_obj)},
    {MP_ROM_QSTR(MP_QSTR_own), MP_ROM_PTR(&journal_own_obj)},
    {MP_ROM_QSTR(MP_QSTR_take), MP_ROM_PTR(&journal_take_obj)},
};
static MP_DEFINE_CONST_DICT(journal_globals, journal_globals_table);

const mp_obj_module_t lions_journal_module = {{&mp_type_module}, (mp_obj_dict_t *)&journal_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_journal, lions_journal_module);
