/* Polls a static HTTPS server for updates. Only a system with [updates.pull] links this folder. */
#include <inttypes.h>
#include <stdio.h>

#include "mbedtls/sha256.h"

#include "apps/update-receiver/handover.h"
#include "apps/update-receiver/outcomes.h"
#include "apps/update-receiver/pull/back_off.h"
#include "apps/update-receiver/pull/fetch.h"
#include "apps/update-receiver/pull/news.h"
#include "apps/update-receiver/pull/taking.h"
#include "apps/update-receiver/receiver.h"
#include "lib/timer.h"
#include "runtime/identity.h"
#include "runtime/random.h"

#define ASKED_POLL_GAP_MS 1000 /* however often an app asks */
#define RESTART_MS 60000       /* within which a board that has a new image resets */
/* Many servers make a validator of a size and a whole second, which two indexes can share. */
#define CONDITIONAL_POLLS_MAX 15

static index_t published;
static validator_t index_validator;
static uint32_t own_share;
static bool is_index_new; /* in this poll */

/* The least share that includes this board. It depends on nothing but the board. */
static uint32_t share_of(const uint8_t mac[6])
{
    uint8_t digest[32];
    mbedtls_sha256(mac, 6, digest, false);
    uint32_t number = (uint32_t)digest[0] << 24 | digest[1] << 16 | digest[2] << 8 | digest[3];
    return number % SHARE_ALL + 1;
}

static void adopt(const index_t *fresh)
{
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding of both is zeroed
    if (memcmp(fresh, &published, sizeof(published)) != 0) {
        memcpy(&published, fresh, sizeof(published));
        taking_forget();
        is_index_new = true;
    }
}

/* An index says where it ends, so one that is whole is good however its connection ended. */
static const char *read_index(void)
{
    static uint8_t text[INDEX_BYTES_MAX];
    static index_t fresh;
    body_t body = {text, 0, sizeof(text)};
    const char *of_transfer = fetch_body(&body);
    memset(&fresh, 0, sizeof(fresh));
    const char *problem = index_parse(&fresh, (span_t){(const char *)text, body.bytes});
    if (problem != NULL) {
        return of_transfer != NULL ? of_transfer : problem;
    }
    index_validator = fetch_response()->head.validator;
    adopt(&fresh);
    return NULL;
}

static const char *refresh_index(void)
{
    static unsigned polls;
    if (polls++ % (CONDITIONAL_POLLS_MAX + 1) == 0) {
        index_validator = (validator_t){0};
    }
    char fields[FETCH_FIELDS_BYTES] = "Cache-Control: no-cache\r\n";
    fetch_unless_unchanged(&index_validator, fields + strlen(fields),
                           sizeof(fields) - strlen(fields));
    const char *problem = fetch_head(INDEX_NAME, fields);
    unsigned status = problem == NULL ? fetch_response()->head.status : 0;
    if (status == 200) {
        problem = read_index();
    } else if (status == 404) {
        news("nothing is published: the server has no %s", INDEX_NAME);
        index_validator = (validator_t){0};
        published.count = 0;
    } else if (problem == NULL && (status != 304 || index_validator.kind == VALIDATOR_NONE)) {
        problem = fetch_bad_status();
    }
    fetch_end();
    return problem;
}

/* If it fails, `subject` says at what. */
static taking_t poll_once(char *subject, size_t bytes)
{
    snprintf(subject, bytes, "%s", INDEX_NAME);
    is_index_new = false;
    taking_t result = {.problem = refresh_index()};
    size_t order[INDEX_ENTRIES_MAX] = {0};
    taking_order(&published, order);
    for (size_t place = 0; place < published.count; place++) {
        if (result.problem != NULL || result.restarts) {
            break;
        }
        update_title(&published.entries[order[place]].header, subject, bytes);
        result = taking_consider(&published, order[place], own_share);
    }
    result.has_advanced |= is_index_new; /* Its entries must not wait out an older failure. */
    return result;
}

/* An app can cut the wait short, but not below `least_ms`. */
static void rest(uint64_t least_ms, uint64_t most_ms)
{
    uint64_t began_ns = timer_now_ns();
    uint64_t due_ns = began_ns + most_ms * NS_PER_MS;
    do {
        if (handover_take_poll_request()) {
            due_ns = began_ns + MIN(least_ms, most_ms) * NS_PER_MS;
        }
        receiver_wait(-1, 0, due_ns);
    } while (timer_now_ns() < due_ns);
    handover_take_poll_request(); /* The poll that follows answers it. */
}

void receiver_run(void)
{
    const pull_config_t *config = &receiver_config()->pull;
    uint64_t interval_ms = 1000 * (uint64_t)config->interval_s;
    own_share = share_of(identity_get()->mac);
    news_set_figures(own_share, 0);
    news("polls every %u s, and is in each share from %u.%02u%%", config->interval_s,
         own_share / 100, own_share % 100);
    if (!random_is_secret()) { /* Asking also gathers entropy, so that boards' delays differ. */
        news("cannot use TLS, since the board has no source of entropy");
    }
    rest(0, first_poll_ms(interval_ms, random_u32()));
    for (uint32_t failures = 0;;) {
        char subject[80];
        taking_t result = poll_once(subject, sizeof(subject));
        bool has_recovered = failures > 0 && result.problem == NULL;
        failures = result.problem == NULL ? 0 : result.has_advanced ? 1 : failures + 1;
        uint64_t asked_s = failures > 0 ? fetch_response()->head.retry_after_s : 0;
        uint64_t least_ms = result.restarts ? RESTART_MS : retry_after_ms(asked_s, random_u32());
        uint64_t delay_ms = next_poll_ms(interval_ms, failures, random_u32());
        delay_ms = MAX(delay_ms, least_ms);
        news_set_figures(own_share, failures);
        if (failures > 0) {
            news("%s: %.170s; trying again in %" PRIu64 ".%u s", subject, result.problem,
                 delay_ms / 1000, (unsigned)(delay_ms % 1000 / 100));
        } else if (has_recovered) {
            news("polling works again");
        }
        rest(MAX(least_ms, ASKED_POLL_GAP_MS), delay_ms);
    }
}
