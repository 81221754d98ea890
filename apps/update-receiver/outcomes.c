#include "apps/update-receiver/outcomes.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/macros.h"

typedef struct {
    const char *name, *words;
    enum {
        ALONE,
        THEN_FIGURE,
        THEN_TEXT
    } detail;
} meaning_t;

static const meaning_t meanings[] = {
    [OUTCOME_KEPT] = {"kept", "healthy, and kept", ALONE},
    [OUTCOME_UNCHANGED] = {"unchanged", "unchanged: the board has this already", ALONE},
    [OUTCOME_RESTARTING] = {"restarting", "stored, and the board restarts to try it", ALONE},
    [OUTCOME_ROLLED_BACK] = {"rolled-back", "rolled back: ", THEN_TEXT},
    [OUTCOME_NOT_AN_UPDATE] = {"not-an-update", "refused: it is not an update", ALONE},
    [OUTCOME_UNKNOWN_FORMAT] = {"unknown-format", "refused: it is of an unknown format", ALONE},
    [OUTCOME_UNSIGNED] = {"unsigned", "refused: it is not signed", ALONE},
    [OUTCOME_OTHER_KEY] = {"other-key", "refused: it is signed with another key than the board's",
                           ALONE},
    [OUTCOME_ALTERED] = {"altered", "refused: it was altered after it was signed", ALONE},
    [OUTCOME_TRUNCATED] = {"truncated", "refused: it is truncated, at byte ", THEN_FIGURE},
    [OUTCOME_OVERSIZED] = {"oversized", "refused: it is larger than updates.size, which is ",
                           THEN_FIGURE},
    [OUTCOME_OTHER_SYSTEM] = {"other-system", "refused: it is for another system; the board is ",
                              THEN_TEXT},
    [OUTCOME_OTHER_APP] = {"other-app", "refused: the board updates no app of that name", ALONE},
    [OUTCOME_REPLAYED] = {"replayed",
                          "refused: it is old or replayed; the board takes only versions above ",
                          THEN_FIGURE},
    [OUTCOME_OTHER_IMAGE] = {"other-image",
                             "refused: the board's image differs in what an app's update cannot "
                             "carry, such as system.toml; use --image",
                             ALONE},
    [OUTCOME_NO_PARTITION] = {"no-partition",
                              "failed: the board has no such partition as updates.disk names",
                              ALONE},
    [OUTCOME_SMALL_PARTITION] = {"small-partition",
                                 "failed: the partition for updates is too small; bytes needed: ",
                                 THEN_FIGURE},
    [OUTCOME_FOREIGN_PARTITION] = {"foreign-partition",
                                   "failed: the partition for updates holds other data", ALONE},
    [OUTCOME_DISK_FAILED] = {"disk-failed", "failed: the board could not read or write its disk",
                             ALONE},
    [OUTCOME_INTERRUPTED] = {"interrupted", "failed: the updater was interrupted", ALONE},
    [OUTCOME_BUSY] = {"busy", "put off: an image is on trial", ALONE},
    [OUTCOME_NO_CARD] = {"no-card", "refused: the board did not boot from a card with two slots",
                         ALONE},
    [OUTCOME_OTHER_BOARD] = {"other-board", "refused: it is for another kind of board", ALONE},
    [OUTCOME_OTHER_LAYOUT] = {"other-layout", "refused: it is for a card with other partitions",
                              ALONE},
    [OUTCOME_IMAGE_RUNS] = {"replayed", "the board runs this image already", ALONE},
    [OUTCOME_IMAGE_FAILED] = {"replayed",
                              "the board has tried this image, and went back: ", THEN_TEXT},
    [OUTCOME_OVERSIZED_IMAGE] = {"oversized", "refused: it is larger than card.slot, which is ",
                                 THEN_FIGURE},
    [OUTCOME_TOO_MANY_KEYS] = {"too-many-keys", "refused: the board has no room for another key",
                               ALONE},
};

static const meaning_t *meaning_of(outcome_t outcome)
{
    static const meaning_t unknown = {"refused", "refused", ALONE};
    return outcome < ARRAY_SIZE(meanings) && meanings[outcome].name ? &meanings[outcome] : &unknown;
}

bool outcome_is_taken(outcome_t outcome)
{
    return outcome == OUTCOME_KEPT || outcome == OUTCOME_UNCHANGED || outcome == OUTCOME_RESTARTING;
}

const char *outcome_name(outcome_t outcome)
{
    return meaning_of(outcome)->name;
}

void make_printable(char *text)
{
    for (; *text != '\0'; text++) {
        if (*text < ' ' || *text > '~') {
            *text = '?';
        }
    }
}

void update_title(const update_header_t *header, char *text, size_t bytes)
{
    const char *name = header->format == UPDATE_IMAGE ? "image"
                       : header->format == UPDATE_KEY ? "key"
                                                      : header->app;
    snprintf(text, bytes, "%.*s version %" PRIu64, UPDATE_NAME_BYTES, name, header->version);
    make_printable(text);
}

void outcome_describe(const update_answer_t *answer, char *text, size_t bytes)
{
    const meaning_t *meaning = meaning_of(answer->outcome);
    if (meaning->detail == THEN_FIGURE) {
        snprintf(text, bytes, "%s%" PRIu64, meaning->words, answer->figure);
    } else {
        int shown = meaning->detail == THEN_TEXT ? UPDATE_REASON_BYTES : 0;
        snprintf(text, bytes, "%s%.*s", meaning->words, shown, answer->text);
    }
    make_printable(text);
}
