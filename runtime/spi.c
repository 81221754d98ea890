#include "runtime/spi.h"

#include <errno.h>
#include <string.h>

#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/gpio.h"
#include "runtime/macros.h"

#define NO_FRAME 0

/* Frames have numbers, because a pin may rise and fall again while a transfer is queued. */
typedef struct {
    bool has_pin;
    uint32_t pin_frame;  /* NO_FRAME while the pin is high */
    uint32_t open_frame; /* that of the last request */
    uint8_t opening_mode;
    bool has_clocked; /* whether the chip has had any of that frame */
    uint32_t broken_frame;
    int broken_error;
    spi_transfer_t *under_way;
} select_state_t;

static const spi_client_config_t *config;
static select_state_t states[SPI_GRANTED_MAX];
static spi_settings_t latest_settings[SPI_BUSES_MAX];
static spi_transfer_t *oldest;
static void (*pin_watcher)(void);

static select_state_t *state_of(const spi_select_t *select)
{
    return &states[select - config->selects];
}

static uint32_t new_frame(void)
{
    static uint32_t last;
    last += last == UINT32_MAX ? 2 : 1;
    return last;
}

static void copy_data(uint8_t *to, const uint8_t *from, size_t bytes, bool is_lsb_first)
{
    if (bytes > 0) {
        memcpy(to, from, bytes);
    }
    for (size_t index = 0; is_lsb_first && index < bytes; index++) {
        to[index] = __builtin_bitreverse8(to[index]);
    }
}

static void finish(spi_transfer_t *transfer, int error)
{
    spi_transfer_t **link = &oldest;
    while (*link != transfer) {
        link = &(*link)->next;
    }
    *link = transfer->next;
    transfer->error = error;
    transfer->done = true;
    events_note(); /* It may be another task's, which has been polled already. */
}

/* A chip would take the rest of a frame for a new command, so none of it may be sent. */
static void break_frame(select_state_t *state, uint32_t frame, int error)
{
    if (frame == state->pin_frame) {
        state->broken_frame = frame;
        state->broken_error = error;
    }
    for (spi_transfer_t *each = oldest; each != NULL; each = each->next) {
        if (each->frame == frame) {
            state->under_way = each == state->under_way ? NULL : state->under_way;
            finish(each, error);
        }
    }
}

static void take_answer(select_state_t *state, const struct spi_mailbox *mailbox)
{
    spi_transfer_t *transfer = state->under_way;
    state->under_way = NULL;
    bool sent_nothing = mailbox->error == SPI_BUS_TAKEN || mailbox->error == SPI_FRAME_LOST;
    if (sent_nothing && !state->has_clocked) { /* No harm is done, so begin again. */
        state->open_frame = NO_FRAME;
        transfer->asked_bytes = 0;
        return;
    }
    if (mailbox->error != SPI_OK) {
        break_frame(state, transfer->frame, mailbox->error == SPI_BUS_TAKEN ? ETIMEDOUT : EIO);
        return;
    }
    if (transfer->reads) {
        copy_data(transfer->data + transfer->done_bytes, mailbox->data,
                  transfer->asked_bytes - transfer->done_bytes, transfer->settings.is_lsb_first);
    }
    state->has_clocked = true;
    transfer->done_bytes = transfer->asked_bytes;
    if (transfer->done_bytes == transfer->bytes) {
        finish(transfer, 0);
    }
}

/* Returns SPI_CONTINUES, or 0. A frame that was opened in another mode is opened again. */
static unsigned enter_frame(select_state_t *state, uint32_t frame, uint8_t mode)
{
    if (frame == state->open_frame && (state->has_clocked || mode == state->opening_mode)) {
        return SPI_CONTINUES;
    }
    state->open_frame = frame;
    state->opening_mode = mode;
    state->has_clocked = false;
    return 0;
}

