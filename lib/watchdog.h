/* The board's own watchdog: protected calls to its driver, from the one app that is granted it. */
#pragma once

enum {
    WATCHDOG_FEED,         /* reset the board unless fed again within these nanoseconds */
    WATCHDOG_CAUSED_RESET, /* -> whether the board's last reset was its doing */
};
