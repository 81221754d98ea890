/* Listing folders. The order of their entries is the file system's own, so it is never printed. */
#include "calls.h"

#include <dirent.h>
#include <ftw.h>
#include <glob.h>

#define MANY 70 /* with names that are long enough to overflow musl's buffer */

static void show_folder(const char *path)
{
    struct dirent **entries = NULL;
    int count = SHOW(scandir(path, &entries, NULL, alphasort));
    for (int index = 0; index < count; index++) {
        printf("%s%s\n", entries[index]->d_name, entries[index]->d_type == DT_DIR ? "/" : "");
        free(entries[index]);
    }
    free(entries);
}

static int count_rest(DIR *folder)
{
    int count = 0;
    while (readdir(folder) != NULL) {
        count++;
    }
    return count;
}

static void listing(void)
{
    show_folder(".");
    NEED(mkdir("Sub folder", 0777));
    close(file_with("größe.txt", "1"));
    close(file_with(".hidden", "2"));
    close(file_with("Sub folder/inner.txt", "3"));
    int removed = file_with("removed", "4");
    NEED(unlink("removed"));
    show_folder(".");
    show_folder("Sub folder/");
    SHOW(close(removed));
    SHOW_POINTER(opendir("absent"));
    SHOW_POINTER(opendir(".hidden"));
    SHOW_POINTER(fdopendir(open(".hidden", O_RDONLY)));

    DIR *folder = opendir(".");
    int agreeing = 0;
    for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        struct stat status;
        NEED(fstatat(dirfd(folder), entry->d_name, &status, 0));
        agreeing += entry->d_name[0] != '.' && status.st_ino == entry->d_ino;
    }
    SHOW(agreeing);
    SHOW_POINTER(readdir(folder));
    close(file_with("later", "5"));
    rewinddir(folder);
    SHOW(count_rest(folder));
    SHOW(closedir(folder));

    glob_t found;
    SHOW(glob("*/*.txt", 0, NULL, &found));
    SHOW_TEXT(found.gl_pathv[0]);
    globfree(&found);
}

static void raw_entries(void)
{
    static _Alignas(struct dirent) char entries[1000];
    int folder = NEED(open("Sub folder", O_RDONLY));
    SHOW(syscall(SYS_getdents64, folder, entries, 8));
    SHOW(syscall(SYS_getdents64, folder, entries, sizeof(entries)));
    SHOW(syscall(SYS_getdents64, dup(folder), entries, sizeof(entries)));
    SHOW(lseek(folder, 0, SEEK_SET));
    int calls = 0;
    while (calls < 9 && syscall(SYS_getdents64, folder, entries, 40) > 0) {
        calls++;
    }
    SHOW(calls);
    SHOW(syscall(SYS_getdents64, open("later", O_RDONLY), entries, sizeof(entries)));
    SHOW(syscall(SYS_getdents64, CLOSED, entries, sizeof(entries)));
}

static void places_in_a_long_listing(void)
{
    char name[NAME_MAX + 1];
    NEED(mkdir("many", 0777));
    for (int index = 0; index < MANY; index++) {
        snprintf(name, sizeof(name), "many/a file with the number %d", index);
        NEED(close(creat(name, 0666)));
    }
    DIR *folder = opendir("many");
    for (int index = 0; index < 50; index++) {
        NEED(readdir(folder) == NULL ? -1 : 0);
    }
    long place = telldir(folder);
    snprintf(name, sizeof(name), "%s", readdir(folder)->d_name);
    SHOW(count_rest(folder));
    seekdir(folder, place);
    SHOW(strcmp(readdir(folder)->d_name, name) == 0);
    SHOW(count_rest(folder));

    rewinddir(folder);
    int removed = 0;
    for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        removed += unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    }
    SHOW(removed);
    SHOW(rmdir("many"));
    rewinddir(folder);
    SHOW(count_rest(folder));
    SHOW(closedir(folder));
}

static int remove_visited(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    printf("%s, at level %d, %s\n", path, walk->level,
           kind == FTW_F && S_ISREG(status->st_mode) ? "a file" : "a folder");
    return remove(path);
}

static void walking(void)
{
    NEED(mkdir("top", 0777));
    NEED(mkdir("top/middle", 0777));
    close(file_with("top/middle/bottom", "6"));
    SHOW(nftw("top", remove_visited, 4, FTW_DEPTH | FTW_PHYS));
    show_folder(".");
}

void folders(void)
{
    RUN(listing);
    RUN(raw_entries);
    RUN(places_in_a_long_listing);
    RUN(walking);
}
