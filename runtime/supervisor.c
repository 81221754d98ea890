#include "runtime/supervisor.h"

#include <errno.h>
#include <string.h>

#include "lib/pd.h"
#include "runtime/macros.h"

void supervisor_watch(uint64_t delay_ns)
{
    pd_call(PD_SUPERVISOR_CHANNEL, PD_ASK_WATCHDOG, delay_ns);
}

start_cause_t supervisor_start_cause(void)
{
    pd_call(PD_SUPERVISOR_CHANNEL, SUPERVISOR_ASK_CAUSE, 0);
    return microkit_mr_get(0);
}

bool supervisor_status(uint64_t id, supervisor_status_t *status)
{
    if (microkit_msginfo_get_label(pd_call(PD_SUPERVISOR_CHANNEL, PD_ASK_STATUS, id)) != 0) {
        return false;
    }
    uint64_t words[sizeof(*status) / sizeof(uint64_t)];
    for (size_t index = 0; index < ARRAY_SIZE(words); index++) {
        words[index] = microkit_mr_get(index);
    }
    memcpy(status, words, sizeof(words));
    return true;
}

int supervisor_restart(uint64_t id, uint64_t delay_ns, uint64_t program)
{
    const uint64_t words[] = {id, delay_ns, program};
    for (size_t index = 0; index < ARRAY_SIZE(words); index++) {
        microkit_mr_set(index, words[index]);
    }
    microkit_msginfo request = microkit_msginfo_new(PD_ASK_RESTART, ARRAY_SIZE(words));
    microkit_msginfo reply = microkit_ppcall(PD_SUPERVISOR_CHANNEL, request);
    return microkit_msginfo_get_label(reply) == 0 ? 0 : -EACCES;
}
