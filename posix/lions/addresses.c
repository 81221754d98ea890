/* Replaces the file that `address_file` names, and puts it into effect. */
#include <string.h>

#include "posix/lions/replace_file.h"
#include "posix/lions/results.h"
#include "runtime/addresses/kept.h"
#include "runtime/app.h"

int lions_set_addresses(const char *text)
{
    const address_file_config_t *config = app_part("address_file");
    if (config == NULL) {
        return with_errno(-EPERM);
    }
    address_plan_t plan;
    settings_fault_t fault;
    int result = addresses_parse(text, strlen(text), &plan, &fault);
    if (result == -EINVAL) {
        settings_report("the text for lions_set_addresses()", fault);
    }
    result = result == 0 && plan.exceeds_grant ? -EPERM : result;
    result = result < 0 ? result : replace_file(config->path, text, strlen(text));
    if (result == 0) {
        addresses_use(&plan, true);
    }
    return with_errno(result);
}
