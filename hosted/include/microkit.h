/*
 * The part of the Microkit API that PDs may use. On seL4 the SDK's header takes this one's place.
 * It names nothing of Linux, so it also serves to cross-compile where there is no SDK.
 */
#pragma once

#include <stdint.h>

typedef unsigned long seL4_Word;
typedef signed char seL4_Bool;
typedef unsigned int microkit_channel;
typedef unsigned int microkit_child;
typedef struct {
    seL4_Word word;
} microkit_msginfo;

typedef struct {
    seL4_Word x0, x1, x2, x3, x4, x5, x6, x7;
} seL4_ARM_SMCContext;

typedef struct {
    seL4_Word pc;
} seL4_UserContext;

typedef struct {
    int error;
    uint64_t consumed;
} seL4_SchedContext_Consumed_t;

#define BASE_TCB_CAP 202

enum {
    seL4_False,
    seL4_True,
};

enum {
    seL4_Fault_UserException = 3,
    seL4_Fault_VMFault = 6,
};

void init(void);
void notified(microkit_channel channel);
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request);
seL4_Bool fault(microkit_child child, microkit_msginfo message, microkit_msginfo *reply);

void microkit_notify(microkit_channel channel);
void microkit_irq_ack(microkit_channel channel);
void microkit_deferred_notify(microkit_channel channel);
void microkit_deferred_irq_ack(microkit_channel channel);
microkit_msginfo microkit_ppcall(microkit_channel channel, microkit_msginfo request);
void microkit_mr_set(uint8_t index, seL4_Word value);
seL4_Word microkit_mr_get(uint8_t index);
void microkit_pd_stop(microkit_child child);
void microkit_pd_restart(microkit_child child, seL4_Word entry);
void microkit_arm_smc_call(seL4_ARM_SMCContext *call, seL4_ARM_SMCContext *result);

/* Microkit has no calls of its own for these. Only the supervisor and the start-up code use them.
 */
void seL4_Send(seL4_Word capability, microkit_msginfo message);
int seL4_TCB_ReadRegisters(seL4_Word thread, seL4_Bool suspend, uint8_t flags, seL4_Word count,
                           seL4_UserContext *registers);
seL4_SchedContext_Consumed_t seL4_SchedContext_Consumed(seL4_Word context);

static inline seL4_Word microkit_cspace_root_slot_to_cptr(seL4_Word slot)
{
    return slot;
}

static inline microkit_msginfo microkit_msginfo_new(seL4_Word label, uint16_t count)
{
    return (microkit_msginfo){label << 12 | (count & 0x7f)};
}

static inline seL4_Word microkit_msginfo_get_label(microkit_msginfo info)
{
    return info.word >> 12;
}

static inline seL4_Word microkit_msginfo_get_count(microkit_msginfo info)
{
    return info.word & 0x7f;
}
