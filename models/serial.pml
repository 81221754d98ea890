/*
 * lib/serial_queue.h, as output uses it: client, Tx virtualiser, driver and UART. A producer always
 * signals; a consumer only when asked for room. The client must see its queue empty at the end.
 */
#include "signals.pml"

#define CAPACITY 2
#define BYTES 4

byte client_length, driver_length;
bit client_told = 1, virt_told = 1; /* producer_signalled */
bit client_bit, virt_bit, driver_bit, uart_full;

/* serial_consume, and the signal. */
inline consume(number, length, count, told, bit_of_producer) {
    length = length - count;
    if
    :: !told -> told = 1; SIGNAL(number, bit_of_producer)
    :: else
    fi
}

/* serial_request_room, and sleep unless the queue is that short by then. */
inline await_length(most) {
    do
    :: client_length <= most -> break
    :: else ->
        client_told = 0;
        if
        :: client_length <= most
        :: else -> WAIT(client_bit)
        fi
    od
}

active proctype client() {
    byte written;
    do
    :: written < BYTES ->
        await_length(CAPACITY - 1);
        client_length++; written++;
        SIGNAL(1, virt_bit)
    :: else -> break
    od;
    await_length(0)
}

active proctype virtualiser() {
    byte batch;
    do
    ::  virt_told = 0;
        if
        :: driver_length == 0 ->
            if
            :: batch > 0 -> consume(2, client_length, batch, client_told, client_bit)
            :: else
            fi;
            batch = client_length;
            if
            :: batch > 0 -> driver_length = batch; SIGNAL(3, driver_bit)
            :: else
            fi
        :: else
        fi;
end:    WAIT(virt_bit)
    od
}

active proctype driver() {
    do
    ::  do
        :: driver_length > 0 && !uart_full ->
            uart_full = 1;
            consume(4, driver_length, 1, virt_told, virt_bit)
        :: else -> break
        od;
end:    WAIT(driver_bit)
    od
}

active proctype uart() {
end:
    do
    :: uart_full -> uart_full = 0; SIGNAL(5, driver_bit)
    od
}
