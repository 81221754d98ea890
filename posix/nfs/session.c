#include "posix/nfs/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/timer.h"
#include "posix/descriptors.h"
#include "runtime/fs/path.h"
#include "runtime/macros.h"

#define RETRY_STEP_NS (50 * NS_PER_MS)
#define RETRY_STEPS_MAX 10
#define CONNECTION_FAILED (-EFAULT) /* as libnfs has it */
#define FILE_MODE 0644

/* libnfs keeps this private, and has no other way to drop a handle whose connection is gone. */
void nfs_free_nfsfh(struct nfsfh *handle);

static uint64_t deadline_ns(const session_t *session)
{
    return timer_add_ns(MAX(worker_job()->submitted_ns, session->last_answer_ns),
                        session->timeout_ns);
}

static bool must_give_up(const session_t *session)
{
    return worker_job()->cancelled || timer_now_ns() >= deadline_ns(session);
}

void session_end(session_t *session)
{
    session->call = NULL;
    if (session->context != NULL) {
        nfs_destroy_context(session->context);
        session->context = NULL;
        session->generation++;
    }
}

static void on_answer(int status, struct nfs_context *context, void *answer, void *private_data)
{
    (void)context;
    call_t *call = ((session_t *)private_data)->call;
    if (call == NULL) {
        return;
    }
    call->answered = true;
    call->status = status;
    if (status < 0) {
        return;
    }
    switch (call->kind) {
    case CALL_READ:
        call->status = (int)MIN((size_t)status, call->bytes);
        if (call->status > 0) {
            memcpy(call->data, answer, call->status);
        }
        break;
    case CALL_STAT:
    case CALL_STAT_FILE:
    case CALL_SPACE:
        memcpy(call->data, answer, call->bytes);
        break;
    case CALL_OPEN:
    case CALL_LIST:
        *(void **)call->data = answer;
        break;
    default:
        break;
    }
}

static int start(session_t *session, const call_t *call)
{
    struct nfs_context *nfs = session->context;
    struct nfsfh *handle = call->file != NULL ? call->file->handle : NULL;
    char path[PATH_BYTES_MAX + 2] = "/";
    char other[PATH_BYTES_MAX + 2] = "/";
    strncat(path, call->path, PATH_BYTES_MAX);
    switch (call->kind) {
    case CALL_MOUNT:
        return nfs_mount_async(nfs, call->other, call->path, on_answer, session);
    case CALL_OPEN:
        return nfs_open2_async(nfs, path, call->flags, FILE_MODE, on_answer, session);
    case CALL_CLOSE:
        return nfs_close_async(nfs, handle, on_answer, session);
    case CALL_READ:
        return nfs_pread_async(nfs, handle, call->place, call->bytes, on_answer, session);
    case CALL_WRITE:
        return nfs_pwrite_async(nfs, handle, call->place, call->bytes, call->data, on_answer,
                                session);
    case CALL_TRUNCATE:
        return nfs_truncate_async(nfs, path, call->place, on_answer, session);
    case CALL_STAT_FILE:
        return nfs_fstat64_async(nfs, handle, on_answer, session);
    case CALL_STAT:
        return nfs_stat64_async(nfs, path, on_answer, session);
    case CALL_LIST:
        return nfs_opendir_async(nfs, path, on_answer, session);
    case CALL_MAKE_FOLDER:
        return nfs_mkdir_async(nfs, path, on_answer, session);
    case CALL_REMOVE:
        return nfs_unlink_async(nfs, path, on_answer, session);
    case CALL_REMOVE_FOLDER:
        return nfs_rmdir_async(nfs, path, on_answer, session);
    case CALL_RENAME:
        strncat(other, call->other, PATH_BYTES_MAX);
        return nfs_rename_async(nfs, path, other, on_answer, session);
    default:
        return nfs_statvfs64_async(nfs, path, on_answer, session);
    }
}

static int readiness(const session_t *session)
{
    file_t *socket = descriptor_at(nfs_get_fd(session->context));
    return socket == NULL ? POLLERR
                          : (int)file_readiness(socket) & (POLLIN | POLLOUT | POLLERR | POLLHUP);
}

/* Makes the call once. Returns a count or a negative errno of the C library's. */
static int exchange(session_t *session, call_t call)
{
    session->call = &call;
    bool connected = start(session, &call) == 0;
    while (connected && !call.answered) {
        int events = readiness(session);
        events &= nfs_which_events(session->context) | POLLERR | POLLHUP;
        if (events != 0) {
            connected = nfs_service(session->context, events) == 0;
        } else if ((connected = !must_give_up(session))) {
            worker_pause(deadline_ns(session));
        }
    }
    session->call = NULL;
    if (!connected) {
        session_end(session);
    }
    return connected ? call.status : CONNECTION_FAILED;
}

