/* The app's own folder, which the host tool packs into its image as a bundle. */
#pragma once

#include "lib/bundle.h"
#include "runtime/fs/volume.h"

#define ROM_PATH "/rom"

/* Opens the latest bundle for the calls of lib/bundle.h. A damaged one ends the app. */
void rom_open(void);

/* The bundle as a volume. It never waits, so it has no worker. */
int rom_mount(volume_t **volume);

/* The same for one folder of the bundle, which must be open. */
int rom_mount_folder(const bundle_entry_t *folder, volume_t **volume);
