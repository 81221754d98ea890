/* Makes one domain crash again and again, and prints whether the image is to go back. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/supervisor.h"
#include "services/update/format.h"

#define NS_PER_S UINT64_C(1000000000)
#define PD_REQUIRE(condition) ((condition) ? (void)0 : abort())
#define CHILDREN 3

static update_status_t versions;
static const updater_config_t *const config =
    &(updater_config_t){.crash_limit = 3, .crash_window_s = 1, .exposed = 2, .status = &versions};
static uint32_t failures[CHILDREN];

static struct {
    struct crashes {
        uint64_t last_ns;
        uint32_t seen, in_a_row;
    } crashes[CHILDREN];
} state[1];

typedef struct crashes crashes_t;

static bool look_at(uint32_t child, supervisor_status_t *status)
{
    status->failures = child < CHILDREN ? failures[child] : 0;
    return child < CHILDREN;
}

static uint64_t timer_now_ns(void)
{
    return 0;
}

static bool has_earlier_image(void)
{
    return true;
}

#include "services/update/going_back.h"

int main(int count, char **arguments)
{
    PD_REQUIRE(count == 2);
    failures[strtoul(arguments[1], NULL, 10) % CHILDREN] = config->crash_limit;
    puts(must_go_back() ? "back" : "stays");
}
