/*
 * libnfs has no C library above the system calls, since it also runs beside the interpreter. These
 * stand in for one. They never wait for the network, deliver no signal and let no other thread run.
 */
#pragma once

#include <netdb.h>
#include <time.h>

#include "posix/interface.h"

extern int nfs_errno;

system_call_t __lions_call_bind, __lions_call_close, __lions_call_connect, __lions_call_getsockopt,
    __lions_call_recvfrom, __lions_call_sendto;

/* Gives -1, and sets nfs_errno, if the call fails. */
long nfs_call(system_call_t *call, const long *words);

/* It does not block, and the program cannot see it among its descriptors. */
int nfs_socket(int family, int type, int protocol);

/* Within a job, which it pauses until there is an answer or the job is cancelled. */
int nfs_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                    struct addrinfo **result);

time_t nfs_time(void);

/* Random, because NFS 4 tells its clients apart by this and the time. */
int nfs_getpid(void);
