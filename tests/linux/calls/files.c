/* The contents of files. */
#include "calls.h"

#include <sys/file.h>
#include <sys/sendfile.h>

static void opening(void)
{
    SHOW(open("absent", O_RDONLY));
    SHOW(open("absent", O_WRONLY | O_TRUNC));
    SHOW(open("", O_RDONLY));
    SHOW(open("absent/file", O_WRONLY | O_CREAT, 0666));
    int file = SHOW(open("opened", O_WRONLY | O_CREAT | O_EXCL, 0666));
    SHOW(open("opened", O_RDWR | O_CREAT | O_EXCL, 0666));
    SHOW(write(file, "first", 5));
    SHOW(read(file, data, 1));
    SHOW(size_of(open("opened", O_RDWR | O_CREAT, 0666)));
    SHOW(size_of(open("opened", O_RDONLY | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK)));
    SHOW(open("opened", O_RDONLY | O_DIRECTORY));
    SHOW(size_of(open("opened", O_WRONLY | O_TRUNC)));
    SHOW(write(file, "second", 6));
    SHOW(write(open("opened", O_WRONLY | O_SYNC), "S", 1));
    SHOW_READ(contents("opened"));
    SHOW(size_of(creat("opened", 0666)));
    SHOW(write(open("opened", O_WRONLY | O_DSYNC), "D", 1));

    file = SHOW(open("empty", O_RDONLY | O_CREAT, 0666));
    SHOW(write(file, "x", 1));
    SHOW(read(file, data, 1));
    SHOW(close(file));
    SHOW(unlink("empty"));

    file = SHOW(open("opened", O_PATH));
    SHOW(size_of(file));
    SHOW(read(file, data, 1));
    SHOW(write(file, data, 1));
}

static void seeking(void)
{
    int file = file_with("large", "");
    SHOW(write(file, random_data(150000), 150000));
    SHOW(lseek(file, -10, SEEK_CUR));
    SHOW_READ(read(file, data, 99));
    SHOW_READ(read(file, data, 99));
    SHOW(lseek(file, -1, SEEK_SET));
    SHOW(lseek(file, -150001, SEEK_END));
    SHOW(lseek(file, 0, 99));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(lseek(file, 7, SEEK_DATA));
    SHOW(lseek(file, 7, SEEK_HOLE));
    SHOW(lseek(file, 150000, SEEK_DATA));
    SHOW(lseek(file, 5000000000, SEEK_SET));
    SHOW(read(file, data, 1));
    SHOW(lseek(file, 5000, SEEK_END));
    SHOW(write(file, data, 0));
    SHOW(size_of(file));
    SHOW(write(file, "after a hole", 12));
    SHOW(size_of(file));
    SHOW_READ(pread(file, data, 20, 154990));
    SHOW(fsync(file));
    SHOW(fdatasync(file));
    SHOW(syncfs(file));
    SHOW_ERROR(posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL));
    SHOW(sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE));
    SHOW_READ(contents("large"));
}

static void placed_and_scattered(void)
{
    int file = file_with("placed", "0123456789");
    SHOW(pwrite(file, "ab", 2, 4));
    SHOW_READ(pread(file, data, 99, 3));
    SHOW_READ(pread(file, data, 99, 50));
    SHOW(pread(file, data, 1, -1));
    SHOW(pwrite(file, data, 1, -1));
    SHOW(lseek(file, 0, SEEK_CUR));
    struct iovec from[] = {{"one", 3}, {NULL, 0}, {"three", 5}};
    struct iovec into[] = {{data, 2}, {NULL, 0}, {data + 2, 99}};
    SHOW(writev(file, from, 3));
    SHOW(pwritev(file, from, 3, 12));
    SHOW_READ(readv(file, into, 3));
    SHOW_READ(readv(file, into, 3));
    SHOW_READ(preadv(file, into, 3, 1));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(writev(file, from, 0));
    static struct iovec many[IOV_MAX + 1];
    SHOW(writev(file, many, IOV_MAX));
    SHOW(writev(file, many, IOV_MAX + 1));
    SHOW(readv(file, many, IOV_MAX + 1));
}

static void appending(void)
{
    int plain = file_with("log", "start ");
    int file = NEED(open("log", O_RDWR | O_APPEND));
    SHOW(flags_of(file));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW_READ(read(file, data, 2));
    SHOW(write(file, data, 0));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(write(file, "one ", 4));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(pwrite(plain, "two ", 4, 10));
    SHOW(write(file, "three", 5));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW_READ(contents("log"));
}

