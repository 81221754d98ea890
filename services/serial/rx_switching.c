/*
 * Passes console input to the app that has the keyboard. Ctrl-\ gives it to the next, except in the
 * raw REPL, whose input is binary. An app is believed to be in that only once Ctrl-A was typed.
 *
 * Maps:   the driver's Rx queue and each client's.
 * Trusts: the driver. No client.
 * State:  who has the keyboard.
 * Bounds: input backs up to the sender. It is dropped only to reach a Ctrl-\ that is behind it.
 */
#include "lib/serial_step.h"
#include "services/serial/config.h"

#define KEY_RAW_REPL 0x01
#define KEY_SWITCH 0x1c

static const serial_virt_config_t *const config = PD_CONFIG;

/* Passes on what comes before the next switch. True if there was one. */
static bool serve_to_switch(void)
{
    serial_keyboard_t *keyboard = config->keyboard;
    const serial_queue_t *driver = &config->driver;
    const serial_queue_t *client = &config->clients[keyboard->focus];
    bool can_switch = config->client_count > 1 && !(keyboard->asked_raw && client->ring->raw);
    uint32_t length = serial_length(driver);
    uint32_t count = 0;
    for (; count < length && !(can_switch && serial_peek(driver, count) == KEY_SWITCH); count++) {
        keyboard->asked_raw |= serial_peek(driver, count) == KEY_RAW_REPL;
    }
    uint32_t passed = serial_pass(driver, client, count);
    if (count == length) {
        return false;
    }
    STEP_STORE(&keyboard->focus, (keyboard->focus + 1) % config->client_count);
    STEP_STORE(&keyboard->asked_raw, false);
    serial_commit_consuming(driver, count - passed + 1);
    microkit_notify(config->other_virtualiser);
    return true;
}

void init(void)
{
    while (serve_to_switch()) {
    }
}

void notified(microkit_channel channel)
{
    (void)channel;
    init();
}
