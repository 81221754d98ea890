#include "posix/files/paths.h"

#include <limits.h>
#include <string.h>

#include "posix/files/special.h"

static int check_names(const char *given, bool *must_be_folder)
{
    const char *name = given;
    const char *at = given;
    for (; *at != '\0'; at++) {
        name = *at == '/' ? at + 1 : name;
        if (at - name >= NAME_MAX) {
            return -ENAMETOOLONG;
        }
    }
    *must_be_folder = at - name <= 2 && (ptrdiff_t)strspn(name, ".") == at - name;
    return at == given ? -ENOENT : 0;
}

int path_at(int folder, const char *given, int flags, path_t *path)
{
    int result = given == NULL ? -EFAULT : check_names(given, &path->must_be_folder);
    if (result < 0) {
        return result;
    }
    const char *start = tree_current_folder();
    if (folder != AT_FDCWD && given[0] != '/') {
        const file_t *file = descriptor_at(folder);
        if (file == NULL || (start = folder_path(file)) == NULL) {
            return file == NULL ? -EBADF : -ENOTDIR;
        }
    }
    char *plain = path->text + 1;
    path->text[0] = '/';
    if (links_resolve != NULL) {
        bool follows_last = path->must_be_folder || !(flags & AT_SYMLINK_NOFOLLOW);
        result = links_resolve(plain, start + 1, given, follows_last);
    } else {
        result = path_resolve(plain, start + 1, strlen(start + 1), given, strlen(given));
    }
    return MIN(result, 0);
}

/* False at the root. */
static bool go_up(path_t *path)
{
    char *slash = strrchr(path->text, '/');
    *slash = '\0';
    return slash != path->text;
}

int path_explain(const path_t *path, int result)
{
    if (result != -ENOENT && result != -ENOTDIR) {
        return result;
    }
    for (path_t above = *path; go_up(&above);) {
        file_info_t info;
        bool read_only;
        if (tree_stat(above.text, &info, &read_only) == 0) {
            return info.is_folder ? result : -ENOTDIR;
        }
    }
    return result;
}

bool path_make_usual_folder(const path_t *path)
{
    path_t above = *path;
    return go_up(&above) && special_is_folder(above.text) && tree_make_folder(above.text) == 0;
}
