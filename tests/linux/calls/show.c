/* How results are printed. */
#include "calls.h"

#include <sys/mman.h>

#define ERROR(name) [name] = #name
#define SHOWN_BYTES_MAX 40

const char *error_name(int error)
{
    static const char *const names[] = {
        ERROR(0),
        ERROR(EACCES),
        ERROR(EADDRINUSE),
        ERROR(EADDRNOTAVAIL),
        ERROR(EAFNOSUPPORT),
        ERROR(EAGAIN),
        ERROR(EALREADY),
        ERROR(EBADF),
        ERROR(EBUSY),
        ERROR(ECHILD),
        ERROR(ECONNABORTED),
        ERROR(ECONNREFUSED),
        ERROR(ECONNRESET),
        ERROR(EDEADLK),
        ERROR(EDESTADDRREQ),
        ERROR(EDOM),
        ERROR(EEXIST),
        ERROR(EFAULT),
        ERROR(EFBIG),
        ERROR(EINPROGRESS),
        ERROR(EINTR),
        ERROR(EINVAL),
        ERROR(EIO),
        ERROR(EISCONN),
        ERROR(EISDIR),
        ERROR(ELOOP),
        ERROR(EMFILE),
        ERROR(EMSGSIZE),
        ERROR(ENAMETOOLONG),
        ERROR(ENETUNREACH),
        ERROR(ENOBUFS),
        ERROR(ENODEV),
        ERROR(ENOENT),
        ERROR(ENOMEM),
        ERROR(ENOPROTOOPT),
        ERROR(ENOSPC),
        ERROR(ENOSYS),
        ERROR(ENOTCONN),
        ERROR(ENOTDIR),
        ERROR(ENOTEMPTY),
        ERROR(ENOTSOCK),
        ERROR(ENOTTY),
        ERROR(ENXIO),
        ERROR(EOPNOTSUPP),
        ERROR(EOVERFLOW),
        ERROR(EOWNERDEAD),
        ERROR(EPERM),
        ERROR(EPIPE),
        ERROR(EPROTONOSUPPORT),
        ERROR(ERANGE),
        ERROR(EROFS),
        ERROR(ESPIPE),
        ERROR(ESRCH),
        ERROR(ESTALE),
        ERROR(ETIMEDOUT),
        ERROR(EXDEV),
    };
    static char number[24];
    if ((size_t)error < COUNT(names) && names[error] != NULL) {
        return names[error];
    }
    snprintf(number, sizeof(number), "errno %d", error);
    return number;
}

/* epoll's events have the same values as poll's. */
const char *event_names(unsigned events)
{
    static char text[48];
    snprintf(text, sizeof(text), "[%s%s%s%s%s%s%s ]", events & POLLIN ? " IN" : "",
             events & POLLPRI ? " PRI" : "", events & POLLOUT ? " OUT" : "",
             events & POLLERR ? " ERR" : "", events & POLLHUP ? " HUP" : "",
             events & POLLNVAL ? " NVAL" : "", events & POLLRDHUP ? " RDHUP" : "");
    return text;
}

unsigned digest(const void *start, size_t bytes)
{
    unsigned sum = 0;
    for (size_t index = 0; index < bytes; index++) {
        sum = sum * 31 + ((const unsigned char *)start)[index];
    }
    return sum;
}

int show(int line, const char *call, long result)
{
    if (result == -1) {
        printf("%d: %s = -1 %s\n", line, call, error_name(errno));
    } else {
        printf("%d: %s = %ld\n", line, call, result);
    }
    return (int)result;
}

int need(int line, const char *call, long result)
{
    if (result == -1) {
        printf("%d: needed %s, but got %s\n", line, call, error_name(errno));
    }
    return (int)result;
}

void show_pointer(int line, const char *call, const void *result)
{
    show(line, call, result == NULL || result == MAP_FAILED ? -1 : 0);
}

void show_text(int line, const char *call, const char *result)
{
    if (result == NULL) {
        show(line, call, -1);
    } else {
        printf("%d: %s = %s\n", line, call, result);
    }
}

void show_read(int line, const char *call, long result)
{
    if (result <= 0) {
        show(line, call, result);
    } else if (result > SHOWN_BYTES_MAX) {
        printf("%d: %s = %ld, digest %x\n", line, call, result, digest(data, result));
    } else {
        printf("%d: %s = %ld \"", line, call, result);
        for (long index = 0; index < result; index++) {
            unsigned char byte = data[index];
            printf(byte >= ' ' && byte <= '~' ? "%c" : "\\%o", byte);
        }
        puts("\"");
    }
}
