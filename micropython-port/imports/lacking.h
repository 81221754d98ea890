/*
 * What other boards have, and lionpy lacks. Each function returns unless it knows the name, and
 * otherwise raises the usual exception, with the reason and what there is instead.
 */
#pragma once

#include "py/obj.h"

void import_explain_missing_module(qstr name);

/* For `from module import name`, and for `machine.name`. */
void import_explain_missing_name(mp_obj_t module, qstr name);
void machine_explain_missing_name(qstr name);
