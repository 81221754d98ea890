/* Tells the console, the journal and lions.update.pull_status() what the polling does. */
#pragma once

#include "apps/update-receiver/pull/index.h"

__attribute__((format(printf, 1, 2))) void news(const char *format, ...);

/* With the update's name and version in front. */
__attribute__((format(printf, 2, 3))) void news_of(const index_entry_t *entry, const char *format,
                                                   ...);

void news_set_figures(uint32_t share, uint32_t failures);
