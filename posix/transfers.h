/* Reading and writing a file of any kind. These wait if the file and the transfer's flags allow. */
#pragma once

#include <sys/uio.h>

#include "posix/descriptors.h"

/* `file` may be NULL, for -EBADF. As on Linux, a write that may wait ends only when all is sent. */
ssize_t file_read(file_t *file, transfer_t *transfer);
ssize_t file_write(file_t *file, transfer_t *transfer);

/* The same for data in pieces, which takes the place of the transfer's own. */
ssize_t file_read_pieces(file_t *file, const struct iovec *pieces, long count,
                         transfer_t *transfer);
ssize_t file_write_pieces(file_t *file, const struct iovec *pieces, long count,
                          transfer_t *transfer);

/* How long one call may wait. `deadline_ns` starts as 0, and the first wait sets it. */
typedef struct {
    int flags; /* MSG_DONTWAIT */
    uint64_t timeout_ns;
    uint64_t deadline_ns;
} patience_t;

/* After -EAGAIN: 0 once it is worth trying again, or else the call's error. */
int file_wait(const file_t *file, patience_t *patience);
