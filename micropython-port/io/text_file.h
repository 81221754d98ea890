/*
 * TextIOWrapper. It decodes only the characters that it hands out, straight from the buffer of a
 * binary stream, so its position is always a plain count of bytes.
 */
#pragma once

#include "micropython-port/io/binary.h"
#include "micropython-port/io/lines.h"

typedef struct {
    mp_obj_t encoding, errors;
    const codec_t *codec;
    newline_t newline;
    bool flushes_lines;
} text_file_options_t;

typedef struct {
    mp_obj_base_t base;
    binary_t *binary;
    mp_obj_t buffer; /* as the program gave it: `binary`, or the stream beneath that */
    text_file_options_t options;
    const codec_t *codec; /* that of the options, in the order that its mark has shown */
    bool expects_mark;    /* The next read is at the start. */
    bool owes_mark;       /* So may the next write be. */
    bool is_detached;
    unsigned seen;
    vstr_t replacement; /* what an error handler put in place of bytes that have been consumed */
    size_t replacement_read;
    mp_off_t replaced_bytes; /* how many of the file's bytes the replacement stands for */
    partial_t partial;
} text_file_t;

/* Checks the arguments of open() or TextIOWrapper(), each of which may be None. */
text_file_options_t text_file_options(mp_obj_t encoding, mp_obj_t errors, mp_obj_t newline);

text_file_t *text_file_new(binary_t *binary, mp_obj_t buffer, text_file_options_t options);

void text_file_require_open(void *self);
mp_obj_t text_file_read(void *self, size_t limit, bool one_line);

/* Passes the byte order mark, if the encoding has one. Returns false if nothing is ready. */
bool text_file_read_mark(text_file_t *self, bool is_required);
