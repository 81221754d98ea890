/* Maps of memory and of files. Sizes are in pages, which differ between machines. */
#include "calls.h"

#include <sys/mman.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))

/* Each page is filled with a letter of its own. */
static char *lettered(size_t pages)
{
    char *start = mmap(NULL, pages * PAGE, READ_WRITE, ANONYMOUS, -1, 0);
    for (size_t page = 0; page < pages; page++) {
        memset(start + page * PAGE, 'a' + (int)page, PAGE);
    }
    return start;
}

/* The byte that fills each page: 0 for zeros, and ? for a mixture. */
static const char *letters(const char *start, size_t pages)
{
    for (size_t page = 0; page < pages; page++, start += PAGE) {
        bool is_even = memcmp(start, start + 1, PAGE - 1) == 0;
        data[page] = (char)(!is_even ? '?' : *start == 0 ? '0' : *start);
    }
    data[pages] = '\0';
    return data;
}

static void anonymous(void)
{
    SHOW_POINTER(mmap(NULL, 0, READ_WRITE, ANONYMOUS, -1, 0));
    SHOW_POINTER(mmap(NULL, PAGE, READ_WRITE, MAP_ANONYMOUS, -1, 0));
    SHOW_POINTER(mmap(NULL, (size_t)1 << 60, READ_WRITE, ANONYMOUS, -1, 0));
    SHOW_POINTER(mmap(NULL, SIZE_MAX, READ_WRITE, ANONYMOUS, -1, 0));
    SHOW_POINTER(mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, CLOSED, 0));
    char *start = lettered(4);
    SHOW((uintptr_t)start % PAGE);
    SHOW(munmap(start + 1, PAGE));
    SHOW(munmap(start, 0));
    SHOW(mprotect(start, PAGE, PROT_NONE));
    SHOW(mprotect(start, PAGE, READ_WRITE));
    SHOW(madvise(start + 1, PAGE, MADV_DONTNEED));
    SHOW(madvise(start, PAGE, 9999));
    SHOW(madvise(start, 4 * PAGE, MADV_WILLNEED));
    SHOW(madvise(start + PAGE, 1, MADV_DONTNEED));
    SHOW(msync(start, PAGE, MS_SYNC));
    SHOW_TEXT(letters(start, 4));
    SHOW(munmap(start, 4 * PAGE));
    SHOW(munmap(start, 4 * PAGE));

    start = mmap(NULL, 3 * PAGE + 1, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    SHOW_TEXT(letters(start, 4));
    SHOW(munmap(start, 3 * PAGE + 1));
}

