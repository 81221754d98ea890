/* Names: how they are resolved, changed and described. */
#include "calls.h"

#include <sys/statvfs.h>

#define NO_REPLACE 1 /* RENAME_NOREPLACE, which musl does not name */

static const char *kind_at(int folder, const char *path, int flags)
{
    struct stat status;
    if (fstatat(folder, path, &status, flags) < 0) {
        return NULL;
    }
    return S_ISDIR(status.st_mode) ? "folder" : S_ISREG(status.st_mode) ? "file" : "other";
}

static const char *kind_of(const char *path)
{
    return kind_at(AT_FDCWD, path, 0);
}

static void making_and_removing(void)
{
    close(file_with("file", "text"));
    SHOW(mkdir("folder", 0777));
    SHOW(mkdir("folder/größe 温度", 0777));
    SHOW(mkdir("folder", 0777));
    SHOW(mkdir("file", 0777));
    SHOW(mkdir(".", 0777));
    SHOW(mkdir("/", 0777));
    SHOW(mkdir("", 0777));
    SHOW(mkdir("absent/folder", 0777));
    SHOW(open("folder", O_WRONLY));
    SHOW(open("folder", O_RDONLY | O_CREAT, 0666));
    SHOW(open("folder", O_WRONLY | O_CREAT | O_EXCL, 0666));
    SHOW(rmdir("folder"));
    SHOW(rmdir("file"));
    SHOW(rmdir("absent"));
    SHOW(rmdir("folder/größe 温度/."));
    SHOW(rmdir("folder/größe 温度/.."));
    SHOW(unlink("folder"));
    SHOW(unlink("."));
    SHOW(unlink("absent"));
    SHOW(remove("folder/größe 温度"));
    SHOW(access("file", R_OK | W_OK));
    SHOW(access("folder", R_OK | W_OK | X_OK));
    SHOW(access("absent", F_OK));
    SHOW(access("file", 64));
    SHOW(readlink("file", data, 99));
    SHOW(readlink("absent", data, 99));
    SHOW(chmod("file", 0666));
    SHOW(chmod("absent", 0666));
    SHOW(chown("file", -1, -1));
    SHOW(chown("absent", -1, -1));
    SHOW(utimensat(AT_FDCWD, "file", NULL, 0));
    SHOW(utimensat(AT_FDCWD, "absent", NULL, 0));
    SHOW(futimens(open("file", O_RDWR), NULL));
    SHOW(fchmod(CLOSED, 0666));
}

static void slashes_and_dots(void)
{
    SHOW_TEXT(kind_of("folder/"));
    SHOW_TEXT(kind_of("folder//./"));
    SHOW_TEXT(kind_of(".//folder/../file"));
    SHOW_TEXT(kind_of("../paths/file"));
    SHOW_TEXT(kind_of("/../.."));
    SHOW_TEXT(kind_of(""));
    SHOW_TEXT(kind_of("file/"));
    SHOW_TEXT(kind_of("file/."));
    SHOW_TEXT(kind_of("file/.."));
    SHOW_TEXT(kind_of("file/../file"));
    SHOW_TEXT(kind_of("absent/../file"));
    SHOW(open("file/", O_RDONLY));
    SHOW(open("new/", O_WRONLY | O_CREAT, 0666));
    SHOW(unlink("file/"));
    SHOW(unlink("folder/"));
    SHOW(mkdir("new//", 0777));
    SHOW(rename("new/", "newer/"));
    SHOW(rmdir("newer/"));
    SHOW(rename("file/", "other"));
    SHOW(rename("file", "other/"));
    SHOW(mkdir("absent/.", 0777));
}

static void through_a_file(void)
{
    SHOW_TEXT(kind_of("file/below"));
    SHOW_TEXT(kind_of("file/far/below"));
    SHOW(open("file/below", O_RDONLY));
    SHOW(open("file/below", O_WRONLY | O_CREAT, 0666));
    SHOW(mkdir("file/below", 0777));
    SHOW(rmdir("file/below"));
    SHOW(unlink("file/below"));
    SHOW(access("file/below", F_OK));
    SHOW(truncate("file/below", 0));
    SHOW(chdir("file/below"));
    SHOW(rename("file/below", "other"));
    SHOW(rename("folder", "file/below"));
}

