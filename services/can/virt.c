/*
 * Shares one CAN controller. A client sends and hears only the identifiers that the system file
 * grants it. Clients send a frame each in turn, and hear each other once a frame has been sent.
 *
 * Maps:   each client's requests and news, and the driver's report and orders.
 * Trusts: the driver. No client. It reads back its own news, which no client can write.
 * State:  each client's filters, the bus's mode, and whose frame the driver has.
 * Bounds: a client whose ring is full loses the frame, and holds nobody up.
 */
#include <string.h>

#include "lib/can_link.h"
#include "lib/pd.h"
#include "lib/step.h"
#include "services/can/config.h"
#include "services/can/timing.h"

#define NOBODY CLIENTS_MAX
#define NO_SLOT CAN_SLOTS

typedef struct {
    uint32_t is_open, filter_count;
    can_rule_t filters[CAN_FILTERS_MAX];
} member_t;

/* Where a frame came from. */
typedef struct {
    uint32_t client;
    uint32_t slot;  /* NO_SLOT if there is none, or if the client no longer cares */
    uint32_t count; /* the slot's */
} source_t;

typedef struct {
    uint32_t timing, mode; /* as clients see them */
    uint32_t is_busy;      /* whether the driver has the frame from `source` */
    source_t source;
    uint32_t overruns; /* of the driver's, those that clients have been told of */
    member_t members[];
} state_t;

static const can_virt_config_t *const config = PD_CONFIG;
static state_t *state;
static struct can_orders *orders;
static const struct can_report *report;
static uint32_t next_turn;
static uint32_t answered; /* the driver's, from before its frames were last taken */
static uint64_t clients_to_wake;
static bool must_wake_driver;

static void wake(uint32_t client)
{
    clients_to_wake |= UINT64_C(1) << client;
}

/* Adds to the step: at most one store for each client. */
static void deliver(const can_frame_t *frame, uint32_t sender)
{
    bool loops = state->mode == CAN_MODE_LOOPBACK || state->mode == CAN_MODE_SILENT_LOOPBACK;
    for (uint32_t index = 0; index < config->client_count; index++) {
        const can_connection_t *client = &config->clients[index];
        const member_t *member = &state->members[index];
        if ((index == sender && !loops) ||
            !can_matches(member->filters, member->filter_count, frame->id) ||
            !can_matches(client->grant->receive, client->grant->receive_count, frame->id)) {
            continue;
        }
        uint32_t tail = client->news->tail;
        if (tail - client->requests->head < CAN_RING_FRAMES) {
            client->news->ring[tail % CAN_RING_FRAMES] = *frame;
            STEP_STORE(&client->news->tail, tail + 1);
            wake(index);
        } else {
            STEP_STORE(&client->news->lost, client->news->lost + 1);
        }
    }
}

/* Ends the step. */
static void finish(source_t source, can_outcome_t outcome)
{
    if (source.slot != NO_SLOT) {
        struct can_news *news = config->clients[source.client].news;
        STEP_STORE(&news->outcomes[source.slot], outcome);
        STEP_STORE(&news->finished[source.slot], source.count);
        wake(source.client);
    }
    step_commit();
}

/* The lowest wins the arbitration: by its first 11 bits, and then a standard identifier. */
static uint32_t rank_of(uint32_t id)
{
    uint32_t bits = id & can_id_max(id);
    return id & CAN_EXTENDED ? (bits >> 18) << 19 | 1U << 18 | (bits & 0x3ffff) : bits << 19;
}

/*
 * The client's most urgent frame, and of equals the oldest. Those that it adds during the search
 * are left out, or one could overtake an earlier one in a slot that had been passed.
 */
