/* Moving a file or a folder. What is open, or is the current folder, goes along with it. */
#include <stdio.h>
#include <string.h>

#include "posix/files/removed.h"
#include "posix/files/status.h"

static ssize_t run_rename(const tree_place_t *from, void *argument)
{
    const tree_place_t *to = argument;
    return from->volume != to->volume ? -EXDEV
                                      : removed_replace(to->volume, from->inner, to->inner);
}

static int move(const path_t *from, const path_t *to)
{
    tree_place_t target;
    int result = tree_locate(to->text, &target);
    return result < 0 ? result : tree_call(from->text, run_rename, &target);
}

/* When several things are amiss, each kind of volume has its own first. This finds Linux's. */
static int explain(const path_t *from, const path_t *to, int failure)
{
    struct stat moved;
    struct stat replaced;
    int result;
    if (failure == -EXDEV || (result = path_check_folder(from)) < 0 ||
        (result = path_check_folder(to)) < 0 || (result = path_status(from, &moved)) < 0) {
        return failure == -EXDEV ? failure : result;
    }
    if (path_after(from->text, to->text) != NULL && strcmp(from->text, to->text) != 0) {
        return -ENOTEMPTY;
    }
    bool has_wrong_kind = failure == -EISDIR || failure == -ENOTDIR;
    if (has_wrong_kind && path_status(to, &replaced) == 0) {
        return S_ISDIR(replaced.st_mode) ? -EISDIR : -ENOTDIR;
    }
    return failure;
}

static long sys_renameat2(int from_folder, const char *from_given, int to_folder,
                          const char *to_given, unsigned flags)
{
    path_t from;
    path_t to;
    struct stat status;
    int result = flags & ~RENAME_NOREPLACE ? -EINVAL : 0;
    if (result < 0 || (result = path_at(from_folder, from_given, AT_SYMLINK_NOFOLLOW, &from)) < 0 ||
        (result = path_at(to_folder, to_given, AT_SYMLINK_NOFOLLOW, &to)) < 0) {
        return result;
    }
    if (from.final_dots > 0 || to.final_dots > 0) {
        return -EBUSY;
    }
    from.must_be_folder |= to.must_be_folder;
    if (from.must_be_folder && (result = path_status(&from, &status)) < 0) {
        return result;
    }
    if ((flags & RENAME_NOREPLACE) && path_status(&to, &status) == 0) {
        return -EEXIST;
    }
    result = move(&from, &to);
    if (result == -ENOENT && path_make_usual_folder(&to)) {
        result = move(&from, &to);
    }
    if (result < 0) {
        return explain(&from, &to, result);
    }
    folders_follow_rename(from.text, to.text);
    return 0;
}
SYSTEM_CALL(renameat2, sys_renameat2, 5)

static long sys_renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    return sys_renameat2(from_folder, from, to_folder, to, 0);
}
SYSTEM_CALL(renameat, sys_renameat, 4)
