/* Decides what to do about each entry of the index, and remembers what came of it. */
#pragma once

#include "apps/update-receiver/pull/index.h"

typedef struct {
    const char *problem; /* NULL, unless the poll must end here and be tried again */
    bool has_advanced;   /* It failed, but more of the update has come. */
    bool restarts;       /* The board is about to. */
} taking_t;

/* There is another index: its entries are as yet unknown. */
void taking_forget(void);

/*
 * The entries' numbers, in the index's order; but one that keeps failing to download goes behind
 * the others. A key needs no download, so keys never change places.
 */
void taking_order(const index_t *index, size_t order[INDEX_ENTRIES_MAX]);

/* `share` is the least that includes this board. */
taking_t taking_consider(const index_t *index, size_t number, uint32_t share);