static source_t most_urgent(uint32_t index)
{
    const can_connection_t *client = &config->clients[index];
    uint32_t last_order = client->requests->last_order, best_order = 0, best_rank = UINT32_MAX;
    source_t best = {index, NO_SLOT, 0};
    for (uint32_t number = 0; state->members[index].is_open && number < CAN_SLOTS; number++) {
        const volatile can_slot_t *slot = &client->requests->slots[number];
        uint32_t count = slot->count;
        uint32_t order = slot->order, rank = rank_of(slot->frame.id);
        if (count != client->news->finished[number] && !can_is_before(last_order, order) &&
            (rank < best_rank || (rank == best_rank && can_is_before(order, best_order)))) {
            best = (source_t){index, number, count};
            best_rank = rank;
            best_order = order;
        }
    }
    return best;
}

/* Returns whether the client may send the copy. */
static bool copy_frame(source_t source, can_frame_t *copy)
{
    const can_connection_t *client = &config->clients[source.client];
    *copy = *(volatile can_frame_t *)&client->requests->slots[source.slot].frame;
    return can_is_well_formed(copy) &&
           can_matches(client->grant->send, client->grant->send_count, copy->id);
}

/* Sends the frame, or says why not. */
static void take(source_t source)
{
    can_frame_t frame;
    if (!copy_frame(source, &frame)) {
        finish(source, CAN_REFUSED);
        return;
    }
    /* Other clients must learn no more from it than the wire would tell them. */
    uint32_t bytes = frame.id & CAN_REMOTE ? 0 : frame.length;
    memset(frame.data + bytes, 0, CAN_DATA_BYTES - bytes);
    if (state->mode == CAN_MODE_SILENT_LOOPBACK) {
        deliver(&frame, source.client);
        finish(source, CAN_SENT);
    } else if (report->errors.state == CAN_BUS_OFF) {
        finish(source, CAN_FAILED);
    } else {
        state->source = source;
        orders->frame = frame;
        STEP_STORE(&state->is_busy, true);
        STEP_STORE(&orders->withdraw, orders->number); /* or the numbers would wrap round to it */
        STEP_STORE(&orders->give_way, orders->number);
        STEP_STORE(&orders->number, orders->number + 1);
        step_commit();
        must_wake_driver = true;
    }
}

/* The bound gives every client a turn for each of its slots. A later frame brings a signal. */
static void take_turns(void)
{
    uint32_t clients = config->client_count, idle = 0;
    for (uint32_t left = clients * CAN_SLOTS; left > 0 && idle < clients && !state->is_busy;
         left--) {
        source_t source = most_urgent(next_turn);
        next_turn = (next_turn + 1) % clients;
        idle = source.slot == NO_SLOT ? idle + 1 : 0;
        if (source.slot != NO_SLOT) {
            take(source);
        }
    }
}

/* On a busy bus a frame may never win, and must then not keep more urgent ones waiting. */
static void give_way_if_overtaken(void)
{
    for (uint32_t index = 0; orders->give_way != orders->number && index < config->client_count;
         index++) {
        source_t source = most_urgent(index);
        can_frame_t frame;
        if (source.slot != NO_SLOT && copy_frame(source, &frame) &&
            rank_of(frame.id) < rank_of(orders->frame.id)) {
            orders->give_way = orders->number;
            must_wake_driver = true;
        }
    }
}

static void hear_outcome(void)
{
    source_t source = state->source;
    can_outcome_t outcome = report->outcome;
    if (outcome == CAN_SENT) {
        deliver(&orders->frame, source.client);
    }
    if (outcome == CAN_WITHDRAWN && orders->withdraw != orders->number) {
        source.slot = NO_SLOT; /* It only gave way, and waits for another turn. */
    }
    STEP_STORE(&state->is_busy, false);
    finish(source, outcome);
}

