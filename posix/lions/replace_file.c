#include "posix/lions/replace_file.h"

#include <stdio.h>

#include "runtime/fs/tree.h"
#include "runtime/fs/whole_file.h"

#define DRAFT_BYTES 512

int replace_file(const char *path, const void *data, size_t bytes)
{
    char draft[DRAFT_BYTES];
    if (snprintf(draft, sizeof(draft), "%s.new", path) >= DRAFT_BYTES) {
        return -ENAMETOOLONG;
    }
    handle_t *handle;
    int result = tree_open(draft, OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE, &handle);
    result = result < 0 ? result : whole_file_write(handle, data, bytes);
    return result < 0 ? result : tree_rename(draft, path);
}
