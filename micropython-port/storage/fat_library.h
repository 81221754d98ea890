/* What the FAT volume needs of FatFs beyond its public calls. */
#pragma once

#include "lib/oofatfs/ff.h"

#include "micropython-port/storage/disk.h"

/* What FatFs has for a drive when the volume is ours, and not one of MicroPython's VfsFat. */
typedef struct {
    const void *is_native; /* &fat_native_tag, where a Python object would have its type */
    disk_t *disk;
    WORD sector_bytes;
} fat_drive_t;

extern const char fat_native_tag;

/* FR_INT_ERR if the object's chain of clusters loops, or ends before its size does. */
FRESULT fat_check_chain(FFOBJID *object);

/* Hands what FatFs holds in its one sector buffer to the disk's cache. */
FRESULT fat_write_window(FATFS *fs);

/* As f_readdir, and gives what fat_open_object needs. */
FRESULT fat_read_folder(FF_DIR *folder, FILINFO *info, FFOBJID *object);

/* Opens a file for reading with no search of its folder. */
void fat_open_object(FIL *file, const FFOBJID *object);
