/* What TCP sockets do beyond net_kind_t. */
#pragma once

#include "runtime/net/socket.h"

int net_tcp_listen(net_socket_t *socket, int backlog);
int net_tcp_accept(net_socket_t *listener, net_socket_t **connection);

size_t net_tcp_unread_bytes(const net_socket_t *socket);

/* Sends the end of the stream. Receiving goes on. */
int net_tcp_finish(net_socket_t *socket);

/*
 * Writes are held back so that small ones share a segment: until the app waits, or for 2 ms while
 * it computes. Unlike Nagle's algorithm, that never waits for the peer. This sends those now due.
 */
void net_tcp_push(uint64_t now_ns);

/* After each batch of frames: sends the acknowledgement that they are owed. */
void net_tcp_end_batch(void);

/* Takes over a connection whose socket has closed, and sees it to its end. */
void net_tcp_linger(struct tcp_pcb *pcb);

/* tcp_lookup.c must know every connection that lwIP lists: ours, and each that a listener gets. */
void net_tcp_remember(struct tcp_pcb *pcb);
void net_tcp_remember_visitors(struct tcp_pcb *listener);

/* Before lwIP takes a frame. False if it should be dropped. */
bool net_tcp_begin_frame(const uint8_t *frame, size_t bytes);

/* As soon as lwIP has found what the frame is for, or else when it has done with it. */
void net_tcp_end_search(void);
