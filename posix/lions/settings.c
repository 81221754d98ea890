#include "posix/lions/settings.h"

#include <stdlib.h>

#include "posix/lions/results.h"
#include "runtime/app.h"
#include "runtime/fs/tree.h"
#include "runtime/fs/whole_file.h"
#include "runtime/settings.h"
#include "runtime/settings_config.h"

static char *entries;
static ssize_t entries_bytes;

static int read_entries(const char *path)
{
    handle_t *handle;
    char *text;
    ssize_t bytes = tree_open(path, OPEN_READ, &handle);
    if (bytes < 0 || (bytes = whole_file_read(handle, SETTINGS_BYTES_MAX + 1, &text)) < 0) {
        return (int)bytes;
    }
    settings_fault_t fault;
    entries = malloc(bytes + 1);
    if (entries != NULL &&
        (entries_bytes = settings_parse(text, bytes, false, entries, &fault)) < 0) {
        settings_report(path, fault);
    }
    free(text);
    return entries != NULL ? 0 : -ENOMEM;
}

int settings_of_board(texts_t *settings)
{
    const env_file_config_t *config = app_part("env_file");
    int result = config == NULL ? -ENOENT : 0;
    if (result == 0 && entries == NULL) {
        result = read_entries(config->path);
        if (result == -ENOENT) {
            settings_report_missing(config->path);
        }
    }
    if (result < 0 || entries_bytes < 0) {
        return result < 0 ? result : -EINVAL;
    }
    *settings = (texts_t){entries, entries_bytes};
    return 0;
}

const char *lions_setting(const char *name)
{
    texts_t settings;
    int result = settings_of_board(&settings);
    with_errno(result < 0 ? result : -ENOENT);
    return result < 0 ? NULL : settings_find(settings.start, settings.start + settings.bytes, name);
}