static void fixed(void)
{
    char *start = lettered(5);
    char *third = start + 2 * PAGE;
    SHOW(mmap(start + PAGE, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == start + PAGE);
    SHOW_POINTER(mmap(start + 1, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0));
    SHOW_POINTER(mmap(third, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    char *elsewhere = mmap(third, PAGE, READ_WRITE, ANONYMOUS, -1, 0);
    SHOW(elsewhere != third && munmap(elsewhere, PAGE) == 0);
    SHOW_TEXT(letters(start, 5));
    SHOW(munmap(third, 2 * PAGE));
    SHOW(msync(third, PAGE, MS_ASYNC));
    SHOW(madvise(third, PAGE, MADV_DONTNEED));
    SHOW(mprotect(third, PAGE, PROT_READ));
    SHOW(mmap(third, 2 * PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == third);
    SHOW_TEXT(letters(start, 5));
    SHOW(munmap(start, 5 * PAGE));

    start = mmap(NULL, 8 * PAGE, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);
    SHOW(mprotect(start + PAGE, 2 * PAGE, READ_WRITE));
    SHOW_TEXT(letters(start + PAGE, 2));
    SHOW(munmap(start, 8 * PAGE));
}

static void remapping(void)
{
    char *start = lettered(5);
    SHOW_POINTER(mremap(start + 1, PAGE, PAGE, 0));
    SHOW_POINTER(mremap(start, PAGE, 0, 0));
    SHOW_POINTER(mremap(start, PAGE, PAGE, 64));
    SHOW_POINTER(mremap(start, PAGE, 2 * PAGE, 0));
    SHOW(mremap(start, 5 * PAGE, 3 * PAGE, 0) == start);
    SHOW_POINTER(mremap(start + 3 * PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
    SHOW(mremap(start, 3 * PAGE, 4 * PAGE, 0) == start);
    SHOW_TEXT(letters(start, 4));
    char *moved = mremap(start, 2 * PAGE, 6 * PAGE, MREMAP_MAYMOVE);
    SHOW(moved != start);
    SHOW_TEXT(letters(moved, 6));
    char *last = moved + 5 * PAGE;
    SHOW(mremap(start + 2 * PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, last) == last);
    SHOW_TEXT(letters(moved, 6));
    SHOW(munmap(moved, 6 * PAGE));
    SHOW(munmap(start + 3 * PAGE, PAGE));
}

/* In all, this takes far more than a board has, so what is freed must be used again. */
static void allocating(void)
{
    int intact = 0;
    for (int round = 0; round < 40; round++) {
        size_t bytes = 200000 + random_below(800000);
        char *block = calloc(bytes, 1);
        block[bytes - 1] = 'z';
        char *grown = realloc(block, 2 * bytes);
        intact += grown[bytes / 2] == 0 && grown[bytes - 1] == 'z';
        free(grown);
    }
    SHOW(intact);
    void *aligned = NULL;
    SHOW_ERROR(posix_memalign(&aligned, 65536, 10));
    SHOW((uintptr_t)aligned % 65536);
    free(aligned);
}

void memory(void)
{
    RUN(anonymous);
    RUN(fixed);
    RUN(remapping);
    RUN(allocating);
}

static int lettered_file(const char *path, size_t pages)
{
    int file = file_with(path, "");
    char *start = lettered(pages);
    NEED(write(file, start, pages * PAGE));
    NEED(munmap(start, pages * PAGE));
    return file;
}

static void refused_maps(void)
{
    int file = file_with("short", "short");
    int reader = NEED(open("short", O_RDONLY));
    SHOW_POINTER(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 1));
    SHOW_POINTER(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, reader, 0));
    SHOW_POINTER(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("short", O_WRONLY), 0));
    SHOW_POINTER(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open(".", O_RDONLY), 0));
    SHOW_POINTER(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, new_pipe(0).reader, 0));
}

static void private_maps(void)
{
    int file = lettered_file("private", 3);
    char *start = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_PRIVATE, file, (off_t)PAGE);
    SHOW(lseek(file, 0, SEEK_CUR) / (long)PAGE);
    SHOW_TEXT(letters(start, 2));
    memset(start, 'X', PAGE);
    SHOW(msync(start, PAGE, MS_SYNC));
    SHOW_READ(pread(file, data, 2, (off_t)PAGE));
    SHOW(mmap(start + PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == start + PAGE);
    SHOW(close(file));
    SHOW(unlink("private"));
    SHOW_TEXT(letters(start, 2));
    SHOW(munmap(start, 2 * PAGE));

    start = mmap(NULL, 5, READ_WRITE, MAP_PRIVATE, open("short", O_RDONLY), 0);
    SHOW_READ((memcpy(data, start, 8), 8));
    SHOW(munmap(start, 5));
}

static void shared_maps(void)
{
    int file = lettered_file("shared", 3);
    char *start = mmap(NULL, 3 * PAGE, READ_WRITE, MAP_SHARED, file, 0);
    memset(start, 'X', 3 * PAGE);
    SHOW(msync(start + 1, PAGE, MS_SYNC));
    SHOW(msync(start, PAGE, MS_SYNC | MS_ASYNC));
    SHOW(msync(start, 3 * PAGE, MS_SYNC));
    SHOW_READ(pread(file, data, 2, (off_t)PAGE));
    SHOW(pwrite(file, "written", 7, 0));
    SHOW_READ((memcpy(data, start, 8), 8));
    start[1] = 'R';
    SHOW_READ(pread(file, data, 8, 0));
    start[PAGE] = '2';
    start[2 * PAGE] = '3';
    SHOW(munmap(start + PAGE, PAGE));
    SHOW_READ(pread(file, data, 2, (off_t)PAGE));
    SHOW(close(file));
    start[2 * PAGE + 1] = '4';
    SHOW(munmap(start, PAGE));
    SHOW(munmap(start + 2 * PAGE, PAGE));
    file = NEED(open("shared", O_RDONLY));
    SHOW_READ(pread(file, data, 3, 2 * (off_t)PAGE));
    SHOW(unlink("shared"));

    file = file_with("grown", "abc");
    start = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0);
    start[0] = 'A';
    SHOW(msync(start, PAGE, MS_SYNC));
    SHOW(size_of(file));
    SHOW(ftruncate(file, 6));
    start[5] = 'F';
    SHOW(munmap(start, PAGE));
    SHOW_READ(contents("grown"));

    /* It is never unmapped, so the end of the program must write it out. */
    start = mmap(NULL, 4, READ_WRITE, MAP_SHARED, file_with("left", "left"), 0);
    start[0] = 'L';
}

static void maps_that_outlast_advice(void)
{
    int file = lettered_file("advised", 2);
    char *start = mmap(NULL, 3 * PAGE, READ_WRITE, ANONYMOUS, -1, 0);
    memset(start, 'X', 3 * PAGE);
    SHOW(mmap(start, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == start);
    SHOW(madvise(start, 3 * PAGE, MADV_DONTNEED));
    SHOW_TEXT(letters(start, 3));
    SHOW(munmap(start, 3 * PAGE));
    SHOW(close(file));
    SHOW(unlink("advised"));

    start = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memset(start, 'X', PAGE);
    SHOW(madvise(start, PAGE, MADV_DONTNEED));
    SHOW_TEXT(letters(start, 1));
    SHOW(munmap(start, PAGE));
}

static void maps_made_writable(void)
{
    char *start = mmap(NULL, 4, PROT_READ, MAP_SHARED, file_with("late", "late"), 0);
    SHOW(mprotect(start, 4, READ_WRITE));
    start[0] = 'L';
    SHOW(munmap(start, 4));
    SHOW_READ(contents("late"));

    start = mmap(NULL, 4, PROT_READ, MAP_SHARED, open("late", O_RDONLY), 0);
    SHOW(mprotect(start, 4, READ_WRITE));
    SHOW(munmap(start, 4));
    SHOW(unlink("late"));
}

void file_maps(void)
{
    RUN(refused_maps);
    RUN(private_maps);
    RUN(maps_that_outlast_advice);
    RUN(maps_made_writable);
    RUN(shared_maps);
}
