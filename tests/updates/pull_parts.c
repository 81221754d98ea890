/* The parts of the polling that do no input or output, as a library for ctypes. */
#include <stdio.h>

#include "apps/update-receiver/pull/back_off.h"
#include "apps/update-receiver/pull/index.h"
#include "apps/update-receiver/pull/url.h"

static char text[8192];

static span_t span_of(const char *string)
{
    return (span_t){string, strlen(string)};
}

/* The whole URL that the link leads to, or what is wrong. */
const char *followed(const char *base, const char *link)
{
    url_t url = {0};
    const char *problem = url_follow(&url, span_of(base));
    problem = problem != NULL ? problem : url_follow(&url, span_of(link));
    snprintf(text, sizeof(text), "https://%s:%u%s", url.host, url.port, url.path);
    return problem != NULL ? problem : text;
}

/* The files that a board would consider, or what is wrong. */
const char *chosen(const char *listed, uint32_t share)
{
    static index_t index;
    const char *problem = index_parse(&index, span_of(listed));
    writer_t writer = writer_into(text, sizeof(text) - 1);
    for (const index_entry_t *entry = index.entries; entry < index.entries + index.count; entry++) {
        if (entry->share >= share && !index_is_superseded(&index, entry, share)) {
            write_span(&writer, span_of(entry->file));
            WRITE(&writer, " ");
        }
    }
    *writer.at = '\0';
    return problem != NULL ? problem : text;
}

uint32_t wait_ms(uint32_t interval_ms, uint32_t failures, uint32_t chance)
{
    return (uint32_t)next_poll_ms(interval_ms, failures, chance);
}