static void ask_for(spi_transfer_t *transfer, select_state_t *state, struct spi_mailbox *mailbox)
{
    const spi_settings_t *settings = &transfer->settings;
    size_t bytes = MIN(transfer->bytes - transfer->done_bytes, spi_request_bytes_max(settings->hz));
    unsigned flags = enter_frame(state, transfer->frame, settings->mode) | settings->mode |
                     (transfer->reads ? SPI_READS : 0) |
                     (transfer->is_unselected ? SPI_UNSELECTED : 0);
    mailbox->request = (spi_request_t){.hz = settings->hz, .bytes = bytes, .flags = flags};
    copy_data(mailbox->data, transfer->data + transfer->done_bytes, bytes, settings->is_lsb_first);
    transfer->asked_bytes += bytes;
    state->under_way = transfer;
}

static bool is_held_by_pin(const select_state_t *state)
{
    return state->pin_frame != NO_FRAME && state->pin_frame != state->broken_frame;
}

/* Returns whether there was anything to ask for. */
static bool write_request(const spi_select_t *select)
{
    select_state_t *state = state_of(select);
    for (spi_transfer_t *each = oldest; each != NULL; each = each->next) {
        if (each->select == select) {
            ask_for(each, state, select->connection.mailbox);
            return true;
        }
    }
    if (!is_held_by_pin(state) || state->pin_frame == state->open_frame) {
        return false;
    }
    /* Some chips wake, or start to convert, when their select falls: so it falls now. */
    const spi_settings_t *settings = spi_latest_settings(select->bus);
    enter_frame(state, state->pin_frame, settings->mode);
    select->connection.mailbox->request =
        (spi_request_t){.hz = settings->hz, .flags = settings->mode};
    return true;
}

static bool has_more_in_frame(const select_state_t *state)
{
    for (const spi_transfer_t *each = oldest; each != NULL; each = each->next) {
        if (each->frame == state->open_frame && each->asked_bytes < each->bytes) {
            return true;
        }
    }
    return is_held_by_pin(state) && state->pin_frame == state->open_frame;
}

static void serve_select(const spi_select_t *select)
{
    select_state_t *state = state_of(select);
    struct spi_mailbox *mailbox = select->connection.mailbox;
    uint32_t posted = spi_number(mailbox->posted);
    if (posted == mailbox->answered) {
        if (state->under_way != NULL) {
            take_answer(state, mailbox);
        }
        posted += write_request(select) ? SPI_NEXT : 0;
    }
    posted |= has_more_in_frame(state) ? SPI_KEEP : 0;
    if (posted != mailbox->posted) {
        mailbox->posted = posted;
        microkit_notify(select->connection.channel);
    }
}

static void serve(uint64_t now_ns)
{
    (void)now_ns;
    for (uint32_t index = 0; index < config->count; index++) {
        serve_select(&config->selects[index]);
    }
}

static uint32_t granted_count(void)
{
    static events_part_t part = {.poll = serve, .reset = spi_reset};
    if (config == NULL && (config = app_part("spi")) != NULL) {
        events_register(&part);
    }
    return config != NULL ? config->count : 0;
}

const spi_select_t *spi_find(int bus, int number)
{
    for (uint32_t index = 0; index < granted_count(); index++) {
        const spi_select_t *select = &config->selects[index];
        if ((bus == SPI_ANY || bus == select->bus) &&
            (number == SPI_ANY || number == select->number)) {
            return select;
        }
    }
    return NULL;
}

spi_settings_t *spi_latest_settings(int bus)
{
    spi_settings_t *settings = &latest_settings[bus - 1];
    settings->hz = settings->hz == 0 ? SPI_HZ_DEFAULT : settings->hz;
    return settings;
}

static int follow_pins(spi_transfer_t *transfer)
{
    unsigned low_count = 0;
    bool uses_pins = false;
    for (uint32_t index = 0; index < config->count; index++) {
        if (config->selects[index].bus != transfer->select->bus) {
            continue;
        }
        uses_pins |= states[index].has_pin;
        if (states[index].pin_frame != NO_FRAME) {
            transfer->select = &config->selects[index];
            low_count++;
        }
    }
    transfer->is_unselected = uses_pins && low_count == 0;
    return low_count > 1 ? -EBUSY : 0;
}

