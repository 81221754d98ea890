/*
 * The headers that an app in C could once use without including them. The build puts this ahead of
 * a file that does not compile without it.
 */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for accept4 */
#endif

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

/* These could stand where C wants a constant, as in the first value of a static address. */
#define htons __builtin_bswap16
#define ntohs __builtin_bswap16
#define htonl __builtin_bswap32
#define ntohl __builtin_bswap32

/* A board's runtime has these from picolibc. */
char *itoa(int number, char *text, int base);
char *utoa(unsigned number, char *text, int base);
