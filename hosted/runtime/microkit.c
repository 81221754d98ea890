/*
 * A PD's event loop and calls, as a Linux process.
 *
 * A notification is an eventfd and a protected call is a socket, each straight to the other PD.
 * Only interrupts, registers and faults go by the launcher. Linux does the scheduling, so PDs run
 * at once and priorities mean nothing.
 */
#include <errno.h>
#include <microkit.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hosted/runtime/launcher_link.h"
#include "lib/pd.h"

#define MESSAGE_WORDS_MAX 128

enum {
    SOURCE_SIGNAL = 0,
    SOURCE_CALL = CHANNEL_COUNT,
    SOURCE_FAULT = 2 * CHANNEL_COUNT,
    SOURCES,
};

static struct {
    uint64_t serial; /* of a call, and of its reply: either end may have been restarted between */
    microkit_msginfo info;
    seL4_Word words[MESSAGE_WORDS_MAX];
} message;

/* As on seL4, both kinds share one slot, and a second use loses the first. */
static void (*deferred_call)(microkit_channel);
static microkit_channel deferred_channel;

static int sources;
static pid_t process_id;

__attribute__((weak)) microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    (void)channel;
    (void)request;
    __builtin_trap();
}

__attribute__((weak)) seL4_Bool fault(microkit_child child, microkit_msginfo report,
                                      microkit_msginfo *reply)
{
    (void)child;
    (void)report;
    (void)reply;
    __builtin_trap();
}

void microkit_mr_set(uint8_t index, seL4_Word value)
{
    message.words[index] = value;
}

seL4_Word microkit_mr_get(uint8_t index)
{
    return message.words[index];
}

void microkit_notify(microkit_channel channel)
{
    if (channel < CHANNEL_COUNT && grants.signal_out[channel] != 0) {
        eventfd_write(grants.signal_out[channel], 1);
    }
}

void microkit_irq_ack(microkit_channel channel)
{
    if (grants.timer != 0 && channel == grants.timer_channel) {
        timer_irq_ack();
    } else {
        launcher_request(REQUEST_IRQ_ACK, channel, 0, 0);
    }
}

void microkit_deferred_irq_ack(microkit_channel channel)
{
    deferred_call = microkit_irq_ack;
    deferred_channel = channel;
}

void microkit_deferred_notify(microkit_channel channel)
{
    deferred_call = microkit_notify;
    deferred_channel = channel;
}

static uint64_t ask_launcher(request_t request, microkit_child child, uint64_t word)
{
    uint64_t answer = 0;
    launcher_request(request, child, word, 0);
    recv(grants.launcher, &answer, sizeof(answer), 0);
    return answer;
}

void microkit_pd_stop(microkit_child child)
{
    ask_launcher(REQUEST_STOP, child, 0);
}

void microkit_pd_restart(microkit_child child, seL4_Word entry)
{
    ask_launcher(REQUEST_RESTART, child, entry);
}

/* Linux does not tell where another process is. */
int seL4_TCB_ReadRegisters(seL4_Word thread, seL4_Bool suspend, uint8_t flags, seL4_Word count,
                           seL4_UserContext *registers)
{
    (void)thread;
    (void)suspend;
    (void)flags;
    (void)count;
    registers->pc = 0;
    return 0;
}

/* A child's scheduling context is in the slot after its id. */
seL4_SchedContext_Consumed_t seL4_SchedContext_Consumed(seL4_Word context)
{
    return (seL4_SchedContext_Consumed_t){0, ask_launcher(REQUEST_USAGE, context - 1, 0)};
}

/* There is no firmware, and so every call gets PSCI's "not supported". */
void microkit_arm_smc_call(seL4_ARM_SMCContext *call, seL4_ARM_SMCContext *result)
{
    (void)call;
    *result = (seL4_ARM_SMCContext){.x0 = (seL4_Word)-1};
}

static void send_message(int socket, microkit_msginfo info)
{
    message.info = info;
    size_t bytes = (2 + microkit_msginfo_get_count(info)) * sizeof(seL4_Word);
    send(socket, &message, bytes, MSG_NOSIGNAL);
}

/* The launcher keeps both ends of every socket open, so a stopped peer is only ever silent. */
static microkit_msginfo receive_message(int socket, int flags)
{
    while (recv(socket, &message, sizeof(message), flags) <= 0) {
        if (errno != EINTR) {
            _exit(EXIT_FAILURE);
        }
    }
    return message.info;
}

