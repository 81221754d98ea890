/*
 * What the models share. A notification is one bit, and signals merge. A component clears its bit
 * and then serves every queue. Each statement is one access to shared memory, and SPIN tries every
 * order of them, as several cores could. The fences in the C make that a fair picture.
 *
 * Each signal has a number. With OMIT=n in the verifier's environment, that one is never sent.
 */
#define UNCHOSEN 255
byte omitted = UNCHOSEN;

active proctype choose() {
    c_code { now.omitted = atoi(getenv("OMIT")); }
}

#define SIGNAL(number, bit) atomic { omitted != UNCHOSEN -> bit = bit || omitted != number }
#define WAIT(bit) atomic { bit -> bit = 0 }

/* net_take_signal_request, and the signal. */
inline tell(number, length, told, bit_of_consumer) {
    if
    :: !told ->
        if
        :: length > 0 -> told = 1; SIGNAL(number, bit_of_consumer)
        :: else
        fi
    :: else
    fi
}
