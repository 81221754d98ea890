/* Reads a file of settings: the part of TOML that gives names to text, numbers and booleans. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define SETTINGS_BYTES_MAX 32768
#define SETTINGS_TABLE_MARK '['

typedef struct {
    unsigned line; /* 0 if it is in no one line */
    const char *what;
} settings_fault_t;

/*
 * Writes NAME=VALUE for each setting, and [NAME for each table, with a NUL after each. `entries`
 * has room for `bytes` + 1. Without `with_tables`, the first table ends the reading. Returns how
 * many bytes it has written, or -1 with a fault.
 */
ssize_t settings_parse(const char *text, size_t bytes, bool with_tables, char *entries,
                       settings_fault_t *fault);

/* The value of that name among the entries before the next table, or NULL. */
const char *settings_find(const char *entries, const char *end, const char *name);

/* Tells whoever runs the system of a fault in a file. */
void settings_report(const char *path, settings_fault_t fault);

/* The same for an `env_file` that is not there, once in each life of the app. */
void settings_report_missing(const char *path);
