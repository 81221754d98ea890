/* What the interpreter must tell the files of vm/, which replace parts of MicroPython's core. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In place of gc_init. */
void collector_init(uint8_t *heap, size_t bytes);

/* Just before gc_collect_start: this allocation lives, but keeps nothing else alive. */
void collector_keep_unread(const void *allocation);

/* After a collection, or with a new heap, any block may be free. */
void allocator_rewind(void);
/* Where the allocation that holds `address` starts, or NULL. Only such a pointer keeps it alive. */
void *allocation_holding(const void *address);

/* Call these before each interpreter starts, since that interns and hashes strings afresh. */
void hash_draw_secret(void);
void qstr_index_clear(void);
