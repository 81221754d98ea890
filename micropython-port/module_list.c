/* help("modules"): the built-in modules that are meant to be imported, by the names to import. */
#include <string.h>

#include "py/builtin.h"
#include "py/objmodule.h"
#include "py/runtime.h"

#define SCREEN_COLUMNS 80
#define GAP_COLUMNS 2

extern const char mp_frozen_names[]; /* paths, each with its NUL; an empty one ends them */

static void add_if_public(mp_obj_t names, const char *name)
{
    if ((name[0] != '_' || strcmp(name, "_thread") == 0) && strstr(name, "._") == NULL) {
        mp_obj_set_store(names, mp_obj_new_str_from_cstr(name));
    }
}

static void add_native(mp_obj_t names, const mp_map_t *modules)
{
    for (size_t index = 0; index < modules->used; index++) {
        add_if_public(names, mp_obj_str_get_str(modules->table[index].key));
    }
}

static void add_frozen(mp_obj_t names, const char *path)
{
    const char *end = strstr(path, "/__init__.py");
    end = end != NULL ? end : strrchr(path, '.');
    vstr_t name;
    vstr_init(&name, end - path + 1);
    for (; path < end; path++) {
        vstr_add_byte(&name, *path == '/' ? '.' : *path);
    }
    add_if_public(names, vstr_null_terminated_str(&name));
    vstr_clear(&name);
}

/* Down each column in turn, as ls has it. */
static void print_in_columns(const mp_obj_t *names, size_t count)
{
    size_t width = GAP_COLUMNS;
    for (size_t index = 0; index < count; index++) {
        width = MAX(width, strlen(mp_obj_str_get_str(names[index])) + GAP_COLUMNS);
    }
    size_t columns = MAX(1, (SCREEN_COLUMNS + GAP_COLUMNS) / width);
    size_t rows = (count + columns - 1) / columns;
    for (size_t row = 0; row < rows; row++) {
        size_t index = row;
        for (; index + rows < count; index += rows) {
            const char *name = mp_obj_str_get_str(names[index]);
            mp_print_strn(MP_PYTHON_PRINTER, name, strlen(name), PF_FLAG_LEFT_ADJUST, ' ',
                          (int)width);
        }
        mp_printf(MP_PYTHON_PRINTER, "%s\n", mp_obj_str_get_str(names[index]));
    }
}

void mp_port_print_modules(void)
{
    mp_obj_t names = mp_obj_new_set(0, NULL);
    add_native(names, &mp_builtin_module_map);
    add_native(names, &mp_builtin_extensible_module_map);
    for (const char *path = mp_frozen_names; *path != '\0'; path += strlen(path) + 1) {
        add_frozen(names, path);
    }
    mp_obj_t sorted = mp_call_function_1(MP_OBJ_FROM_PTR(&mp_builtin_sorted_obj), names);
    size_t count;
    mp_obj_t *items;
    mp_obj_get_array(sorted, &count, &items);
    print_in_columns(items, count);
    mp_print_str(MP_PYTHON_PRINTER, "Plus any modules on the filesystem\n");
}
