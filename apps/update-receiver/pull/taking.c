/*
 * The updater sees an entry's header before anything is downloaded. It refuses there whatever it
 * has kept or rolled back, so only a file that does not match its header needs remembering here.
 */
#include "apps/update-receiver/pull/taking.h"

#include "apps/update-receiver/handover.h"
#include "apps/update-receiver/outcomes.h"
#include "apps/update-receiver/pull/download.h"
#include "apps/update-receiver/pull/news.h"
#include "apps/update-receiver/relay.h"
#include "lib/install.h"

#define BAD_DOWNLOADS_MAX 3
/* Only one download is held, so giving way at the first failure would waste what had come. */
#define SETBACKS_PER_TURN 3

typedef struct {
    bool is_settled; /* for as long as the index stays the same */
    bool is_refused; /* until the updater takes another, such as a key */
    bool is_wanted;  /* likewise */
    uint32_t taken_count;
    outcome_t told;
    unsigned bad_downloads;
    unsigned setbacks; /* downloads that failed, and got no further */
    validator_t bad;
} standing_t;

static standing_t standings[INDEX_ENTRIES_MAX];

void taking_forget(void)
{
    memset(standings, 0, sizeof(standings));
}

void taking_order(const index_t *index, size_t order[INDEX_ENTRIES_MAX])
{
    for (size_t number = 0; number < index->count; number++) {
        unsigned turn = standings[number].setbacks / SETBACKS_PER_TURN;
        size_t place = number;
        for (; place > 0 && standings[order[place - 1]].setbacks / SETBACKS_PER_TURN > turn;
             place--) {
            order[place] = order[place - 1];
        }
        order[place] = number;
    }
}

/* The fault is the board's, and may pass. */
static bool is_worth_retrying(outcome_t outcome)
{
    return outcome == OUTCOME_BUSY || outcome == OUTCOME_INTERRUPTED ||
           outcome == OUTCOME_DISK_FAILED;
}

static taking_t note_answer(const index_entry_t *entry, standing_t *standing,
                            const update_answer_t *answer)
{
    static char words[INSTALL_TEXT_BYTES];
    outcome_t outcome = answer->outcome;
    outcome_describe(answer, words, sizeof(words));
    if (is_worth_retrying(outcome)) {
        return (taking_t){.problem = words};
    }
    if (outcome == OUTCOME_REPLAYED && answer->figure == entry->header.version) {
        news_of(entry, "the board has had it already");
    } else if (outcome != standing->told) {
        news_of(entry, "%s", words);
    }
    standing->told = outcome;
    standing->is_refused = true;
    standing->is_settled =
        outcome_is_taken(outcome) || outcome == OUTCOME_REPLAYED || outcome == OUTCOME_ROLLED_BACK;
    return (taking_t){.restarts = outcome == OUTCOME_RESTARTING};
}

static taking_t note_bad_file(const index_entry_t *entry, standing_t *standing)
{
    standing->bad = download_discard();
    standing->is_settled = ++standing->bad_downloads == BAD_DOWNLOADS_MAX;
    news_of(entry, "refused: it was altered after it was signed; it is fetched again only if %s",
            standing->is_settled ? "the index changes" : "the server's copy may have changed");
    return (taking_t){0};
}

static taking_t install(const index_entry_t *entry, standing_t *standing, const uint8_t *payload)
{
    handover_make_way();
    update_answer_t answer = relay_offer(&entry->header, sizeof(entry->header));
    if (answer.outcome == OUTCOME_FINE) {
        relay_more(payload, entry->header.bundle_bytes);
        answer = relay_finish();
        if (answer.outcome == OUTCOME_ALTERED) {
            return note_bad_file(entry, standing);
        }
    }
    return note_answer(entry, standing, &answer);
}

static taking_t fetch_and_install(const index_entry_t *entry, standing_t *standing)
{
    if (entry->header.bundle_bytes == 0) { /* A key is all in its header. */
        return install(entry, standing, NULL);
    }
    download_result_t result = download(entry, &standing->bad);
    switch (result.end) {
    case DOWNLOAD_WHOLE:
        return install(entry, standing, download_update()->bundle);
    case DOWNLOAD_WRONG:
        return note_bad_file(entry, standing);
    case DOWNLOAD_UNCHANGED:
        return (taking_t){0};
    default:
        standing->setbacks += !result.has_advanced;
        return (taking_t){.problem = result.problem, .has_advanced = result.has_advanced};
    }
}

taking_t taking_consider(const index_t *index, size_t number, uint32_t share)
{
    const index_entry_t *entry = &index->entries[number];
    standing_t *standing = &standings[number];
    if (standing->taken_count != relay_taken_count()) {
        standing->taken_count = relay_taken_count();
        standing->is_refused = standing->is_wanted = false;
    }
    if (standing->is_settled || standing->is_refused || index_is_superseded(index, entry, share)) {
        return (taking_t){0};
    }
    if (entry->share < share) {
        news_of(entry, "it is staged for %u.%02u%% of boards, and this one is not among them",
                entry->share / 100, entry->share % 100);
        standing->is_settled = true;
        return (taking_t){0};
    }
    if (!standing->is_wanted) {
        handover_make_way();
        update_answer_t answer = relay_ask(&entry->header);
        /* That is no news. If the board cannot follow the keys, the newest one's refusal tells. */
        if (answer.outcome == OUTCOME_OTHER_KEY && index_has_newer_key(index, entry)) {
            standing->told = OUTCOME_OTHER_KEY;
        }
        if (answer.outcome != OUTCOME_FINE) {
            return note_answer(entry, standing, &answer);
        }
        standing->is_wanted = true;
    }
    return fetch_and_install(entry, standing);
}
