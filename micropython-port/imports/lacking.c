#include "micropython-port/imports/lacking.h"

#include <string.h>

#include "py/objmodule.h"
#include "py/runtime.h"

#include "micropython-port/objects/exceptions.h"
#include "runtime/app.h"

typedef struct {
    const char *names; /* with a space between each two */
    const char *reason;
    bool lists_devices;
} lack_t;

static const lack_t modules[] = {
    {"rp2 esp esp32 pyb stm mimxrt samd nrf zephyr rp2pio",
     "it is for one family of microcontrollers, so use machine", true},
    {"bluetooth ubluetooth aioble _bleio espnow aioespnow",
     "there is no radio, so use sockets on the wired link", true},
    {"wifi socketpool", "it is CircuitPython's, so use network.WLAN and socket", true},
    {"displayio terminalio framebufferio", "it is CircuitPython's, so use framebuf", true},
    {"audioio audiobusio audiocore touchio usb_hid usb_cdc usb_midi",
     "there is no driver for such a device", true},
    {"pulseio countio rotaryio keypad", "it is CircuitPython's, so use machine.Pin.irq", false},
    {"adafruit_bus_device", "add adafruit-circuitpython-busdevice to the dependencies", false},
    {"adafruit_register", "add adafruit-circuitpython-register to the dependencies", false},
    {"webrepl", "add it from micropython-lib, with mip or as a dependency", false},
    {"umqtt", "add it from micropython-lib, or use the built-in mqtt", false},
    {0},
};

static const lack_t machine_names[] = {
    {"I2S TouchPad DAC USBDevice I2CTarget ADCBlock Counter Encoder",
     "there is no driver for such a device", true},
    {"SDCard SD", "a card is a disk, which system.toml grants and mounts", true},
    {"bootloader", "an app cannot leave the system, so update it with lionpy deploy", true},
    {"wake_reason DEEPSLEEP SLEEP PIN_WAKE EXT0_WAKE EXT1_WAKE TIMER_WAKE",
     "any callback ends a light sleep, and only its time ends a deep sleep", false},
    {0},
};

static const lack_t *find(const lack_t *lacks, qstr name)
{
    for (; lacks->names != NULL; lacks++) {
        for (const char *word = lacks->names; *word != '\0';) {
            size_t length = strcspn(word, " ");
            if (length == qstr_len(name) && memcmp(word, qstr_str(name), length) == 0) {
                return lacks;
            }
            word += length + (word[length] == ' ');
        }
    }
    return NULL;
}

/* `format` starts the message, and has a %q for the name. */
static void explain(const lack_t *lacks, qstr name, const mp_obj_type_t *type, const char *format)
{
    const lack_t *lack = find(lacks, name);
    if (lack == NULL) {
        return;
    }
    vstr_t text;
    vstr_init(&text, 160);
    vstr_printf(&text, format, name);
    vstr_printf(&text, ": %s", lack->reason);
    if (lack->lists_devices) {
        vstr_printf(&text, "; %s has ", app_config->board);
        for (const char *each = app_config->board_devices; *each != '\0'; each++) {
            vstr_add_strn(&text, *each == ' ' ? ", " : each, *each == ' ' ? 2 : 1);
        }
    }
    mp_raise_type_arg(type, mp_obj_new_str_from_vstr(&text));
}

void import_explain_missing_module(qstr name)
{
    explain(modules, name, &mp_type_ModuleNotFoundError, "no module named '%q'");
}

void import_explain_missing_name(mp_obj_t module, qstr name)
{
    if (module == mp_module_get_builtin(MP_QSTR_machine, true)) {
        explain(machine_names, name, &mp_type_ImportError, "can't import name %q");
    }
}

void machine_explain_missing_name(qstr name)
{
    explain(machine_names, name, &mp_type_AttributeError, "module 'machine' has no attribute '%q'");
}
