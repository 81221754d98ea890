#include "posix/files/special.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "posix/console.h"
#include "runtime/random.h"

#define DEVICES "/dev/"
#define MEMORY_DEVICES 1 /* their major number */

static ssize_t read_nothing(file_t *file, transfer_t *transfer)
{
    (void)file;
    (void)transfer;
    return 0;
}

static ssize_t read_zeros(file_t *file, transfer_t *transfer)
{
    (void)file;
    memset(transfer->data, 0, transfer->bytes);
    return (ssize_t)transfer->bytes;
}

static ssize_t read_random(file_t *file, transfer_t *transfer)
{
    (void)file;
    if (!random_is_secret()) {
        return -ENODEV;
    }
    random_fill(transfer->data, transfer->bytes);
    return (ssize_t)transfer->bytes;
}

static ssize_t discard(file_t *file, transfer_t *transfer)
{
    (void)file;
    return (ssize_t)transfer->bytes;
}

static ssize_t be_full(file_t *file, transfer_t *transfer)
{
    (void)file;
    (void)transfer;
    return -ENOSPC;
}

static off_t stay(file_t *file, off_t offset, int whence)
{
    (void)file;
    (void)offset;
    (void)whence;
    return 0;
}

typedef struct {
    file_t file;
    dev_t number;
} device_file_t;

static int describe_device(file_t *file, struct stat *status)
{
    status->st_rdev = ((device_file_t *)file)->number;
    return 0;
}

#define DEVICE(reader, writer)                                                                     \
    (&(const file_kind_t){S_IFCHR, false, reader, writer, .seek = stay,                            \
                          .describe = describe_device})
#define CONSOLE (-1)

static const struct {
    const char *path;
    const file_kind_t *kind;
    int number; /* its minor one; with no kind, the descriptor that it stands for, or CONSOLE */
} devices[] = {
    {DEVICES "null", DEVICE(read_nothing, discard), 3},
    {DEVICES "zero", DEVICE(read_zeros, discard), 5},
    {DEVICES "full", DEVICE(read_zeros, be_full), 7},
    {DEVICES "random", DEVICE(read_random, discard), 8},
    {DEVICES "urandom", DEVICE(read_random, discard), 9},
    {DEVICES "stdin", NULL, 0},
    {DEVICES "stdout", NULL, 1},
    {DEVICES "stderr", NULL, 2},
    {DEVICES "tty", NULL, CONSOLE},
    {DEVICES "console", NULL, CONSOLE},
};

static const char *const folders[] = {"/dev", "/etc", "/proc", "/proc/self", "/tmp"};

static size_t find_device(const char *path)
{
    size_t index = strncmp(path, DEVICES, sizeof(DEVICES) - 1) == 0 ? 0 : ARRAY_SIZE(devices);
    while (index < ARRAY_SIZE(devices) && strcmp(devices[index].path, path) != 0) {
        index++;
    }
    return index;
}

bool special_is_device(const char *path)
{
    return find_device(path) < ARRAY_SIZE(devices);
}

dev_t special_device_number(const char *path)
{
    size_t index = find_device(path);
    bool has_one = index < ARRAY_SIZE(devices) && devices[index].kind != NULL;
    return has_one ? makedev(MEMORY_DEVICES, devices[index].number) : 0;
}

static const special_text_t *find_text(const char *path)
{
    const special_text_t *text = special_texts;
    while (text->path != NULL && strcmp(text->path, path) != 0) {
        text++;
    }
    return text->path != NULL ? text : NULL;
}

mode_t special_mode(const char *path)
{
    for (size_t index = 0; index < ARRAY_SIZE(folders); index++) {
        if (strcmp(folders[index], path) == 0) {
            return S_IFDIR | 0755;
        }
    }
    return special_is_device(path) ? S_IFCHR | 0666 : find_text(path) != NULL ? S_IFREG | 0444 : 0;
}

typedef struct {
    file_t file;
    uint64_t position;
    char text[SPECIAL_TEXT_BYTES_MAX];
} text_file_t;

static ssize_t read_text(file_t *file, transfer_t *transfer)
{
    text_file_t *own = (text_file_t *)file;
    uint64_t *place = transfer->place != NULL ? transfer->place : &own->position;
    const char *rest = own->text + MIN(*place, strlen(own->text));
    size_t count = MIN(transfer->bytes, strlen(rest));
    memcpy(transfer->data, rest, count);
    *place += count;
    return (ssize_t)count;
}

static off_t seek_text(file_t *file, off_t offset, int whence)
{
    text_file_t *own = (text_file_t *)file;
    return position_seek(&own->position, strlen(own->text), offset, whence);
}

static int describe_text(file_t *file, struct stat *status)
{
    status->st_mode = S_IFREG | 0444;
    status->st_size = (off_t)strlen(((text_file_t *)file)->text);
    return 0;
}

static int open_text(const special_text_t *text, int flags)
{
    static const file_kind_t kind = {
        .read = read_text, .seek = seek_text, .describe = describe_text};
    if (flags & (O_WRONLY | O_RDWR)) {
        return -EACCES;
    }
    text_file_t *file = file_create(&kind, sizeof(text_file_t));
    if (file != NULL && text->fixed_text != NULL) {
        strncpy(file->text, text->fixed_text, sizeof(file->text) - 1);
    } else if (file != NULL) {
        text->write(file->text);
    }
    return descriptor_open(file, flags);
}

int special_open(const char *path, int flags)
{
    size_t index = find_device(path);
    if ((flags & O_CREAT) && (flags & O_EXCL)) {
        return -EEXIST;
    }
    if (index == ARRAY_SIZE(devices)) {
        return open_text(find_text(path), flags);
    }
    if (devices[index].kind != NULL) {
        device_file_t *device = file_create(devices[index].kind, sizeof(device_file_t));
        if (device != NULL) {
            device->number = special_device_number(path);
        }
        return descriptor_open(device, flags);
    }
    if (devices[index].number == CONSOLE) {
        return console_open(flags);
    }
    file_t *file = descriptor_at(devices[index].number);
    return file != NULL ? descriptor_add(file, 0, flags & O_CLOEXEC) : -ENOENT;
}

static int add_if_within(const char *folder, const char *path, listing_t *listing)
{
    const char *name = strrchr(path, '/') + 1;
    size_t folder_bytes = strlen(folder);
    if (name != path + folder_bytes + 1 || strncmp(path, folder, folder_bytes) != 0) {
        return 0;
    }
    return listing_add(listing, name, strlen(name),
                       (file_info_t){.is_folder = special_is_folder(path)});
}

int special_list(const char *folder, listing_t *listing)
{
    int result = 0;
    for (size_t index = 0; result == 0 && index < ARRAY_SIZE(folders); index++) {
        result = add_if_within(folder, folders[index], listing);
    }
    for (size_t index = 0; result == 0 && index < ARRAY_SIZE(devices); index++) {
        result = add_if_within(folder, devices[index].path, listing);
    }
    for (const special_text_t *text = special_texts; result == 0 && text->path != NULL; text++) {
        result = add_if_within(folder, text->path, listing);
    }
    return result;
}
