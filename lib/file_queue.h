/* The LionsOS file-system protocol, as far as a read-only server needs it. */
#pragma once

#include <stdatomic.h>

#include "lib/config.h"

#define FILE_QUEUE_SLOTS 511
#define FILE_NAME_BYTES_MAX 255

/* A path or a buffer takes two words: an offset into the shared data, and a size. */
enum {
    FILE_INITIALISE = 0,
    FILE_DEINITIALISE = 1,
    FILE_OPEN = 2,         /* path, flags -> descriptor */
    FILE_CLOSE = 3,        /* descriptor */
    FILE_STAT = 4,         /* path, buffer */
    FILE_READ = 5,         /* descriptor, position, buffer -> bytes */
    FILE_SIZE = 7,         /* descriptor -> bytes */
    FILE_OPEN_FOLDER = 13, /* path -> descriptor */
    FILE_CLOSE_FOLDER = 14,
    FILE_READ_FOLDER = 16, /* descriptor, buffer -> bytes of the name */
};

enum {
    FILE_OK = 0,
    FILE_BAD_BUFFER = 2,
    FILE_BAD_PATH = 3,
    FILE_BAD_DESCRIPTOR = 4,
    FILE_TOO_MANY_OPEN = 8,
    FILE_DENIED = 9,
    FILE_BAD_COMMAND = 13,
    FILE_END_OF_FOLDER = 14,
    FILE_NO_SUCH_FILE = 15,
    FILE_NOT_A_FOLDER = 16,
};

#define FILE_MODE_FOLDER 0040555
#define FILE_MODE_FILE 0100444

typedef struct {
    uint64_t id;
    uint64_t code; /* a command's type, or a completion's status */
    uint64_t words[6];
} file_message_t;

typedef struct {
    uint64_t dev, ino, mode, nlink, uid, gid, rdev, size, blksize, blocks;
    uint64_t atime, mtime, ctime, atime_ns, mtime_ns, ctime_ns, used;
} file_stat_t;

struct file_ring {
    _Atomic uint64_t head;
    _Atomic uint64_t tail;
    _Alignas(64) file_message_t slots[FILE_QUEUE_SLOTS];
};

_Static_assert(sizeof(struct file_ring) == 32768, "LionsOS layout");

static inline bool file_put(struct file_ring *ring, const file_message_t *message)
{
    uint64_t tail = ring->tail;
    if (tail - ring->head >= FILE_QUEUE_SLOTS) {
        return false;
    }
    ring->slots[tail % FILE_QUEUE_SLOTS] = *message;
    ring->tail = tail + 1;
    return true;
}

static inline bool file_take(struct file_ring *ring, file_message_t *message)
{
    uint64_t head = ring->head;
    if (ring->tail == head) {
        return false;
    }
    *message = *(volatile file_message_t *)&ring->slots[head % FILE_QUEUE_SLOTS];
    ring->head = head + 1;
    return true;
}