/* The tail is read before the outcome, so that no answer from the bus precedes its question. */
static void hear_driver(void)
{
    answered = report->answered;
    uint32_t tail = report->tail, overruns = report->overruns;
    if (state->is_busy && report->finished == orders->number) {
        hear_outcome();
    }
    if (overruns != state->overruns) {
        for (uint32_t index = 0; index < config->client_count; index++) {
            struct can_news *news = config->clients[index].news;
            STEP_STORE(&news->lost, news->lost + overruns - state->overruns);
        }
        STEP_STORE(&state->overruns, overruns);
        step_commit();
    }
    for (uint32_t head = orders->head; head != tail; head++) {
        deliver(&report->ring[head % CAN_RING_FRAMES], NOBODY);
        STEP_STORE(&orders->head, head + 1);
        step_commit();
    }
}

/* Returns whether that changed it. */
static bool update(_Atomic uint32_t *word, uint32_t value)
{
    return *word != value && (*word = value, true);
}

static void publish(uint32_t client)
{
    struct can_news *news = config->clients[client].news;
    const can_errors_t *errors = &report->errors;
    update(&news->errors.transmit, errors->transmit);
    update(&news->errors.receive, errors->receive);
    bool matters = update(&news->errors.state, errors->state);
    for (uint32_t index = 0; index <= CAN_BUS_OFF - CAN_WARNING; index++) {
        matters |= update(&news->errors.entered[index], errors->entered[index]);
    }
    if (news->answered != news->asked) {
        matters |=
            update(&news->answered, can_is_before(answered, news->asked) ? answered : news->asked);
    }
    if (matters) {
        wake(client);
    }
}

/* Has the controller start afresh if it must. It is off the bus while no client is open. */
static void configure(bool ends_bus_off)
{
    can_timing_t timing = {.word = state->timing};
    uint32_t mode = CAN_MODE_OFF;
    for (uint32_t index = 0; index < config->client_count; index++) {
        struct can_news *news = config->clients[index].news;
        news->bitrate = bitrate_of(config->clock_hz, timing);
        news->timing = timing.word;
        news->mode = state->mode;
        mode = state->members[index].is_open ? state->mode : mode;
    }
    if (timing.word != orders->timing || mode != orders->mode ||
        (ends_bus_off && report->errors.state == CAN_BUS_OFF)) {
        STEP_STORE(&orders->timing, timing.word);
        STEP_STORE(&orders->mode, mode);
        STEP_STORE(&orders->starts, orders->starts + 1);
        step_commit();
        must_wake_driver = true;
    }
}

static void serve(void)
{
    hear_driver();
    if (state->mode != CAN_MODE_SILENT && report->starts == orders->starts) {
        take_turns();
    }
    if (state->is_busy) {
        give_way_if_overtaken();
    }
    for (uint32_t index = 0; index < config->client_count; index++) {
        publish(index);
    }
    if (must_wake_driver) {
        must_wake_driver = false;
        microkit_notify(config->driver.channel);
    }
    for (; clients_to_wake != 0; clients_to_wake &= clients_to_wake - 1) {
        microkit_notify(config->clients[__builtin_ctzll(clients_to_wake)].channel);
    }
}

static bool has_driver_got(uint32_t client, uint32_t slot)
{
    return state->is_busy && state->source.client == client && state->source.slot == slot;
}

static void cancel(uint32_t client, uint32_t slot)
{
    const can_connection_t *connection = &config->clients[client];
    uint32_t count = connection->requests->slots[slot].count;
    if (has_driver_got(client, slot)) {
        orders->withdraw = orders->number;
    } else if (count != connection->news->finished[slot]) {
        finish((source_t){client, slot, count}, CAN_WITHDRAWN);
    }
}

/* Every slot is free at once, even one whose frame is on the wire. */
static void cancel_all(uint32_t client)
{
    for (uint32_t slot = 0; slot < CAN_SLOTS; slot++) {
        if (has_driver_got(client, slot)) {
            STEP_STORE(&orders->withdraw, orders->number);
            STEP_STORE(&state->source.slot, NO_SLOT);
            step_commit();
        }
        cancel(client, slot);
    }
}

