/* Brings one update into memory, over as many connections as that takes. */
#pragma once

#include "apps/update-receiver/pull/index.h"
#include "apps/update-receiver/pull/response.h"

typedef struct {
    enum {
        DOWNLOAD_WHOLE,
        DOWNLOAD_UNCHANGED, /* The server still has the file that was found to be bad. */
        DOWNLOAD_WRONG,     /* It came to its end, and is not the file that the index lists. */
        DOWNLOAD_FAILED,
    } end;
    const char *problem;
    bool has_advanced; /* further than any earlier attempt */
} download_result_t;

/* Goes on from what came before, if that was of this entry. `bad` is from download_discard(). */
download_result_t download(const index_entry_t *entry, const validator_t *bad);

/* After DOWNLOAD_WHOLE. */
const update_t *download_update(void);

/* Forgets what came. Returns how to know that same file on the server, if that can be told. */
validator_t download_discard(void);
