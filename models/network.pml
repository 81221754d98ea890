/*
 * lib/net_queue.h, as the transmit path uses it: client, Tx virtualiser, driver and device, with a
 * queue each way between neighbours. The client must get every buffer back.
 */
#include "signals.pml"

#define BUFFERS 2
#define FRAMES 2
#define DEVICE_SLOTS 1

/* A queue is its length, and whether its consumer has been signalled. */
byte client_active, client_free = BUFFERS, driver_active, driver_free;
bit client_active_told, client_free_told, driver_active_told, driver_free_told;
bit interrupts, client_bit, virt_bit, driver_bit;
byte offered, used;

/* A step, which a restart completes. */
inline move(from, to) { atomic { from--; to++ } }

/* net_request_signal, and sleep unless the buffers are there by then. */
inline await_buffers(count) {
    do
    :: client_free >= count -> break
    :: else ->
        if
        :: atomic { client_free_told -> client_free_told = 0 }; SIGNAL(8, virt_bit)
        :: else
        fi;
        if
        :: client_free >= count
        :: else -> WAIT(client_bit)
        fi
    od
}

active proctype client() {
    byte sent;
    do
    :: sent < FRAMES ->
        await_buffers(1);
        client_free--; atomic { client_active++; sent++ };
        tell(1, client_active, client_active_told, virt_bit)
    :: else -> break
    od;
    await_buffers(BUFFERS)
}

bit killed;

active proctype virtualiser() {
    bit returned, is_new_request;
start:
    {
        do
        ::  do
            :: driver_free > 0 -> move(driver_free, client_free); returned = 1
            :: else -> break
            od;
            client_active_told = 0;
            do
            :: client_active > 0 -> move(client_active, driver_active)
            :: else -> break
            od;
            if
            :: returned -> returned = 0; tell(2, client_free, client_free_told, client_bit)
            :: else
            fi;
            /* It asks the driver for a signal only while the client waits. */
            if
            :: !client_free_told ->
                atomic { is_new_request = is_new_request || driver_free_told; driver_free_told = 0 };
                if
                :: driver_free > 0 -> goto again
                :: else
                fi
            :: else -> driver_free_told = 1
            fi;
            tell(3, driver_active, driver_active_told, driver_bit);
            if
            :: is_new_request -> is_new_request = 0; SIGNAL(9, driver_bit)
            :: else
            fi;
end:        WAIT(virt_bit);
again:      skip
        od
    } unless { atomic { killed -> killed = 0; returned = 0; is_new_request = 0 } };
    /* pd_recover */
    SIGNAL(6, client_bit);
    SIGNAL(7, driver_bit);
    goto start
}

active proctype supervisor() {
    killed = 1
}

active proctype driver() {
    byte held;
    do
    ::  interrupts = !driver_free_told;
        do
        :: used > 0 -> atomic { used--; held--; driver_free++ }
        :: else -> break
        od;
        tell(4, driver_free, driver_free_told, virt_bit);
        do
        :: held < DEVICE_SLOTS ->
            if
            :: driver_active > 0 -> atomic { driver_active--; held++; offered++ }
            :: else ->
                driver_active_told = 0;
                if
                :: driver_active == 0 -> break
                :: else
                fi
            fi
        :: else -> break
        od;
end:    WAIT(driver_bit)
    od
}

active proctype device() {
end:
    do
    :: offered > 0 -> move(offered, used);
        if
        :: interrupts -> SIGNAL(5, driver_bit)
        :: else
        fi
    od
}
