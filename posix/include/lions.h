/* What is particular to lionpy, for an app in C. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * A descriptor for the app's end of a channel, or -1 with ENOENT. Each write() sends one message,
 * and each read() takes one, cut to fit. It works with poll() and O_NONBLOCK.
 */
int lions_channel_open(const char *name);

/*
 * Makes a connected TCP socket a client of TLS, for all later calls on its descriptor. The server's
 * certificate must lead to one of the app's `roots`, and have `server_name`. Returns 0, or -1 with
 * errno. With O_NONBLOCK it gives EINPROGRESS, and poll() reports POLLOUT when the handshake is
 * over. A write that is not taken whole must be followed by one that offers the rest again.
 */
int lions_tls_connect(int descriptor, const char *server_name);

/* From now on, a certificate that is not yet valid by the board's clock is accepted. */
void lions_tls_allow_slow_clock(void);

/* Why TLS has failed on this descriptor, or NULL if it has not. The text lasts until close(). */
const char *lions_tls_error(int descriptor);

/* The hardware's serial number, or NULL if it has none or the system does not read it. */
const char *lions_serial_number(void);

/* Six bytes, as machine.unique_id() gives. */
const uint8_t *lions_unique_id(void);

/* Waits until the peer has acknowledged all that was written. Returns 0, or -1 with errno. */
int lions_tcp_drain(int descriptor, uint32_t timeout_ms);

/*
 * A setting from the app's `env_file`, which is read once. Without one it is NULL, and errno is
 * ENOENT if there is no such setting or file, or EINVAL if the file is malformed.
 */
const char *lions_setting(const char *name);

/*
 * Makes `text` the whole of the app's `address_file`, and uses its addresses. Returns 0, or -1 with
 * errno: EINVAL if it is malformed, or EPERM if it sets what the app may not.
 */
int lions_set_addresses(const char *text);

/* The contents of a file of the app's folder, or NULL. */
const void *lions_file(const char *path, size_t *bytes);

/*
 * For the built-in apps that follow the journal: a descriptor that is readable once there may be
 * new entries, until a read() of one byte. Other apps get -1 with ENOENT.
 */
int lions_journal_open(void);

/* The supervisor restarts the app unless it calls again within this time. 0 ends the watch. */
void lions_watchdog(uint32_t timeout_ms);