static void resizing(void)
{
    int file = file_with("resized", "");
    NEED(write(file, random_data(100000), 100000));
    int reader = NEED(open("resized", O_RDONLY));
    SHOW_READ(read(reader, data, 10));
    SHOW(ftruncate(reader, 0));
    SHOW(ftruncate(file, -1));
    const long sizes[] = {70001, 70001, 80000, 5, 0, 9000};
    for (size_t index = 0; index < COUNT(sizes); index++) {
        SHOW(ftruncate(file, sizes[index]));
        SHOW(size_of(reader));
        SHOW_READ(read(reader, data, 10));
        SHOW_READ(contents("resized"));
    }
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(pwrite(file, "kept", 4, 0));
    SHOW(truncate("resized", 3));
    SHOW(truncate("resized", 6));
    SHOW(truncate("resized", -1));
    SHOW(truncate("absent", 0));
    SHOW(truncate(".", 0));
    SHOW_READ(contents("resized"));

    SHOW(fallocate(file, 0, 0, 2));
    SHOW(size_of(file));
    SHOW(fallocate(file, 0, 10, 5000));
    SHOW(size_of(file));
    SHOW(fallocate(file, 0, 0, 0));
    SHOW(fallocate(file, 0, -1, 1));
    SHOW(fallocate(reader, 0, 0, 1));
    SHOW_ERROR(posix_fallocate(file, 6000, 1));
    SHOW_READ(contents("resized"));
}

static void removed_while_open(void)
{
    int file = file_with("doomed", "still here");
    int reader = NEED(open("doomed", O_RDONLY));
    struct stat status;
    SHOW(unlink("doomed"));
    SHOW(access("doomed", F_OK));
    SHOW(fstat(file, &status));
    SHOW(status.st_nlink);
    SHOW(pwrite(file, "STILL", 5, 0));
    SHOW(ftruncate(file, 8));
    SHOW(fsync(file));
    int successor = file_with("doomed", "another");
    SHOW(close(file));
    SHOW_READ(read(reader, data, 99));
    SHOW(close(reader));
    SHOW_READ(contents("doomed"));

    int replacement = file_with("replacement", "new");
    SHOW(rename("replacement", "doomed"));
    SHOW_READ(read(successor, data, 99));
    SHOW(write(successor, " old", 4));
    SHOW(pwrite(replacement, "er", 2, 3));
    SHOW_READ(contents("doomed"));

    NEED(mkdir("brief", 0777));
    file = file_with("brief/file", "outlasts its folder");
    SHOW(unlink("brief/file"));
    SHOW(rmdir("brief"));
    SHOW_READ(read(file, data, 99));
}

static void temporary(void)
{
    char first[] = "tempXXXXXX";
    char second[] = "tempXXXXXX";
    char folder[] = "tempXXXXXX";
    int file = SHOW(mkstemp(first));
    SHOW(fcntl(mkostemp(second, O_CLOEXEC), F_GETFD));
    SHOW(strcmp(first, second) != 0);
    SHOW(write(file, "brief", 5));
    SHOW_READ(contents(first));
    SHOW(unlink(first));
    SHOW(unlink(second));
    SHOW_POINTER(mkdtemp(folder));
    SHOW(rmdir(folder));
    SHOW(mkstemp((char[]){"absent/XXXXXX"}));
}

static void copying(void)
{
    int source = file_with("source", "0123456789");
    int target = file_with("target", "");
    off_t place = 6;
    SHOW(sendfile(target, source, NULL, 3));
    SHOW(sendfile(target, source, &place, 99));
    SHOW(place);
    SHOW(sendfile(target, source, &place, 99));
    SHOW(lseek(source, 0, SEEK_CUR));
    SHOW(sendfile(target, CLOSED, NULL, 1));
    SHOW(sendfile(open("target", O_RDONLY), source, NULL, 1));
    SHOW(sendfile(target, open("source", O_WRONLY), NULL, 1));
    SHOW(sendfile(target, source, &(off_t){-1}, 1));
    SHOW(copy_file_range(source, NULL, target, NULL, 2, 0));
    SHOW(copy_file_range(source, &(off_t){8}, target, &(off_t){12}, 99, 0));
    SHOW(lseek(target, 0, SEEK_CUR));
    SHOW_READ(contents("target"));

    ends_t ends = new_pipe(0);
    SHOW(sendfile(ends.writer, source, NULL, 99));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW(sendfile(target, open("large", O_RDONLY), NULL, 999999));
    SHOW_READ(contents("target"));
}

/* A process's record locks never conflict with each other. */
static void locking(void)
{
    int file = file_with("locked", "0123456789");
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 2, .l_len = 4};
    SHOW(fcntl(file, F_SETLK, &lock));
    SHOW(fcntl(file, F_SETLKW, &lock));
    SHOW(fcntl(open("locked", O_RDONLY), F_SETLK, &lock));
    SHOW(fcntl(open("locked", O_RDWR), F_GETLK, &lock));
    SHOW(lock.l_type == F_UNLCK && lock.l_start == 2 && lock.l_len == 4);
    SHOW(fcntl(file, F_SETLK, &lock));
    SHOW(fcntl(file, F_SETLK, &(struct flock){.l_type = 77}));
    SHOW(fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}));
    SHOW(fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK}));
    SHOW(lockf(file, F_TLOCK, 0));
    SHOW(lockf(file, F_TEST, 0));
    SHOW(flock(file, LOCK_EX | LOCK_NB));
    SHOW(flock(file, LOCK_SH));
    SHOW(flock(file, LOCK_UN));
    SHOW(flock(file, 0));
    SHOW(flock(CLOSED, LOCK_SH));
}

void files(void)
{
    RUN(opening);
    RUN(seeking);
    RUN(placed_and_scattered);
    RUN(appending);
    RUN(resizing);
    RUN(removed_while_open);
    RUN(temporary);
    RUN(copying);
    RUN(locking);
}
