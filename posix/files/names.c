/* The calls that open, make or remove what a path names. */
#include <string.h>

#include "posix/files/regular.h"
#include "posix/files/removed.h"
#include "posix/files/special.h"
#include "posix/files/status.h"

static int open_folder(const path_t *path, int flags)
{
    if ((flags & O_CREAT) && (flags & O_EXCL)) {
        return -EEXIST;
    }
    return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? -EISDIR : folder_open(path, flags);
}

static long sys_openat(int folder, const char *given, int flags)
{
    path_t path;
    int result = path_at(folder, given, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0, &path);
    if (result < 0 || (flags & O_TMPFILE) == O_TMPFILE) {
        return result < 0 ? result : -EOPNOTSUPP;
    }
    if (path.must_be_folder || (flags & O_DIRECTORY)) {
        struct stat status;
        path.must_be_folder = true;
        result = flags & O_CREAT ? -EISDIR : path_status(&path, &status);
        return result < 0 ? result : open_folder(&path, flags);
    }
    if ((flags & O_NOFOLLOW) && link_target != NULL && link_target(path.text + 1).bytes > 0) {
        return -ELOOP;
    }
    if (special_is_device(path.text)) {
        return special_open(path.text, flags);
    }
    result = regular_open(&path, flags);
    if (result == -ENOENT && (flags & O_CREAT) && path_make_usual_folder(&path)) {
        result = regular_open(&path, flags);
    }
    if (result == -EISDIR || (result == -ENOENT && special_is_folder(path.text))) {
        return open_folder(&path, flags);
    }
    if (result == -ENOENT && special_mode(path.text) != 0) {
        return special_open(path.text, flags);
    }
    return path_explain(&path, result);
}
SYSTEM_CALL(openat, sys_openat, 3)

static long sys_mkdirat(int folder, const char *given)
{
    path_t path;
    struct stat status;
    int result = path_at(folder, given, AT_SYMLINK_NOFOLLOW, &path);
    if (result < 0) {
        return result;
    }
    if (path.final_dots > 0) {
        return (result = path_status(&path, &status)) < 0 ? result : -EEXIST;
    }
    result = tree_make_folder(path.text);
    if (result == -ENOENT && path_make_usual_folder(&path)) {
        result = tree_make_folder(path.text);
    }
    if (result == -EROFS && path_status(&path, &status) == 0) {
        return -EEXIST;
    }
    return path_explain(&path, result);
}
SYSTEM_CALL(mkdirat, sys_mkdirat, 2)

static ssize_t run_unlink(const tree_place_t *place, void *unused)
{
    (void)unused;
    return removed_unlink(place->volume, place->inner);
}

static long sys_unlinkat(int folder, const char *given, int flags)
{
    path_t path;
    int result =
        flags & ~AT_REMOVEDIR ? -EINVAL : path_at(folder, given, AT_SYMLINK_NOFOLLOW, &path);
    if (result < 0) {
        return result;
    }
    if (flags & AT_REMOVEDIR) {
        result = path.final_dots == 1 ? -EINVAL : -ENOTEMPTY;
        return path.final_dots > 0 ? result : path_explain(&path, tree_remove(path.text, true));
    }
    if (path.must_be_folder) {
        struct stat status;
        result = path_status(&path, &status);
        return result < 0 ? result : -EISDIR;
    }
    return path_explain(&path, tree_call(path.text, run_unlink, NULL));
}
SYSTEM_CALL(unlinkat, sys_unlinkat, 3)

/* As Linux answers for FAT. */
static long cannot_be_stored(void)
{
    return -EPERM;
}
SYSTEM_CALL(linkat, cannot_be_stored, 0)
SYSTEM_CALL(symlinkat, cannot_be_stored, 0)
SYSTEM_CALL(mknodat, cannot_be_stored, 0)

static long has_no_attributes(void)
{
    return -EOPNOTSUPP;
}
SYSTEM_CALL(getxattr, has_no_attributes, 0)
SYSTEM_CALL(lgetxattr, has_no_attributes, 0)
SYSTEM_CALL(fgetxattr, has_no_attributes, 0)
SYSTEM_CALL(listxattr, has_no_attributes, 0)
SYSTEM_CALL(llistxattr, has_no_attributes, 0)
SYSTEM_CALL(flistxattr, has_no_attributes, 0)
SYSTEM_CALL(setxattr, has_no_attributes, 0)
SYSTEM_CALL(lsetxattr, has_no_attributes, 0)
SYSTEM_CALL(fsetxattr, has_no_attributes, 0)

static long sys_readlinkat(int folder, const char *given, char *target, int room)
{
    path_t path;
    struct stat status;
    int result = room <= 0 ? -EINVAL : path_at(folder, given, AT_SYMLINK_NOFOLLOW, &path);
    if (result < 0 || (result = path_status(&path, &status)) < 0 || !S_ISLNK(status.st_mode)) {
        return result < 0 ? result : -EINVAL;
    }
    size_t bytes = MIN((size_t)status.st_size, (size_t)room);
    memcpy(target, link_target(path.text + 1).start, bytes);
    return (long)bytes;
}
SYSTEM_CALL(readlinkat, sys_readlinkat, 4)

static long sys_chdir(const char *given)
{
    path_t path;
    int result = path_at(AT_FDCWD, given, 0, &path);
    if (result == 0 && special_is_folder(path.text)) {
        tree_make_folder(path.text);
    }
    return result < 0 ? result : path_explain(&path, tree_change_folder(path.text));
}
SYSTEM_CALL(chdir, sys_chdir, 1)

static long sys_fchdir(int number)
{
    HELD file_t *file = descriptor_hold(number);
    const char *path = file != NULL ? folder_path(file) : NULL;
    return path != NULL ? sys_chdir(path) : file == NULL ? -EBADF : -ENOTDIR;
}
SYSTEM_CALL(fchdir, sys_fchdir, 1)

static long sys_getcwd(char *copy, size_t room)
{
    struct stat unwanted;
    bool is_removed = status_at(AT_FDCWD, ".", &unwanted, 0) == -ENOENT;
    size_t bytes = strlen(tree_current_folder()) + 1;
    if (is_removed || bytes > room) {
        return is_removed ? -ENOENT : -ERANGE;
    }
    memcpy(copy, tree_current_folder(), bytes);
    return (long)bytes;
}
SYSTEM_CALL(getcwd, sys_getcwd, 2)
