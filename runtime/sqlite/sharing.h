/*
 * Locks and the index of a write-ahead log, as sqlite3_io_methods has them. They hold between the
 * connections of one app, and so are plain memory. Nothing here waits.
 */
#pragma once

#include <sqlite3.h>

int sharing_lock(sqlite3_file *base, int level);
int sharing_unlock(sqlite3_file *base, int level);
int sharing_is_reserved(sqlite3_file *base, int *answer);

int sharing_map(sqlite3_file *base, int number, int bytes, int extend, void volatile **region);
int sharing_lock_slots(sqlite3_file *base, int first, int count, int flags);
void sharing_barrier(sqlite3_file *base);
int sharing_unmap(sqlite3_file *base, int remove);
