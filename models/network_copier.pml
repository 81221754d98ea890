/*
 * The copier, between the Rx virtualiser and a client. A sole client must get every frame. Any
 * other may lose some, and may stop for good, but the virtualiser must get every buffer back.
 */
#include "signals.pml"

#define CLIENT_BUFFERS 2
#define WORTH_A_SIGNAL 2
#define FRAMES 4

byte copier_active, client_active, client_free = CLIENT_BUFFERS;
bit copier_active_told, client_active_told, client_free_told;
bit copier_bit, client_bit, sole_client;
byte returned, delivered;

active proctype virtualiser() {
    byte routed;
    do
    :: routed < FRAMES ->
        atomic { copier_active++; routed++ };
        tell(1, copier_active, copier_active_told, copier_bit)
    :: else -> break
    od;
    returned == FRAMES && (delivered == FRAMES || !sole_client)
}

active proctype copier() {
    if
    :: sole_client = 1
    :: skip
    fi;
    do
    ::  do
        ::  if
            :: sole_client && client_free == 0 ->
                client_free_told = 0;
                if
                :: client_free == 0 -> copier_active_told = 1; break
                :: else
                fi
            :: else
            fi;
            if
            :: copier_active > 0 ->
                atomic {
                    copier_active--; returned++;
                    if
                    :: client_free > 0 -> client_free--; client_active++
                    :: else
                    fi
                }
            :: else ->
                copier_active_told = 0;
                if
                :: copier_active == 0 -> break
                :: else
                fi
            fi
        od;
        tell(2, client_active, client_active_told, client_bit);
end:    WAIT(copier_bit)
    od
}

/* A batch may end after any frame, as it does for a pause. */
active proctype client() {
    do
    :: client_active > 0 ->
        client_active_told = 1;
        do
        ::  client_active--; atomic { client_free++; delivered++ };
            if
            :: client_active > 0
            :: break
            fi
        od;
        if
        :: client_free >= WORTH_A_SIGNAL -> tell(3, client_free, client_free_told, copier_bit)
        :: else
        fi
    :: client_active == 0 ->
        client_active_told = 0;
        if
        :: client_active > 0
        :: else ->
end:        WAIT(client_bit)
        fi
    :: returned > 0 && !sole_client -> break
    od
}
