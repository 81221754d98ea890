#include "modules/fs/mounts.h"

#include "extmod/vfs.h"

#include "modules/fs/bundle_fs.h"
#include "modules/fs/storage.h"

#include "micropython-port/interpreter.h"
#include "runtime/fs/fat_drive.h"
#include "runtime/fs/granted.h"

static void report_failure(size_t number, mp_obj_t exception)
{
    mp_obj_t details = mp_load_attr(exception, MP_QSTR_args);
    size_t count;
    mp_obj_t *items;
    mp_obj_get_array(details, &count, &items);
    vstr_t text;
    mp_print_t print;
    vstr_init_print(&text, 128, &print);
    mp_obj_print_helper(&print, count == 2 ? items[1] : exception, PRINT_STR);
    granted_report_failure(number, vstr_null_terminated_str(&text));
}

static void mount_one(size_t number)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        volume_obj_t *volume = volume_obj_new();
        const char *problem = NULL;
        int result = granted_mount(number, &volume->volume, &problem);
        if (result == -EINTR) {
            mp_handle_pending(true);
        }
        raise_if_failed(result, problem);
        mp_obj_t arguments[] = {volume, mp_obj_new_str_from_cstr(granted_at(number)->path)};
        mp_vfs_mount(2, arguments, (mp_map_t *)&mp_const_empty_map);
        nlr_pop();
    } else {
        report_failure(number, handler.ret_val);
    }
}

/* One that fails is reported and left out; or it ends the app, if it is required. */
static void mount_all(void)
{
    if (app_reset_cause() != APP_RESET_SOFT && app_reset_cause() != APP_RESET_DEEP_SLEEP) {
        raise_if_negative(granted_empty_ram_disk());
    }
    bundle_fs_mount();
    for (size_t number = 0; number < GRANTED_MOUNTS_MAX; number++) {
        if (granted_at(number) != NULL) {
            mount_one(number);
        }
    }
}

static ssize_t flush(void *disk)
{
    return disk_flush(disk);
}

/* By now, finalisers have closed the files and unmounted the volumes. */
static void flush_disks(void)
{
    for (size_t index = 0; index < APP_DISKS_MAX; index++) { /* for writes by lions.block */
        disk_t *disk;
        if (disk_find(index, &disk) == 0) {
            worker_call_detached(disk->worker, flush, disk);
        }
    }
    workers_drain();
}

__attribute__((constructor)) static void register_parts(void)
{
    static python_part_t mounts = {.start = mount_all, .stop = fs_jobs_abandon};
    static events_part_t disks = {.reset = flush_disks};
    static const fat_driver_t vfs_fat = {blockdev_disk_read, blockdev_disk_write,
                                         blockdev_disk_ioctl};
    fat_drive_pass_others_to(&vfs_fat);
    python_register(&mounts);
    events_register(&disks);
}
