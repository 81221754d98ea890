/* Copying from a file to another descriptor. */
#include <stdlib.h>
#include <unistd.h>

#include "posix/transfers.h"

#define CHUNK_BYTES ((size_t)16 * 1024)

/* `*place` moves only by what was written, so what a full socket refuses is read again later. */
static ssize_t copy(file_t *from, uint64_t *place, file_t *to, uint64_t *to_place, size_t bytes)
{
    uint8_t *chunk = malloc(MIN(bytes, CHUNK_BYTES) + 1);
    if (chunk == NULL) {
        return -ENOMEM;
    }
    size_t done = 0;
    ssize_t read_bytes;
    ssize_t result;
    do {
        uint64_t ahead = *place;
        transfer_t reading = {chunk, MIN(bytes - done, CHUNK_BYTES), .place = &ahead};
        result = read_bytes = file_read(from, &reading);
        if (result > 0) {
            result = file_write(to, &(transfer_t){chunk, read_bytes, .place = to_place});
        }
        done += MAX(result, 0);
        *place += MAX(result, 0);
    } while (result > 0 && result == read_bytes && done < bytes);
    free(chunk);
    return done > 0 ? (ssize_t)done : result;
}

static long sys_copy_file_range(int from_number, uint64_t *place, int to_number, uint64_t *to_place,
                                size_t bytes)
{
    HELD file_t *from = descriptor_hold(from_number);
    HELD file_t *to = descriptor_hold(to_number);
    if (from == NULL || to == NULL || (to->flags & O_ACCMODE) == O_RDONLY) {
        return -EBADF;
    }
    if (!S_ISREG(from->kind->type) || (place != NULL && *place > INT64_MAX) ||
        (to_place != NULL && *to_place > INT64_MAX)) {
        return -EINVAL;
    }
    uint64_t position = from->kind->seek(from, 0, SEEK_CUR);
    ssize_t result = copy(from, place != NULL ? place : &position, to, to_place, bytes);
    if (place == NULL) {
        from->kind->seek(from, (off_t)position, SEEK_SET);
    }
    return result;
}
SYSTEM_CALL(copy_file_range, sys_copy_file_range, 5)

static long sys_sendfile(int to, int from, uint64_t *place, size_t bytes)
{
    return sys_copy_file_range(from, place, to, NULL, bytes);
}
SYSTEM_CALL(sendfile, sys_sendfile, 4)