/* One that only listens must not undo the controller's defence of the bus against its own faults.
 */
static bool may_end_bus_off(uint32_t client)
{
    const can_grant_t *grant = config->clients[client].grant;
    return grant->send_count > 0 || grant->may_configure;
}

/* A client that may not configure the bus joins it as it is, but must expect its rate. */
static uint64_t open_for(uint32_t client)
{
    const can_connection_t *connection = &config->clients[client];
    can_settings_t wanted = *(volatile can_settings_t *)&connection->requests->settings;
    if (!are_sound(&wanted)) {
        return PD_BAD_REQUEST;
    }
    can_timing_t timing = choose_timing(config->clock_hz, &wanted);
    if (timing.word == 0) {
        return CAN_NO_SUCH_RATE;
    }
    if (connection->grant->may_configure) {
        STEP_STORE(&state->timing, timing.word);
        STEP_STORE(&state->mode, wanted.mode);
    } else if (wanted.mode != CAN_MODE_NORMAL ||
               bitrate_of(config->clock_hz, timing) != connection->news->bitrate) {
        return CAN_NOT_PERMITTED;
    }
    STEP_STORE(&state->members[client].filter_count, 0);
    STEP_STORE(&state->members[client].is_open, true);
    step_commit();
    cancel_all(client);
    configure(may_end_bus_off(client));
    return 0;
}

/* A mode ends with the client that chose it. The rate stays, since others rely on it. */
static void close_for(uint32_t client)
{
    if (config->clients[client].grant->may_configure) {
        STEP_STORE(&state->mode, CAN_MODE_NORMAL);
    }
    STEP_STORE(&state->members[client].filter_count, 0);
    STEP_STORE(&state->members[client].is_open, false);
    step_commit();
    cancel_all(client);
    configure(false);
}

static uint64_t serve_call(uint32_t client, uint64_t label, uint64_t word)
{
    member_t *member = &state->members[client];
    if (label == CAN_OPEN) {
        return open_for(client);
    }
    if (label == CAN_CLOSE || label == PD_ATTACH) {
        close_for(client);
    } else if (label == CAN_RESTART && member->is_open) {
        cancel_all(client);
        configure(may_end_bus_off(client));
    } else if (label == CAN_CANCEL && word < CAN_SLOTS) {
        cancel(client, word);
    } else if (label == CAN_SET_FILTERS && member->is_open && word <= CAN_FILTERS_MAX) {
        memcpy(member->filters, config->clients[client].requests->filters,
               word * sizeof(can_rule_t));
        member->filter_count = word;
    } else if (label != CAN_MEASURE) {
        return PD_BAD_REQUEST;
    }
    return 0;
}

microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    uint64_t label = microkit_msginfo_get_label(request), word = microkit_mr_get(0);
    uint64_t answer = PD_BAD_REQUEST;
    hear_driver(); /* What has come so far belongs to the time before the call. */
    for (uint32_t index = 0; index < config->client_count; index++) {
        if (config->clients[index].channel == channel) {
            answer = serve_call(index, label, word);
            struct can_news *news = config->clients[index].news;
            news->answered = answered;
            news->asked = ++orders->asked;
            must_wake_driver = true;
        }
    }
    serve();
    return microkit_msginfo_new(answer, 0);
}

void init(void)
{
    PD_REQUIRE(sizeof(state_t) + config->client_count * sizeof(member_t) <= config->state.bytes);
    state = (state_t *)config->state.start;
    orders = config->driver.orders;
    report = config->driver.report;
    if (state->timing == 0) {
        const can_settings_t usual = {
            .bitrate = config->bitrate, .sample_point = CAN_USUAL_SAMPLE_POINT, .sjw = 1};
        state->timing = choose_timing(config->clock_hz, &usual).word;
        PD_REQUIRE(state->timing != 0);
    }
    configure(false);
    serve();
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve();
}
