#include "posix/files/paths.h"

#include <limits.h>
#include <string.h>

#include "posix/files/special.h"
#include "posix/files/status.h"

static unsigned dots_in(const char *name, size_t bytes)
{
    return bytes <= 2 && strspn(name, ".") >= bytes ? bytes : 0;
}

static int resolve(int folder, const char *given, bool follows_last, path_t *path)
{
    const char *start = tree_current_folder();
    if (folder != AT_FDCWD && given[0] != '/') {
        const file_t *file = descriptor_at(folder);
        if (file == NULL || (start = folder_path(file)) == NULL) {
            return file == NULL ? -EBADF : -ENOTDIR;
        }
    }
    char *plain = path->text + 1;
    path->text[0] = '/';
    int length = links_resolve != NULL
                     ? links_resolve(plain, start + 1, given, follows_last)
                     : path_resolve(plain, start + 1, strlen(start + 1), given, strlen(given));
    return MIN(length, 0);
}

/* Apart, because it needs much stack. `path` is only room to work in. */
__attribute__((noinline)) static int check_way(int folder, const char *given, size_t bytes,
                                               path_t *path)
{
    char way[PATH_BYTES_MAX + 1] = "";
    struct stat unwanted;
    if (bytes > PATH_BYTES_MAX) {
        return -ENAMETOOLONG;
    }
    path->must_be_folder = true;
    int result = resolve(folder, memcpy(way, given, bytes), true, path);
    return result < 0 ? result : path_status(path, &unwanted);
}

/* A name that ".." takes back must still be that of a folder. */
static int check_names(int folder, const char *given, path_t *path)
{
    const char *name = given + strspn(given, "/");
    unsigned dots = 0;
    for (bool has_gone_down = false; *name != '\0';) {
        const char *end = name + strcspn(name, "/");
        dots = dots_in(name, end - name);
        int result = dots == 2 && has_gone_down ? check_way(folder, given, name - given, path) : 0;
        if (result < 0 || end - name > NAME_MAX) {
            return result < 0 ? result : -ENAMETOOLONG;
        }
        has_gone_down = dots == 0 || (dots == 1 && has_gone_down);
        name = end + strspn(end, "/");
    }
    path->final_dots = dots;
    path->must_be_folder = dots > 0 || name[-1] == '/';
    return name - given >= PATH_MAX ? -ENAMETOOLONG : 0;
}

int path_at(int folder, const char *given, int flags, path_t *path)
{
    if (given == NULL || *given == '\0') {
        return given == NULL ? -EFAULT : -ENOENT;
    }
    int result = check_names(folder, given, path);
    bool follows_last = result == 0 && (path->must_be_folder || !(flags & AT_SYMLINK_NOFOLLOW));
    return result < 0 ? result : resolve(folder, given, follows_last, path);
}

const char *path_after(const char *path, const char *ancestor)
{
    size_t bytes = strlen(ancestor);
    bool matches = strncmp(path, ancestor, bytes) == 0;
    return matches && (path[bytes] == '\0' || path[bytes] == '/') ? path + bytes : NULL;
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
        if (special_mode(above.text) != 0) {
            return special_is_folder(above.text) ? result : -ENOTDIR;
        }
    }
    return result;
}

int path_check_folder(const path_t *path)
{
    path_t above = *path;
    struct stat unwanted;
    above.must_be_folder = true;
    return go_up(&above) ? path_status(&above, &unwanted) : 0;
}

bool path_make_usual_folder(const path_t *path)
{
    path_t above = *path;
    return go_up(&above) && special_is_folder(above.text) && tree_make_folder(above.text) == 0;
}
