#include "runtime/fs/path.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

int path_resolve(char plain[PATH_BYTES_MAX + 1], const char *folder, size_t folder_bytes,
                 const char *path, size_t path_bytes)
{
    size_t length = path_bytes > 0 && path[0] == '/' ? 0 : folder_bytes;
    if (length > PATH_BYTES_MAX || memchr(path, '\0', path_bytes) != NULL) {
        return -EINVAL;
    }
    memmove(plain, folder, length);
    for (const char *name = path, *end = path + path_bytes; name < end;) {
        const char *slash = memchr(name, '/', end - name);
        size_t name_bytes = (slash != NULL ? slash : end) - name;
        if (name_bytes == 2 && name[0] == '.' && name[1] == '.') {
            for (bool at_slash = false; length > 0 && !at_slash; length--) {
                at_slash = plain[length - 1] == '/';
            }
        } else if (name_bytes > 1 || (name_bytes == 1 && name[0] != '.')) {
            if (length + (length > 0) + name_bytes > PATH_BYTES_MAX) {
                return -ENAMETOOLONG;
            }
            if (length > 0) {
                plain[length++] = '/';
            }
            memcpy(plain + length, name, name_bytes);
            length += name_bytes;
        }
        name += name_bytes + 1;
    }
    plain[length] = '\0';
    return (int)length;
}
