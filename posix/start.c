/* How an app in C starts and ends. The event loop is served only inside the calls that it makes. */
#include "posix/descriptors.h"

#include "posix/streams.h"
#include "runtime/clock.h"
#include "runtime/console.h"
#include "runtime/events.h"
#include "runtime/journal.h"
#include "runtime/net/stack.h"
#include "runtime/random.h"

int app_main(int count, char **arguments);

void posix_exit(int status)
{
    stdio_flush_all();
    journal_end_line();
    descriptors_close_all();
    events_reset();
    for (net_socket_t *socket; (socket = net_socket_next(NULL)) != NULL;) {
        net_socket_close(socket);
    }
    net_drain();
    console_drain();
    pd_exit(status);
}

void app_run(void)
{
    journal_init();
    stdio_init();
    clock_init();
    random_init();
    net_init();
    if (app_config->net.wait) {
        net_wait_for_address();
    }
    console_wake_on_input();
    posix_exit(app_main(1, (char *[]){(char *)app_config->name, NULL}));
}
