/* FatFs itself is compiled as part of this file, so that its own private steps can be called. */
#include "micropython-port/storage/fat_library.h"

// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "lib/oofatfs/ff.c"

FRESULT fat_check_chain(FFOBJID *object)
{
    const FATFS *fs = object->fs;
    DWORD cluster = object->sclust == 0 && (object->attr & AM_DIR) && fs->fs_type >= FS_FAT32
                        ? fs->dirbase
                        : object->sclust;
    uint64_t cluster_bytes = (uint64_t)fs->csize * SS(fs);
    uint64_t length = 0;
    if (fs->fs_type == FS_EXFAT && object->stat == 2) { /* contiguous, with no chain */
        length = cluster < fs->n_fatent ? fs->n_fatent - cluster : 0;
        cluster = 0;
    }
    /* Brent's method: a loop meets the cluster that was marked at the last power of two. */
    for (DWORD marked = 0; cluster != 0 && cluster < fs->n_fatent;) {
        length++;
        marked = (length & (length - 1)) == 0 ? cluster : marked;
        cluster = get_fat(object, cluster);
        if (cluster == 0xFFFFFFFF) {
            return FR_DISK_ERR;
        }
        if (cluster == 1 || cluster == marked) {
            return FR_INT_ERR;
        }
    }
    bool sized = !(object->attr & AM_DIR);
    return sized && length * cluster_bytes < object->objsize ? FR_INT_ERR : FR_OK;
}

FRESULT fat_write_window(FATFS *fs)
{
    return sync_window(fs);
}

/* An 8.3 name can be marked as lower case. FatFs honours that only for ASCII. */
static void lower_accents(char *name, BYTE marks)
{
    BYTE mark = NS_BODY;
    for (BYTE *at = (BYTE *)name; *at != '\0'; at++) {
        mark = *at == '.' ? NS_EXT : mark;
        if ((marks & mark) && at[0] == 0xc3 && at[1] <= 0x9e && at[1] != 0x97) { /* U+C0 to U+DE */
            at[1] += 0x20;
        }
    }
}

FRESULT fat_read_folder(FF_DIR *folder, FILINFO *info, FFOBJID *object)
{
    FATFS *fs = folder->obj.fs;
    DEF_NAMBUF
    INIT_NAMBUF(fs);
    FRESULT result = DIR_READ_FILE(folder);
    info->fname[0] = '\0';
    if (result == FR_OK) {
        get_fileinfo(folder, info);
        *object = (FFOBJID){.fs = fs, .id = fs->id, .attr = info->fattrib, .objsize = info->fsize};
        if (fs->fs_type == FS_EXFAT) {
            init_alloc_info(fs, object);
        } else {
            object->sclust = ld_clust(fs, folder->dir);
            lower_accents(info->fname, folder->blk_ofs == 0xFFFFFFFF ? folder->dir[DIR_NTres] : 0);
        }
        result = dir_next(folder, 0);
    }
    FREE_NAMBUF();
    return result == FR_NO_FILE ? FR_OK : result;
}

void fat_open_object(FIL *file, const FFOBJID *object)
{
    *file = (FIL){.obj = *object, .flag = FA_READ};
}
