/* The calls of an app to the updater, which judges a new version by them.
 * docs/guides/deploy.md says how. */
#pragma once

#define UPDATE_REASON_BYTES 112

/*
 * Labels. Each call answers with four words: the running version, whether it is on trial, whether
 * the app is about to be stopped and should close its files, and an update_verdict_t.
 */
typedef enum {
    UPDATE_ASK,
    UPDATE_CONFIRM,   /* the program says that it is well */
    UPDATE_LISTENING, /* to a signal: it has a port open, and was waiting for work */
    UPDATE_FINISHED,  /* the program has ended with status 0 */
    UPDATE_FAILED,    /* the reason, 8 characters a word */
    UPDATE_RESET, /* the program starts again, with no restart of its PD; whether by its watchdog */
    UPDATE_ROLL_BACK, /* whether to the image before, even if the app has a version of its own */
} update_call_t;

/* On UPDATE_ROLL_BACK. */
typedef enum {
    UPDATE_NOT_GRANTED,
    UPDATE_GOES_BACK,
    UPDATE_NOTHING_EARLIER,
    UPDATE_BUSY,
} update_verdict_t;
