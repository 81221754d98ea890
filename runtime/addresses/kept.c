/* Restores the addresses before the program runs, so that a broken one cannot lose the board. */
#include "runtime/addresses/kept.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/app.h"
#include "runtime/error_text.h"
#include "runtime/fs/granted.h"
#include "runtime/fs/whole_file.h"

typedef struct {
    volume_t *volume;
    const char *path;
    handle_t *handle;
} opening_t;

static ssize_t run_open(void *argument)
{
    opening_t *opening = argument;
    return volume_open(opening->volume, opening->path, OPEN_READ, &opening->handle);
}

static ssize_t run_release(void *volume)
{
    return volume_release(volume);
}

/* The app's own mounts come later, and some of them need the network. */
static ssize_t read_file(const address_file_config_t *config, char **text)
{
    opening_t opening = {.path = config->path + config->inner_start};
    const char *problem = NULL;
    if (granted_mount(config->disk, &opening.volume, &problem) < 0) {
        return -ENOENT; /* The app's own mount will fail too, and say why. */
    }
    worker_t *worker = opening.volume->worker;
    ssize_t result = worker_call(worker, run_open, &opening);
    if (result >= 0) {
        result = whole_file_read(opening.handle, SETTINGS_BYTES_MAX + 1, text);
    }
    worker_call(worker, run_release, opening.volume);
    return result;
}

static address_plan_t read_plan(const address_file_config_t *config)
{
    address_plan_t plan = {0};
    settings_fault_t fault = {0};
    char *text;
    ssize_t result = read_file(config, &text);
    if (result >= 0) {
        result = addresses_parse(text, result, &plan, &fault);
        free(text);
    }
    if (result < 0 && result != -ENOENT) {
        fault.what = fault.what != NULL ? fault.what : error_text((int)-result);
        settings_report(config->path, fault);
        return (address_plan_t){0};
    }
    if (plan.exceeds_grant) {
        pd_notice("a table of the address file is ignored: set_addresses does not name it");
    }
    return plan;
}

void addresses_use(const address_plan_t *plan, bool with_own)
{
    const address_file_config_t *config = app_part("address_file");
    for (size_t index = 0; index < ADDRESS_FOLLOWERS_MAX; index++) {
        const address_follower_t *follower = &config->followers[index];
        if (follower->channel != 0) {
            follower->offer->choice = plan->followers[index];
            follower->offer->version++;
            microkit_notify(follower->channel);
        }
    }
    if (with_own) {
        net_addresses_t own = addresses_chosen(&plan->own);
        net_use_addresses(&own);
    }
}

net_addresses_t net_first_addresses(void)
{
    const address_offer_config_t *as_follower = app_part("address_offer");
    if (as_follower != NULL) {
        return addresses_follow(as_follower->offer);
    }
    address_plan_t plan = read_plan(app_part("address_file"));
    addresses_use(&plan, false);
    return addresses_chosen(&plan.own);
}