static void long_names(void)
{
    static char name[PATH_MAX + 1];
    memset(name, 'n', 100);
    SHOW(close(creat(name, 0666)));
    SHOW(unlink(name));
    memset(name, 'n', NAME_MAX + 1);
    SHOW(creat(name, 0666));
    SHOW(mkdir(name, 0777));
    SHOW_TEXT(kind_of(name));
    memset(name, '/', PATH_MAX);
    SHOW_TEXT(kind_of(name));
}

static void renaming(void)
{
    close(file_with("a", "was a"));
    close(file_with("b", "was b"));
    NEED(mkdir("full", 0777));
    NEED(mkdir("hollow", 0777));
    int inner = file_with("full/inner", "inner");
    SHOW(rename("absent", "c"));
    SHOW(rename("absent", "absent"));
    SHOW(rename("a", "absent/c"));
    SHOW(rename("a", ""));
    SHOW(rename("a", "a"));
    SHOW(rename("full", "full"));
    SHOW(rename("a", "hollow"));
    SHOW(rename("hollow", "a"));
    SHOW(rename("hollow", "full"));
    SHOW(rename("full", "full/deeper"));
    SHOW(rename("full/inner", "full"));
    SHOW(rename("full/.", "c"));
    SHOW(syscall(SYS_renameat2, AT_FDCWD, "a", AT_FDCWD, "b", NO_REPLACE));
    SHOW(syscall(SYS_renameat2, AT_FDCWD, "a", AT_FDCWD, "c", NO_REPLACE));
    SHOW(syscall(SYS_renameat2, AT_FDCWD, "c", AT_FDCWD, "d", 64));
    SHOW(rename("c", "b"));
    SHOW_READ(contents("b"));
    SHOW_READ(contents("c"));
    SHOW(rename("full", "hollow"));
    SHOW(pwrite(inner, " and more", 9, 5));
    SHOW(rename("hollow", "folder/moved"));
    SHOW(rename("b", "folder/moved/b"));
    SHOW_READ(contents("folder/moved/../moved/inner"));
    SHOW_TEXT(kind_of("full"));
}

static void from_a_descriptor(void)
{
    NEED(mkdir("base", 0777));
    int base = SHOW(open("base", O_RDONLY | O_DIRECTORY));
    int file = SHOW(openat(base, "made", O_WRONLY | O_CREAT, 0666));
    SHOW(write(file, "made", 4));
    SHOW(mkdirat(base, "sub", 0777));
    int sub = SHOW(openat(base, "sub", O_PATH | O_DIRECTORY));
    SHOW(renameat(base, "made", sub, "moved"));
    SHOW(faccessat(sub, "moved", R_OK, 0));
    SHOW(faccessat(sub, "moved", R_OK, AT_EACCESS));
    SHOW_TEXT(kind_at(sub, "../../file", AT_SYMLINK_NOFOLLOW));
    SHOW_TEXT(kind_at(sub, "", 0));
    SHOW_TEXT(kind_at(sub, "", AT_EMPTY_PATH));
    SHOW_TEXT(kind_at(file, "", AT_EMPTY_PATH));
    SHOW_TEXT(kind_at(AT_FDCWD, "", AT_EMPTY_PATH));
    SHOW_TEXT(kind_at(file, "below", 0));
    SHOW_TEXT(kind_at(new_pipe(0).reader, "below", 0));
    SHOW_TEXT(kind_at(CLOSED, "file", 0));
    SHOW_TEXT(kind_at(CLOSED, "/", 0));
    SHOW_TEXT(kind_at(base, "sub", 1));
    SHOW(rename("base", "rebased"));
    SHOW_TEXT(kind_at(sub, "moved", 0));
    SHOW(unlinkat(base, "sub", 0));
    SHOW(unlinkat(base, "sub", AT_REMOVEDIR));
    SHOW(unlinkat(sub, "moved", AT_REMOVEDIR));
    SHOW(unlinkat(sub, "moved", 1));
    SHOW(unlinkat(sub, "moved", 0));
    SHOW(unlinkat(base, "sub", AT_REMOVEDIR));
    SHOW(openat(sub, "late", O_WRONLY | O_CREAT, 0666));
    SHOW(read(base, data, 1));
    SHOW(write(base, data, 1));
    SHOW(fsync(base));
}

