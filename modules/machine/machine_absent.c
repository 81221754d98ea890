/* What an app gets for a device that it is not granted: a refusal that says what the board has. */
#include <stdarg.h>
#include <string.h>

#include "micropython-port/module.h"
#include "modules/machine/machine.h"
#include "modules/machine/settings.h"
#include "runtime/app.h"

static size_t add_devices(vstr_t *text, const char *kind)
{
    size_t count = 0;
    for (const char *name = app_config->board_devices; *name != '\0';) {
        size_t length = strcspn(name, " ");
        if (strncmp(name, kind, strlen(kind)) == 0) {
            vstr_add_str(text, count++ > 0 ? ", " : " has ");
            vstr_add_strn(text, name, length);
        }
        name += length + (name[length] == ' ');
    }
    return count;
}

void raise_not_granted(const char *kind, const char *format, ...)
{
    vstr_t text;
    mp_print_t print;
    vstr_init_print(&text, 160, &print);
    va_list arguments;
    va_start(arguments, format);
    mp_vprintf(&print, format, arguments);
    va_end(arguments);
    vstr_printf(&text, "; %s", app_config->board);
    if (add_devices(&text, kind) == 0) {
        vstr_printf(&text, " has no %s, and", kind);
        add_devices(&text, "");
    }
    raise_with_cause(EPERM, vstr_null_terminated_str(&text));
}

static const struct {
    qstr name;
    const char *kind, *fix;
} grants[] = {
    {MP_QSTR_UART, "uart", "use --uart 1=pty, or add uart = { port = 1 }"},
    {MP_QSTR_SPI, "spi", "use --spi mcp3008@0, or add spi = { selects = [0] }"},
    {MP_QSTR_CAN, "can", "use --can 1, or add can = { receive = [...], send = [...] }"},
    {MP_QSTR_PWM, "pwm", "use --pwm PIN, or add pwm = { pins = [...] }"},
    {MP_QSTR_ADC, "adc", "use --adc mcp3008, or add a converter as adc = { chip = \"mcp3008\" }"},
};

static mp_obj_t refuse(const mp_obj_type_t *type, size_t count, size_t keywords,
                       const mp_obj_t *arguments)
{
    (void)count, (void)keywords, (void)arguments;
    size_t index = 0;
    while (grants[index].name != type->name) {
        index++;
    }
    raise_not_granted(grants[index].kind, "this app is granted no %s: %s to system.toml",
                      qstr_str(type->name), grants[index].fix);
}

/* The class's own folder has the definition that takes this one's place. */
#define ABSENT(type, name, ...)                                                                    \
    static const mp_rom_map_elem_t type##_table[] = {__VA_ARGS__};                                 \
    static MP_DEFINE_CONST_DICT(type##_constants, type##_table);                                   \
    __attribute__((weak)) MP_DEFINE_CONST_OBJ_TYPE(type, name, MP_TYPE_FLAG_NONE, make_new,        \
                                                   refuse, locals_dict, &type##_constants)

ABSENT(machine_uart_port_type, MP_QSTR_UART, UART_SETTINGS);
ABSENT(machine_spi_bus_type, MP_QSTR_SPI, SPI_SETTINGS);
ABSENT(machine_can_bus_type, MP_QSTR_CAN, CAN_SETTINGS);
ABSENT(machine_adc_input_type, MP_QSTR_ADC, ADC_SETTINGS);
__attribute__((weak)) MP_DEFINE_CONST_OBJ_TYPE(machine_pwm_output_type, MP_QSTR_PWM,
                                               MP_TYPE_FLAG_NONE, make_new, refuse);