microkit_msginfo microkit_ppcall(microkit_channel channel, microkit_msginfo request)
{
    if (channel >= CHANNEL_COUNT || grants.call_out[channel] == 0) {
        return microkit_msginfo_new(0, 0);
    }
    static uint32_t calls;
    uint64_t serial = (uint64_t)process_id << 32 | calls++;
    message.serial = serial;
    send_message(grants.call_out[channel], request);
    do {
        receive_message(grants.call_out[channel], 0);
    } while (message.serial != serial);
    return message.info;
}

/* The request stays in its socket until it is answered, so that a restart cannot lose it. */
static void answer_call(microkit_channel channel,
                        microkit_msginfo (*answer)(microkit_channel, microkit_msginfo))
{
    int caller = grants.call_in[channel];
    microkit_msginfo request = receive_message(caller, MSG_PEEK);
    uint64_t serial = message.serial;
    microkit_msginfo reply = answer(channel, request);
    message.serial = serial;
    send_message(caller, reply);
    recv(caller, &serial, sizeof(serial), 0);
}

static microkit_msginfo ask_again(microkit_channel channel, microkit_msginfo request)
{
    (void)channel;
    (void)request;
    return microkit_msginfo_new(PD_TRY_AGAIN, 0);
}

/*
 * As on seL4, a call that a restart interrupted is not served twice without its caller knowing.
 * The socket outlasts the process, and its peek offset shows whether a request has been looked at.
 */
static void refuse_interrupted_call(microkit_channel channel)
{
    int caller = grants.call_in[channel], peeked_bytes = 0, start = 0;
    socklen_t size = sizeof(peeked_bytes);
    if (caller == 0) {
        return;
    }
    if (getsockopt(caller, SOL_SOCKET, SO_PEEK_OFF, &peeked_bytes, &size) != 0 ||
        setsockopt(caller, SOL_SOCKET, SO_PEEK_OFF, &start, size) != 0) {
        die("cannot keep track of a channel's calls");
    }
    if (peeked_bytes > 0) {
        answer_call(channel, ask_again);
    }
}

static void watch(int file, uint32_t source)
{
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = source};
    if (file != 0 && epoll_ctl(sources, EPOLL_CTL_ADD, file, &event) != 0) {
        die("cannot watch a channel");
    }
}

static void serve_fault(void)
{
    microkit_msginfo report = receive_message(grants.faults, 0);
    microkit_msginfo reply;
    /* The child's id follows the words of the report. */
    fault(message.words[microkit_msginfo_get_count(report)], report, &reply);
}

static void serve_once(void)
{
    if (deferred_call != NULL) {
        deferred_call(deferred_channel);
        deferred_call = NULL;
    }
    struct epoll_event events[SOURCES];
    int count = epoll_wait(sources, events, SOURCES, -1);
    uint64_t signalled = 0;
    for (int index = 0; index < count; index++) {
        uint32_t source = events[index].data.u32;
        eventfd_t value;
        if (source == SOURCE_FAULT) {
            serve_fault();
        } else if (source >= SOURCE_CALL) {
            answer_call(source - SOURCE_CALL, protected);
        } else if (eventfd_read(grants.signal_in[source], &value) == 0) {
            signalled |= 1ULL << source;
        }
    }
    for (; signalled != 0; signalled &= signalled - 1) {
        notified(__builtin_ctzll(signalled));
    }
}

int main(int count, char **arguments)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    take_grants(count, arguments);
    catch_faults();
    process_id = getpid();
    sources = epoll_create1(0);
    watch(grants.faults, SOURCE_FAULT);
    for (uint32_t channel = 0; channel < CHANNEL_COUNT; channel++) {
        watch(grants.signal_in[channel], SOURCE_SIGNAL + channel);
        watch(grants.call_in[channel], SOURCE_CALL + channel);
        refuse_interrupted_call(channel);
    }
    pd_recover();
    /* For all our interrupts. It also ends us if the launcher died too early for that signal. */
    launcher_request(REQUEST_IRQ_ACK, CHANNEL_COUNT, 0, 0);
    init();
    for (;;) {
        serve_once();
    }
}
