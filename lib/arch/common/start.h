/* Where a PD starts, each time. A restart sets only the program counter; the rest is done here. */
#include <string.h>

#include "lib/pd.h"

#define REPLY_CAPABILITY 4

extern uint8_t first_data[], data_start[], data_end[], bss_end[];
int main(void);

/* The stack ends a guard page below the IPC buffer, whose address is the first word of data. */
__attribute__((used, no_stack_protector)) static void start_afresh(void)
{
    memcpy(data_start, first_data, data_end - data_start);
    memset(data_end, 0, bss_end - data_end);
    /* Our next wait would leave a caller of our last life blocked for good. */
    seL4_Send(REPLY_CAPABILITY, microkit_msginfo_new(PD_TRY_AGAIN, 0));
    pd_recover();
    main();
}
