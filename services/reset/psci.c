/*
 * Resets the board, through the firmware's PSCI, so that the updater need not call the firmware.
 *
 * Maps:   one flag of the updater's, read-only. A signal alone means nothing: each start sends one.
 * Trusts: the updater.
 */
#include "lib/pd.h"
#include "services/reset/config.h"

#define PSCI_SYSTEM_RESET 0x84000009

static const reset_config_t *const config = PD_CONFIG;

void notified(microkit_channel channel)
{
    (void)channel;
    if (*config->is_wanted) {
        seL4_ARM_SMCContext call = {.x0 = PSCI_SYSTEM_RESET};
        seL4_ARM_SMCContext result;
        microkit_arm_smc_call(&call, &result);
        pd_notice("the firmware did not reset the board; switch it off and on");
    }
}

void init(void)
{
    notified(0);
}
