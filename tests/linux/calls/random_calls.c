/* Calls that the seed chooses, on a few names and descriptors, so that they often meet. */
#include "calls.h"

#define STEPS 600
#define FIRST 3
#define SLOTS 6

static const char *const names[] = {"a", "a", "b", "b", "c", "d", "d", "d/a", "d/b", "e", "e/a"};

static const char *random_name(void)
{
    return names[random_below(COUNT(names))];
}

static size_t random_size(void)
{
    return random_below(2) ? random_below(20) : random_below(6000);
}

static bool is_kind(int file, mode_t kind)
{
    struct stat status;
    return fstat(file, &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

/* Moves a new descriptor to a slot, and so closes what was there. */
static void place(int file, int slot)
{
    if (file >= 0 && file != slot) {
        NEED(dup2(file, slot));
        NEED(close(file));
    }
}

static void open_one(int slot)
{
    const char *name = random_name();
    int flags = (int[]){O_RDONLY, O_WRONLY, O_RDWR, O_RDWR, O_RDWR}[random_below(5)];
    flags |= (int[]){0, O_CREAT, O_CREAT, O_CREAT | O_EXCL}[random_below(4)];
    flags |= flags & (O_WRONLY | O_RDWR) ? (int[]){0, 0, O_TRUNC, O_APPEND}[random_below(4)] : 0;
    printf("%s %o ", name, flags);
    int file = SHOW(open(name, flags, 0666));
    if (is_kind(file, S_IFDIR)) { /* File systems differ in how a folder seeks. */
        close(file);
    } else {
        place(file, slot);
    }
}

static void open_pipe(int slot)
{
    ends_t ends = new_pipe(O_NONBLOCK);
    int reader = NEED(fcntl(ends.reader, F_DUPFD, FIRST + SLOTS + 2));
    int writer = NEED(fcntl(ends.writer, F_DUPFD, FIRST + SLOTS + 2));
    close(ends.reader);
    close(ends.writer);
    place(reader, slot);
    place(writer, FIRST + (int)random_below(SLOTS));
    puts("pipe");
}

static void call_on_names(void)
{
    const char *name = random_name();
    const char *other = random_name();
    printf("%s %s ", name, other);
    switch (random_below(8)) {
    case 0:
    case 1:
        SHOW(rename(name, other));
        break;
    case 2:
        SHOW(unlink(name));
        break;
    case 3:
        SHOW(mkdir(name, 0777));
        break;
    case 4:
        SHOW(rmdir(name));
        break;
    case 5:
        SHOW(truncate(name, random_size()));
        break;
    default:
        SHOW_READ(contents(name));
    }
}

static void call_on_descriptor(int file)
{
    size_t bytes = random_size() + 1;
    long offset = (long)random_size();
    printf("%d %zu %ld ", file, bytes, offset);
    if (bytes_waiting(file) > 8000 && is_kind(file, S_IFIFO)) { /* How much one holds varies. */
        SHOW_READ(read(file, data, sizeof(data)));
        return;
    }
    switch (random_below(12)) {
    case 0:
    case 1:
    case 2:
        SHOW(write(file, random_data(bytes), bytes));
        break;
    case 3:
    case 4:
        SHOW_READ(read(file, data, bytes));
        break;
    case 5:
        SHOW(pwrite(file, random_data(bytes), bytes, offset));
        break;
    case 6:
        SHOW_READ(pread(file, data, bytes, offset));
        break;
    case 7:
        SHOW(lseek(file, offset - 10, (int)random_below(3)));
        break;
    case 8:
        SHOW(ftruncate(file, offset));
        break;
    case 9:
        SHOW(size_of(file));
        break;
    case 10:
        SHOW_TEXT(events_now(file));
        break;
    default:
        SHOW(random_below(2) ? close(file) : dup2(file, FIRST + (int)random_below(SLOTS)));
    }
}

void random_calls(void)
{
    for (int step = 0; step < STEPS; step++) {
        int slot = FIRST + (int)random_below(SLOTS);
        unsigned choice = random_below(40);
        if (choice == 0) {
            open_pipe(slot);
        } else if (choice < 10) {
            call_on_names();
        } else if (choice < 13 || (choice < 36 && flags_of(slot) < 0)) {
            open_one(slot);
        } else {
            call_on_descriptor(slot);
        }
    }
    close_all();
}
