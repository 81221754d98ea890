/* Replaces the file that `address_file` names, and puts it into effect. */
#include "posix/descriptors.h"

#include <string.h>

#include "posix/include/lions.h"
#include "runtime/addresses/kept.h"
#include "runtime/fs/tree.h"
#include "runtime/fs/whole_file.h"

#define DRAFT_ENDING ".new"

static int save(const char *path, const char *text)
{
    char draft[SETTINGS_PATH_BYTES + sizeof(DRAFT_ENDING)];
    memcpy(draft, path, SETTINGS_PATH_BYTES);
    memcpy(draft + strlen(path), DRAFT_ENDING, sizeof(DRAFT_ENDING));
    handle_t *handle;
    int result = tree_open(draft, OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE, &handle);
    result = result < 0 ? result : whole_file_write(handle, text, strlen(text));
    return result < 0 ? result : tree_rename(draft, path);
}

int lions_set_addresses(const char *text)
{
    const address_file_config_t *config = app_part("address_file");
    if (config == NULL) {
        return (int)with_errno(-EPERM);
    }
    address_plan_t plan;
    settings_fault_t fault;
    int result = addresses_parse(text, strlen(text), &plan, &fault);
    if (result == -EINVAL) {
        settings_report("the text for lions_set_addresses()", fault);
    }
    result = result == 0 && plan.exceeds_grant ? -EPERM : result;
    result = result < 0 ? result : save(config->path, text);
    if (result == 0) {
        addresses_use(&plan, true);
    }
    return (int)with_errno(result);
}