static int mount_as(session_t *session, int version)
{
    session->context = nfs_init_context();
    if (session->context == NULL) {
        return -ENOMEM;
    }
    nfs_set_version(session->context, version);
    char *text = malloc(strlen(session->url) + sizeof("&auto-traverse-mounts=0"));
    struct nfs_url *url = NULL;
    if (text != NULL) {
        memcpy(text, session->url, strlen(session->url) + 1);
        char *end = text + strlen(text);
        memcpy(end, "&auto-traverse-mounts=0", sizeof("&auto-traverse-mounts=0"));
        *end = strchr(session->url, '?') != NULL ? '&' : '?';
        url = nfs_parse_url_dir(session->context, text);
        free(text);
    }
    /* Its own reconnection would not open files again, and its cache would hide others' changes. */
    nfs_set_autoreconnect(session->context, 0);
    nfs_set_dircache(session->context, 0);
    int result = -ENODEV;
    if (url != NULL && url->server != NULL) {
        result = exchange(session, (call_t){CALL_MOUNT, url->path, .other = url->server});
    }
    nfs_destroy_url(url);
    if (result < 0) {
        session_end(session);
    } else {
        session->version = version;
    }
    return result;
}

static int connect_if_need_be(session_t *session)
{
    /* With no call under way, anything to read means that the server has hung up. */
    if (session->context != NULL && (readiness(session) & ~POLLOUT)) {
        session_end(session);
    }
    if (session->context != NULL) {
        return 0;
    }
    int result = mount_as(session, session->version != 0 ? session->version : 4);
    if (result < 0 && session->version == 0 && !must_give_up(session)) {
        int older = mount_as(session, 3);
        return older == 0 || result == CONNECTION_FAILED ? older : result;
    }
    return result;
}

void session_close_file(session_t *session, remote_file_t *file)
{
    if (file->handle != NULL && file->generation == session->generation) {
        /* Every write is already stable, so a failure here loses nothing. */
        exchange(session, (call_t){CALL_CLOSE, "", .file = file});
    } else if (file->handle != NULL) {
        nfs_free_nfsfh(file->handle);
    }
    file->handle = NULL;
}

static int open_if_need_be(session_t *session, const char *path, remote_file_t *file)
{
    if (file->handle != NULL && file->generation == session->generation) {
        return 0;
    }
    session_close_file(session, file);
    file->generation = session->generation;
    int result =
        exchange(session, (call_t){CALL_OPEN, path, .flags = file->flags, .data = &file->handle});
    struct nfs_stat_64 found = {0};
    if (result == 0) {
        file->flags &= ~(O_CREAT | O_TRUNC | O_EXCL);
        result = exchange(session, (call_t){CALL_STAT_FILE, path, .file = file, .data = &found,
                                            .bytes = sizeof(found)});
    }
    if (result == 0 && S_ISDIR(found.nfs_mode)) {
        result = -EISDIR;
    } else if (result == 0 && file->was_open && found.nfs_ino != file->inode) {
        result = -ESTALE;
    }
    if (result < 0) {
        session_close_file(session, file);
        return result;
    }
    file->was_open = true;
    file->inode = found.nfs_ino;
    file->bytes = found.nfs_size;
    return 0;
}

static bool may_pass(int result, unsigned attempt)
{
    switch (-result) {
    case EFAULT:
    case EINTR:
    case EAGAIN:
    case ERANGE: /* libnfs's word for NFS 4's grace period, expired leases and the like */
        return true;
    case ESTALE:
    case EINVAL:
    case EIO: /* These may come of a restart, or be the truth. */
        return attempt == 0;
    default:
        return false;
    }
}

/* Beyond ERANGE, only the errors of a file system are passed on. */
static int our_errno(int result)
{
    switch (-result) {
    case ENOTEMPTY:
    case ENAMETOOLONG:
    case ESTALE:
        return result;
    case EDQUOT:
        return -ENOSPC;
    default:
        return -result > ERANGE ? -EIO : result;
    }
}

int session_call(session_t *session, call_t call)
{
    for (unsigned attempt = 0; !must_give_up(session); attempt++) {
        int result = connect_if_need_be(session);
        if (result == 0 && call.file != NULL) {
            result = open_if_need_be(session, call.path, call.file);
        }
        if (result == 0 && call.kind != CALL_NOTHING) {
            result = exchange(session, call);
        }
        if (!may_pass(result, attempt)) {
            session->last_answer_ns = timer_now_ns();
            return our_errno(result);
        }
        session_end(session);
        uint64_t retry_ns = timer_now_ns() + MIN(attempt, RETRY_STEPS_MAX) * RETRY_STEP_NS;
        while (timer_now_ns() < retry_ns && !must_give_up(session)) {
            worker_pause(MIN(retry_ns, deadline_ns(session)));
        }
    }
    return worker_job()->cancelled ? -EINTR : -ETIMEDOUT;
}
