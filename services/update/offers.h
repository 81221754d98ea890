/* Settles all that a header alone can, so that nothing is sent in vain; and then takes the rest. */
#pragma once

#include "services/update/image_updates.h"

#define REFUSAL_PAUSE_NS (100 * NS_PER_MS) /* Anyone can make us check a signature. */

/* Sets the figure to the highest version that is too old. */
static bool is_replayed(uint64_t newest)
{
    answer.figure = newest >= config->min_version ? newest : config->min_version - 1;
    return update->header.version <= answer.figure;
}

/* What is older than the running image would undo a part of it, whatever the record has lost. */
static uint64_t or_running_image(uint64_t newest)
{
    return newest > config->image_version ? newest : config->image_version;
}

static outcome_t consider_app(uint32_t app)
{
    answer.differs = differences(&update->header);
    if (is_replayed(or_running_image(newest_of(config->apps[app].name)))) {
        return OUTCOME_REPLAYED;
    }
    if (answer.differs & ~update->header.tolerated) {
        answer.differs &= ~update->header.tolerated;
        config->status->apps[app].rejected_version = update->header.version;
        return OUTCOME_OTHER_IMAGE;
    }
    return OUTCOME_FINE;
}

/* The sender of an image learns what became of it by offering it again. */
static outcome_t consider_image(void)
{
    uint64_t version = update->header.version;
    if (!is_replayed(or_running_image(record.newest_image))) {
        return OUTCOME_FINE;
    }
    if (version == config->image_version) {
        return OUTCOME_IMAGE_RUNS;
    }
    if (version == record.newest_image) {
        memcpy(answer.text, record.image_failure, sizeof(answer.text));
        return OUTCOME_IMAGE_FAILED;
    }
    return OUTCOME_REPLAYED;
}

static outcome_t consider_key(void)
{
    if (is_replayed(newest_key_version())) {
        return OUTCOME_REPLAYED;
    }
    answer.figure = KEYS_MAX;
    return keys_have_room() ? OUTCOME_FINE : OUTCOME_TOO_MANY_KEYS;
}

static bool is_last_replacement(size_t bytes)
{
    return bytes >= sizeof(update_header_t) && keys_stored() > 0 &&
           memcmp(&update->header, &record.keys[keys_stored() - 1], sizeof(update_header_t)) == 0;
}

static void explain_refusal(outcome_t outcome)
{
    answer.figure = message_bytes;
    if (outcome == OUTCOME_OTHER_SYSTEM) {
        memcpy(answer.text, config->system, UPDATE_NAME_BYTES);
    } else if (outcome == OUTCOME_OTHER_BOARD) {
        memcpy(answer.text, config->card.board, UPDATE_NAME_BYTES);
    } else if (outcome == OUTCOME_OVERSIZED) {
        answer.figure = config->bundle_bytes_max;
    } else if (outcome == OUTCOME_OVERSIZED_IMAGE) {
        answer.figure = config->card.slot_bytes;
    } else if (outcome == OUTCOME_UNKNOWN_FORMAT) {
        answer.figure = UPDATE_FORMAT_MAX;
    } else if (outcome == OUTCOME_SMALL_PARTITION) {
        answer.figure = blocks_for(2) * BLOCK_BYTES;
    }
}

static outcome_t consider(uint32_t *app)
{
    const update_header_t *header = &update->header;
    memcpy(&update->header, message.data, sizeof(*header));
    if (!has_record) { /* It says which key is in force. */
        open_storage();
    }
    if (is_last_replacement(message_bytes)) {
        return OUTCOME_UNCHANGED;
    }
    outcome_t outcome = check_header(header, message_bytes, key_in_force(), app);
    if (outcome == OUTCOME_FINE) {
        outcome = open_storage();
    }
    if (outcome == OUTCOME_FINE && !key_has_id(key_in_force(), header->key_id)) {
        outcome = OUTCOME_OTHER_KEY;
    }
    if (outcome != OUTCOME_FINE) {
        explain_refusal(outcome);
        return outcome;
    }
    if (header->format == UPDATE_APP) {
        return consider_app(*app);
    }
    return header->format == UPDATE_IMAGE ? consider_image() : consider_key();
}

static outcome_t install_key(void)
{
    bool is_written = keys_replace(&update->header);
    if (open_storage() != OUTCOME_FINE || !is_written) {
        return OUTCOME_DISK_FAILED;
    }
    tell_user("key", update->header.version, "is in force", NULL);
    return OUTCOME_KEPT;
}

static outcome_t receive_rest(void)
{
    send_answer(OUTCOME_FINE);
    answer.figure = sizeof(update_header_t);
    if (update->header.format == UPDATE_APP) {
        return receive_app();
    }
    return update->header.format == UPDATE_IMAGE ? receive_image() : receive_end();
}

static outcome_t install(uint32_t app)
{
    if (update->header.format == UPDATE_APP) {
        return install_app(app);
    }
    return update->header.format == UPDATE_IMAGE ? install_image() : install_key();
}

static void serve_header(void)
{
    uint32_t app = 0;
    bool is_offer = message.kind == MESSAGE_OFFER;
    outcome_t outcome = consider(&app);
    if (outcome == OUTCOME_FINE && is_offer) {
        outcome = receive_rest();
    }
    bool installs = outcome == OUTCOME_FINE && is_offer;
    end_conversation(installs ? install(app) : outcome);
    pause_for(installs ? 0 : REFUSAL_PAUSE_NS);
}
