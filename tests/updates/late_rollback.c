/* Version 1 calls rollback() while version 2 is being stored. Prints what is to run in the end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/supervisor.h"
#include "services/update/format.h"
#include "services/update/messages.h"

#define NS_PER_S UINT64_C(1000000000)
#define PD_REPORT_WORDS_MAX 32
#define PD_REQUIRE(condition) ((condition) ? (void)0 : abort())

static update_status_t versions = {.apps = {{.version = 1}}};
static uint8_t bundle[1];
static const updater_config_t *const config = &(updater_config_t){
    .app_count = 1, .status = &versions, .apps = {{.first_bundle = {.start = bundle}}}};
static update_answer_t answer;
static struct {
    char reason[UPDATE_REASON_BYTES + 1];
} trial;
static const bool has_record = true;
static uint64_t kept = 1;
static bool is_sound;

/* What has no bearing on which version runs. */
#define pd_notice(text) (void)(text)
#define timer_now_ns() 0
#define has_earlier_image() false
#define look_at(child, status) ((status)->failures = 0, (child) == 0)
#define is_running(app) true
#define hold(app) (void)0
#define release(app) (void)0
#define close_apps(first, end) (void)0
#define replace_bundle(app, from, bytes) (void)0
#define send_answer(outcome) (void)0
#define receive(place, bytes) OUTCOME_FINE
#define receive_end() OUTCOME_FINE
#define bundle_is_genuine(update) true
#define use_up(name, version) (void)0
#define record_commit() true
#define trial_begin(first, end, may_finish) (void)(may_finish)
#define trial_start(app) (void)0
#define trial_end() (void)0

#define trial_passes(meanwhile) is_sound
#define kept_version(app) kept
#define slots_store(app, update) (want_earlier(app, "it asked") == UPDATE_GOES_BACK)
#define slots_keep(app, update) (kept = (update)->header.version)
#define slots_fetch(app, update) ((update)->header.version = kept)

static bool slots_go_back(uint32_t app)
{
    (void)app;
    kept--;
    return true;
}

static outcome_t open_storage(void)
{
    return OUTCOME_FINE;
}

#include "services/update/going_back.h"

#include "services/update/app_updates.h"

int main(int count, char **arguments)
{
    PD_REQUIRE(count == 2);
    is_sound = strcmp(arguments[1], "sound") == 0;
    static state_t remembered;
    state = &remembered;
    static update_t offered = {.header = {.version = 2, .digest = {1}}};
    update = &offered;
    install_app(0);
    if (must_go_back()) {
        take_app_back(0);
    }
    printf("%u\n", (unsigned)versions.apps[0].version);
}
