/* All that the updater keeps on a disk, as a library that Python can call, on disks of Python's. */
#include <string.h>

#include "services/update/crypto/crypto.h"
#include "services/update/format.h"

/* The tests check the same few signatures thousands of times. */
static bool remembered_check(const uint8_t *key, const uint8_t *signature, const uint8_t *digest)
{
    static uint8_t valid[1024][160];
    uint8_t asked[160];
    memcpy(asked, key, 64);
    memcpy(asked + 64, signature, 64);
    memcpy(asked + 128, digest, 32);
    uint8_t *entry = valid[(signature[1] << 8 | signature[2]) % 1024];
    if (memcmp(entry, asked, sizeof(asked)) != 0 && signature_is_valid(key, signature, digest)) {
        memcpy(entry, asked, sizeof(asked));
    }
    return memcmp(entry, asked, sizeof(asked)) == 0;
}

#define signature_is_valid remembered_check

typedef bool disk_t(int is_images, uint32_t code, uint64_t block, void *data, size_t bytes);

static updater_config_t settings;
static const updater_config_t *const config = &settings;
static update_status_t status;
static disk_t *python_disk;
static uint64_t partition_blocks;

static bool disk_transfer(const updater_disk_t *partition, uint32_t code, uint64_t block,
                          void *data, size_t bytes)
{
    return python_disk(partition == &config->card.partition, code, block, data, bytes);
}

static bool disk_flush(const updater_disk_t *partition);

static outcome_t disk_open(const updater_disk_t *partition, uint64_t *blocks)
{
    (void)partition;
    *blocks = partition_blocks;
    return OUTCOME_FINE;
}

#include "services/update/storage.h"

static bool disk_flush(const updater_disk_t *partition)
{
    return disk_transfer(partition, BLOCK_FLUSH, 0, NULL, 0);
}

int power_on(disk_t *disk, uint64_t blocks, const updater_config_t *image)
{
    python_disk = disk;
    partition_blocks = blocks;
    settings = *image;
    settings.status = &status;
    memset(&record, 0, sizeof(record));
    keys_follow();
    memset(&record, 0xff, sizeof(record));
    boot = (boot_record_t){0};
    return open_storage();
}

int store(uint32_t app, update_t *update)
{
    return slots_store(app, update);
}

int keep(uint32_t app, const update_t *update)
{
    return slots_keep(app, update);
}

int go_back(uint32_t app)
{
    return slots_go_back(app);
}

/* The length of the kept update; 0 if there is none, and -1 if it cannot be had. */
int fetch(uint32_t app, update_t *update)
{
    if (kept_version(app) == 0) {
        return 0;
    }
    return slots_fetch(app, update) ? (int)(sizeof(*update) + update->header.bundle_bytes) : -1;
}

int newest(uint32_t app)
{
    return (int)newest_of(config->apps[app].name);
}

int replace_key(const update_header_t *header)
{
    return keys_have_room() && keys_replace(header) && open_storage() == OUTCOME_FINE;
}

void copy_key_in_force(uint8_t *key)
{
    memcpy(key, key_in_force(), UPDATE_KEY_BYTES);
}

int newest_key(void)
{
    return (int)newest_key_version();
}

int store_image(const update_t *update)
{
    static uint8_t piece[IMAGE_PIECE_BYTES];
    for (size_t offset = 0; offset < update->header.bundle_bytes; offset += IMAGE_PIECE_BYTES) {
        size_t bytes = piece_bytes(&update->header, offset);
        memcpy(piece, update->bundle + offset, bytes);
        if (!image_write(offset, piece, bytes)) {
            return false;
        }
    }
    return image_finish(&update->header, piece) && image_try(update->header.version);
}

int is_trial(void)
{
    return boot_is_trial();
}

int keep_image(void)
{
    return image_keep();
}

int fail_image(const char *reason)
{
    return image_give_up(reason);
}

int leave_image(void)
{
    return has_earlier_image() && image_go_back();
}

int newest_image(void)
{
    return (int)record.newest_image;
}

/* For signing, which the updater's own link leaves out. */
void psa_generate_random(void)
{
    __builtin_trap();
}
