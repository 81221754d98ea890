/* The app's own files, and its watchdog. */
#include <string.h>

#include "lib/bundle.h"
#include "lib/timer.h"
#include "posix/include/lions.h"
#include "runtime/supervisor.h"

const void *lions_file(const char *path, size_t *bytes)
{
    const bundle_entry_t *entry = bundle_find(path, strlen(path));
    if (entry == NULL || entry->is_folder) {
        return NULL;
    }
    *bytes = entry->data_bytes;
    return bundle_at(entry->data_offset);
}

void lions_watchdog(uint32_t timeout_ms)
{
    supervisor_watch(timeout_ms * NS_PER_MS);
}
