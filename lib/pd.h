/* What every PD has: its configuration, and a line to the supervisor. */
#pragma once

#include <microkit.h>

#include "lib/config.h"

#define PD_CONFIG ((const void *)PD_CONFIG_VADDR)
#define PD_SUPERVISOR_CHANNEL 0
#define PD_REPORT_WORDS_MAX 32

/* The reply label for a call that a server does not understand. */
#define PD_BAD_REQUEST 1

/* The supervisor passes these on to the host tool; docs/architecture.md gives their words. */
typedef enum {
    PD_REPORT_READY,
    PD_REPORT_EXIT,
    PD_REPORT_PANIC,
    PD_REPORT_ADDRESS,
    PD_REPORT_NO_ADDRESS,
    PD_REPORT_LISTEN,
    PD_REPORT_NOTICE,
    PD_REPORT_KINDS,
} pd_report_t;

void pd_report(pd_report_t kind, uint64_t first, uint64_t second);

/* A line for whoever runs the system, apart from the console. */
void pd_notice(const char *text);

/* Ends this PD in good order. */
_Noreturn void pd_exit(uint8_t status);

/* Ends this PD as a fault does, with a reason. For our own bugs and for broken devices. */
_Noreturn void pd_panic(const char *reason);

/* Holds in every build. Never use it on what a client sent. */
#define PD_REQUIRE(condition) ((condition) ? (void)0 : pd_panic("not true: " #condition))
