/* The files of /dev. */
#include "calls.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

static void each_device(void)
{
    const char *const names[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/urandom"};
    for (size_t index = 0; index < COUNT(names); index++) {
        struct stat status;
        puts(names[index]);
        SHOW(stat(names[index], &status) == 0 && S_ISCHR(status.st_mode));
        SHOW(major(status.st_rdev) * 100 + minor(status.st_rdev));
        SHOW(access(names[index], R_OK | W_OK));
        int file = SHOW(open(names[index], O_RDWR));
        SHOW(fstat(file, &status) == 0 && S_ISCHR(status.st_mode) && status.st_size == 0);
        SHOW(write(file, "x", 1));
        memset(data, 'x', 5000);
        SHOW(read(file, data, 5000));
        SHOW(memcmp(data, data + 1, 4999) == 0 ? data[0] : 256);
        SHOW(pread(file, data, 3, 77));
        SHOW(lseek(file, 5, SEEK_SET));
        SHOW(isatty(file));
        SHOW(ftruncate(file, 0));
        SHOW_TEXT(events_now(file));
    }
}

static void common_uses(void)
{
    int null = SHOW(open("/dev/../dev/./null", O_WRONLY | O_TRUNC | O_APPEND));
    SHOW(read(null, data, 1));
    SHOW(writev(null, (struct iovec[]){{data, 5}, {data, sizeof(data)}}, 2));
    SHOW(write(open("/dev/null", O_RDONLY), data, 1));
    SHOW(open("/dev/null", O_RDONLY | O_DIRECTORY));
    SHOW(open("/dev/null/below", O_RDONLY));
    SHOW(open("/dev/absent", O_RDONLY));
    SHOW(openat(open("/dev", O_RDONLY | O_DIRECTORY), "zero", O_RDONLY));
    SHOW(read(open("/dev/random", O_RDONLY), data, 16));

    FILE *full = fopen("/dev/full", "w");
    SHOW(fputs("lost", full) >= 0);
    SHOW(fclose(full));

    char *zeros =
        mmap(NULL, 100, PROT_WRITE | PROT_READ, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0);
    SHOW(zeros == MAP_FAILED ? -1 : zeros[99]);
    SHOW(munmap(zeros, 100));
}

void devices(void)
{
    RUN(each_device);
    RUN(common_uses);
}