/* The current folder, from this subject's own on. */
static const char *here(void)
{
    return getcwd(data, 999) == NULL ? NULL : strstr(data, "/paths");
}

static void current_folder(void)
{
    int home = NEED(open(".", O_RDONLY));
    SHOW(chdir("file"));
    SHOW(chdir("absent"));
    SHOW(chdir(""));
    SHOW(fchdir(open("file", O_RDONLY)));
    SHOW(chdir("folder/./moved/"));
    SHOW_TEXT(here());
    SHOW_POINTER(getcwd(data, 3));
    SHOW_TEXT(strstr(realpath("..//moved/inner", data), "/paths"));
    SHOW_POINTER(realpath("absent", data));
    SHOW(renameat(home, "folder", home, "renamed"));
    SHOW_TEXT(here());
    SHOW_READ(contents("inner"));
    SHOW(chdir("/"));
    SHOW_TEXT(getcwd(data, 2));
    SHOW(fchdir(home));
    SHOW(mkdir("brief", 0777));
    SHOW(chdir("brief"));
    SHOW(rmdir("../brief"));
    SHOW_TEXT(here());
    SHOW(creat("late", 0666));
    SHOW(fchdir(home));
    SHOW_TEXT(here());
}

static bool is_same(int file, const char *path)
{
    struct stat one, two;
    NEED(fstat(file, &one));
    NEED(stat(path, &two));
    return one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

static void identity(void)
{
    int first = file_with("first", "1");
    int second = file_with("second", "2");
    SHOW(is_same(first, "first"));
    SHOW(is_same(first, "./renamed/../first"));
    SHOW(is_same(first, "second"));
    SHOW(is_same(open(".", O_RDONLY), "renamed/.."));
    SHOW(is_same(open(".", O_RDONLY), ".."));
    SHOW(rename("first", "rotated"));
    close(file_with("first", "3"));
    SHOW(is_same(first, "rotated"));
    SHOW(is_same(first, "first"));
    SHOW(unlink("second"));
    close(file_with("second", "4"));
    SHOW(is_same(second, "second"));
}

static void descriptions(void)
{
    int file = file_with("described", "seven b");
    struct stat status;
    SHOW(fstat(file, &status));
    SHOW(labs(time(NULL) - status.st_mtime) < 600);
    SHOW(lstat("described", &status));
    SHOW(status.st_size);
    SHOW(status.st_nlink);
    SHOW(status.st_ino != 0 && status.st_blksize >= 512 && status.st_uid == geteuid());
    SHOW(labs(time(NULL) - status.st_mtime) < 600);

    struct statx more;
    SHOW(statx(AT_FDCWD, "described", 0, STATX_BASIC_STATS, &more));
    SHOW(more.stx_mask & (STATX_TYPE | STATX_SIZE | STATX_INO | STATX_MTIME));
    SHOW(more.stx_size);
    SHOW(more.stx_ino == status.st_ino && more.stx_mode == status.st_mode);
    SHOW(more.stx_mtime.tv_sec == status.st_mtime);
    SHOW(statx(file, "", AT_EMPTY_PATH, STATX_SIZE, &more) < 0 ? -1 : (long)more.stx_size);
    SHOW(statx(AT_FDCWD, "absent", 0, STATX_SIZE, &more));

    struct statvfs space, same;
    SHOW(statvfs(".", &space));
    SHOW(space.f_frsize >= 512 && space.f_bavail > 0 && space.f_namemax >= 100);
    SHOW(space.f_bavail <= space.f_bfree && space.f_bfree <= space.f_blocks);
    SHOW(space.f_flag & ST_RDONLY);
    SHOW(fstatvfs(file, &same));
    SHOW(same.f_blocks == space.f_blocks);
    SHOW(statvfs("absent", &space));
    SHOW(fstatvfs(CLOSED, &space));
}

void paths(void)
{
    RUN(making_and_removing);
    RUN(slashes_and_dots);
    RUN(through_a_file);
    RUN(long_names);
    RUN(renaming);
    RUN(from_a_descriptor);
    RUN(current_folder);
    RUN(identity);
    RUN(descriptions);
}
