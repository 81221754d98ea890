/*
 * The addresses in an app's `address_file`: its own, and those of the built-in apps that it may
 * set. Only an app with that key has these functions; elsewhere they are NULL.
 */
#pragma once

#include "runtime/addresses/config.h"
#include "runtime/addresses/offer.h"
#include "runtime/settings.h"

typedef struct {
    address_choice_t own;
    address_choice_t followers[ADDRESS_FOLLOWERS_MAX];
    bool exceeds_grant; /* The file has a table for some other, which is left out. */
} address_plan_t;

/* Returns 0, -ENOMEM, or -EINVAL with a fault. */
__attribute__((weak)) int addresses_parse(const char *text, size_t bytes, address_plan_t *plan,
                                          settings_fault_t *fault);

__attribute__((weak)) void addresses_use(const address_plan_t *plan, bool with_own);
