/*
 * The receive path: driver, Rx virtualiser and copier. The virtualiser asks to be told of returned
 * buffers only when few are left. Every frame that the wire offers must get through.
 * A copier that waits for its client is a slow one here; network_copier.pml shows that it goes on.
 */
#include "signals.pml"

#define BUFFERS 3
#define SPARE_MIN 1
#define FRAMES 5

byte driver_free = BUFFERS, driver_active, copier_active, copier_free;
bit driver_free_told, driver_active_told, copier_active_told, copier_free_told;
bit driver_bit, virt_bit, copier_bit;
byte delivered;

/* Takes all, asks for a signal, and looks again. */
inline drain(from, told, to, count) {
    do
    :: from > 0 -> atomic { from--; to++; count++ }
    :: else ->
        told = 0;
        if
        :: from == 0 -> break
        :: else
        fi
    od
}

/* A frame waits in the device until there is a buffer for it. */
active proctype driver() {
    byte received;
    do
    :: received < FRAMES ->
        if
        :: driver_free > 0 ->
            driver_free--; driver_active++; received++;
            if
            :: driver_free > 0 && received < FRAMES /* The next may be of the same batch. */
            :: tell(1, driver_active, driver_active_told, virt_bit)
            fi
        :: else ->
            driver_free_told = 0;
            if
            :: driver_free > 0
            :: else -> WAIT(driver_bit)
            fi
        fi
    :: else -> break
    od;
    delivered == FRAMES
}

inline reclaim(ask) {
    copier_free_told = !ask;
    do
    :: copier_free > 0 -> atomic { copier_free--; driver_free++; lent-- }
    :: else -> break
    od
}

active proctype virtualiser() {
    byte lent;
    do
    ::  reclaim(0);
        drain(driver_active, driver_active_told, copier_active, lent);
        tell(2, copier_active, copier_active_told, copier_bit);
        if
        :: lent + SPARE_MIN > BUFFERS -> reclaim(1)
        :: else
        fi;
        tell(3, driver_free, driver_free_told, driver_bit);
end:    WAIT(virt_bit)
    od
}

active proctype copier() {
    do
    ::  drain(copier_active, copier_active_told, copier_free, delivered);
        tell(4, copier_free, copier_free_told, virt_bit);
end:    WAIT(copier_bit)
    od
}