int spi_start(spi_transfer_t *transfer, int bus, int number)
{
    *transfer = (spi_transfer_t){transfer->settings, transfer->data, transfer->bytes,
                                 transfer->reads, .select = spi_find(bus, number)};
    if (transfer->select == NULL) {
        return -EPERM;
    }
    if (transfer->settings.hz < SPI_HZ_MIN || transfer->settings.mode & ~SPI_MODE) {
        return -EINVAL;
    }
    if (number == SPI_ANY && follow_pins(transfer) < 0) {
        return -EBUSY;
    }
    *spi_latest_settings(transfer->select->bus) = transfer->settings;
    const select_state_t *state = state_of(transfer->select);
    transfer->frame = state->pin_frame != NO_FRAME ? state->pin_frame : new_frame();
    transfer->error = transfer->frame == state->broken_frame ? state->broken_error : 0;
    transfer->done = transfer->error != 0 || transfer->bytes == 0;
    if (!transfer->done) {
        spi_transfer_t **link = &oldest;
        while (*link != NULL) {
            link = &(*link)->next;
        }
        *link = transfer;
        serve_select(transfer->select);
    }
    return 0;
}

bool spi_is_done(const spi_transfer_t *transfer)
{
    serve_select(transfer->select);
    return transfer->done;
}

void spi_cancel(spi_transfer_t *transfer)
{
    if (!transfer->done) {
        break_frame(state_of(transfer->select), transfer->frame, EIO);
        serve_select(transfer->select);
    }
}

int spi_exchange(spi_transfer_t *transfer, int bus, int number)
{
    int result = spi_start(transfer, bus, number);
    while (result == 0 && !spi_is_done(transfer)) {
        events_wait_aside(TIME_NEVER);
        if (events_is_interrupted()) {
            spi_cancel(transfer);
            result = -EINTR;
        }
    }
    return result < 0 ? result : -transfer->error;
}

/* A driver that met an error may have left its pin low. Its next try then starts a new frame. */
static void move_pin(const spi_select_t *select, bool high)
{
    select_state_t *state = state_of(select);
    if (high) {
        state->pin_frame = NO_FRAME;
    } else if (!is_held_by_pin(state)) {
        state->pin_frame = new_frame();
    }
    serve_select(select);
    if (pin_watcher != NULL) {
        pin_watcher();
    }
}

unsigned spi_low_pins(int bus)
{
    unsigned low = 0;
    for (uint32_t index = 0; index < granted_count(); index++) {
        if (config->selects[index].bus == bus && states[index].pin_frame != NO_FRAME) {
            low |= 1U << config->selects[index].number;
        }
    }
    return low;
}

void spi_watch_pins(void (*watcher)(void))
{
    pin_watcher = watcher;
}

void spi_release(int bus)
{
    for (uint32_t index = 0; index < granted_count(); index++) {
        if (bus == SPI_ANY || bus == config->selects[index].bus) {
            states[index].has_pin = false;
            move_pin(&config->selects[index], true);
        }
    }
}

void spi_reset(void)
{
    while (oldest != NULL) {
        finish(oldest, EIO);
    }
    memset(states, 0, sizeof(states));
    memset(latest_settings, 0, sizeof(latest_settings));
    spi_release(SPI_ANY);
}

spi_transfer_t *spi_oldest_transfer(void)
{
    return oldest;
}

int spi_select_pin(gpio_call_t call, uint8_t pin, bool level)
{
    for (uint32_t index = 0; index < granted_count(); index++) {
        if (config->selects[index].pin != pin) {
            continue;
        }
        if (call == GPIO_READ) {
            return states[index].pin_frame == NO_FRAME;
        }
        if (call != GPIO_WRITE && call != GPIO_CONFIGURE) {
            return -ENOTSUP;
        }
        states[index].has_pin = true;
        if (call == GPIO_WRITE) {
            move_pin(&config->selects[index], level);
        }
        return 0;
    }
    return -ENOENT;
}
