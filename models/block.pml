/*
 * lib/block_queue.h: client, virtualiser, driver and device. There are no flags: each signals after
 * a batch. The driver has fewer slots than there are requests. The client must get every answer.
 */
#include "signals.pml"

#define DEPTH 2
#define REQUESTS 3
#define DEVICE_SLOTS 1

byte client_requests, client_responses, driver_requests, driver_responses, offered, used;
bit client_bit, virt_bit, driver_bit, killed;

active proctype client() {
    byte asked, answered;
    bit unannounced;
    do
    :: asked < REQUESTS && asked - answered < DEPTH ->
        atomic { client_requests++; asked++; unannounced = 1 }
    :: asked > answered ->
        if
        :: unannounced -> unannounced = 0; SIGNAL(1, virt_bit)
        :: else
        fi;
        do
        :: client_responses > 0 -> atomic { client_responses--; answered++ }; break
        :: else -> WAIT(client_bit)
        od
    :: answered == REQUESTS -> break
    od
}

active proctype virtualiser() {
    bit responded, forwarded;
start:
    {
        do
        ::  do
            :: driver_responses > 0 -> atomic { driver_responses--; client_responses++; responded = 1 }
            :: else -> break
            od;
            do
            :: client_requests > 0 -> atomic { client_requests--; driver_requests++; forwarded = 1 }
            :: else -> break
            od;
            if
            :: forwarded -> forwarded = 0; SIGNAL(2, driver_bit)
            :: else
            fi;
            if
            :: responded -> responded = 0; SIGNAL(3, client_bit)
            :: else
            fi;
end:        WAIT(virt_bit)
        od
    } unless { atomic { killed -> killed = 0; responded = 0; forwarded = 0 } };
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
    bit responded;
    do
    ::  do
        :: used > 0 -> atomic { used--; held--; driver_responses++; responded = 1 }
        :: else -> break
        od;
        do
        :: held < DEVICE_SLOTS && driver_requests > 0 ->
            atomic { driver_requests--; held++; offered++ }
        :: else -> break
        od;
        if
        :: responded -> responded = 0; SIGNAL(4, virt_bit)
        :: else
        fi;
end:    WAIT(driver_bit)
    od
}

active proctype device() {
end:
    do
    :: offered > 0 -> atomic { offered--; used++ }; SIGNAL(5, driver_bit)
    od
}
