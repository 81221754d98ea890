SERVER = ("10.0.2.2", 3737)  # On QEMU's network, that is the host.
PRICE_CENTS = 150
UNSENT_MAX = 500  # With this many sales waiting for the server, taps are refused.
ANSWER_S = 5  # after which a connection is given up
RETRY_S = 1.0
RESULT_S = 3.0  # how long a result stays on the screen
