#include "apps/update-receiver/pull/news.h"

#include <stdarg.h>
#include <stdio.h>

#include "apps/update-receiver/outcomes.h"
#include "apps/update-receiver/receiver.h"

static pull_status_t status;

static void show_to_apps(void)
{
    receiver_status_t *page = receiver_config()->status;
    uint32_t spare = !page->newest;
    page->pull[spare] = status;
    page->newest = spare;
}

/* A line is not repeated, so that a board which polls often does not fill its journal. */
static void tell(char line[INSTALL_TEXT_BYTES], const char *format, va_list values)
{
    size_t title_bytes = strlen(line);
    vsnprintf(line + title_bytes, INSTALL_TEXT_BYTES - title_bytes, format, values);
    make_printable(line);
    if (strcmp(line, status.news) != 0) {
        memcpy(status.news, line, sizeof(status.news));
        show_to_apps();
        pd_notice(line);
    }
}

void news(const char *format, ...)
{
    char line[INSTALL_TEXT_BYTES] = "";
    va_list values;
    va_start(values, format);
    tell(line, format, values);
    va_end(values);
}

void news_of(const index_entry_t *entry, const char *format, ...)
{
    char line[INSTALL_TEXT_BYTES] = "";
    update_title(&entry->header, line, sizeof(line) - 2);
    memcpy(line + strlen(line), ": ", 3);
    va_list values;
    va_start(values, format);
    tell(line, format, values);
    va_end(values);
}

void news_set_figures(uint32_t share, uint32_t failures)
{
    status.share = share;
    status.failures = failures;
    show_to_apps();
}
