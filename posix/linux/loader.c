/*
 * Starts a program for Linux. The build has placed its code and constants, and those of its
 * libraries. What is left is to fill in their variables, at each start.
 */
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "posix/files/regular.h"
#include "posix/linux/config.h"
#include "posix/linux/gate.h"
#include "posix/linux/tree.h"
#include "posix/lions/settings.h"
#include "posix/maps/maps.h"
#include "posix/pages.h"
#include "posix/transfers.h"
#include "runtime/app.h"
#include "runtime/environment.h"
#include "runtime/error_text.h"
#include "runtime/events.h"

/* The runtime's own TLS needs the instructions for cryptography too. */
#define FEATURES                                                                                   \
    (HWCAP_FP | HWCAP_ASIMD | HWCAP_AES | HWCAP_PMULL | HWCAP_SHA1 | HWCAP_SHA2 | HWCAP_CRC32)

/* glibc would reserve 128 MiB for each thread's arena, and here a reservation takes memory. */
static const char usual_environment[] = "PATH=/usr/local/bin:/usr/bin:/usr/sbin\0"
                                        "HOME=/home/app\0"
                                        "USER=app\0"
                                        "TERM=vt100\0"
                                        "MALLOC_ARENA_MAX=1";

typedef struct {
    uintptr_t bias, entry;
    uintptr_t headers;
    size_t header_count;
    char interpreter[PATH_BYTES_MAX]; /* empty if it has none */
} loaded_t;

static uintptr_t first_instruction;

static bool read_at(file_t *file, uint64_t place, void *data, size_t bytes)
{
    return file_read(file, &(transfer_t){data, bytes, .place = &place}) == (ssize_t)bytes;
}

static bool read_if_placed(file_t *file, Elf64_Ehdr *header)
{
    const volume_t *volume = regular_volume(file);
    bool is_in_image = volume != NULL && volume->worker == NULL;
    return is_in_image && read_at(file, 0, header, sizeof(*header)) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_shentsize == LINUX_PLACED_MARK;
}

/* Where its first segment is. A prelinked library's own addresses do not start at 0. */
static long place_of(file_t *file, const Elf64_Ehdr *header)
{
    Elf64_Phdr segment;
    for (uint64_t place = header->e_phoff; read_at(file, place, &segment, sizeof(segment));
         place += sizeof(segment)) {
        if (segment.p_type == PT_LOAD) {
            return (long)(header->e_shoff + segment.p_vaddr);
        }
    }
    return 0;
}

long placed_map(const map_t *map)
{
    uintptr_t start = (uintptr_t)map->start;
    if (map->flags & MAP_FIXED) {
        if (start == 0 || start + map->bytes > LINUX_LAYER_ADDRESS) {
            return 0;
        }
        int result = map->protection & PROT_WRITE ? map_fill(map) : 0;
        return result < 0 ? result : (long)start;
    }
    Elf64_Ehdr header;
    bool is_whole_library =
        map->file != NULL && map->place == 0 && read_if_placed(map->file, &header);
    return is_whole_library ? place_of(map->file, &header) : 0;
}

static _Noreturn void give_up(const char *path, int result)
{
    char reason[256];
    snprintf(reason, sizeof(reason), "cannot load %s: %s", path, error_text(-result));
    pd_panic(reason);
}

static bool load_segment(file_t *file, const Elf64_Ehdr *header, const Elf64_Phdr *segment,
                         loaded_t *loaded)
{
    uint8_t *start = (uint8_t *)(loaded->bias + segment->p_vaddr);
    if (segment->p_type == PT_INTERP) {
        return segment->p_filesz < sizeof(loaded->interpreter) &&
               read_at(file, segment->p_offset, loaded->interpreter, segment->p_filesz);
    }
    if (segment->p_type == PT_LOAD && loaded->headers == 0) {
        loaded->headers = (uintptr_t)start - segment->p_offset + header->e_phoff;
    }
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) {
        return true;
    }
    /* To the page's end, which ld.so takes for its first heap. */
    memset(start, 0, pages_round_up((uintptr_t)start + segment->p_memsz) - (uintptr_t)start);
    return read_at(file, segment->p_offset, start, segment->p_filesz);
}

static void load(const char *given, loaded_t *loaded)
{
    path_t path;
    int number = path_at(AT_FDCWD, given, 0, &path);
    if (number < 0 || (number = regular_open(&path, O_RDONLY)) < 0) {
        give_up(given, number);
    }
    file_t *file = descriptor_at(number);
    Elf64_Ehdr header;
    if (!read_if_placed(file, &header)) {
        give_up(given, -EINVAL);
    }
    *loaded = (loaded_t){header.e_shoff, header.e_shoff + header.e_entry, 0, header.e_phnum, ""};
    for (size_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        if (!read_at(file, header.e_phoff + index * sizeof(segment), &segment, sizeof(segment)) ||
            !load_segment(file, &header, &segment, loaded)) {
            give_up(given, -EINVAL);
        }
    }
    descriptor_close(number);
}

static void enter(long *vector)
{
    gate_enter(first_instruction, vector);
}

void app_run(void)
{
    posix_init(true);
    linux_tree_init();
    texts_t command = texts_in_bundle(LINUX_COMMAND_ENTRY);
    size_t path_bytes = strlen(command.start) + 1;
    loaded_t program;
    loaded_t interpreter = {0};
    load(command.start, &program);
    if (program.interpreter[0] != '\0') {
        load(program.interpreter, &interpreter);
    }
    first_instruction = interpreter.entry != 0 ? interpreter.entry : program.entry;
    const Elf64_auxv_t facts[] = {
        {AT_PHDR, {program.headers}},
        {AT_PHENT, {sizeof(Elf64_Phdr)}},
        {AT_PHNUM, {program.header_count}},
        {AT_BASE, {interpreter.bias}},
        {AT_ENTRY, {program.entry}},
        {AT_HWCAP, {FEATURES}},
        {AT_EXECFN, {(uintptr_t)command.start}},
        {AT_PLATFORM, {(uintptr_t)"aarch64"}},
    };
    texts_t settings = {"", 0};
    settings_of_board(&settings); /* It has said what is wrong, and `env` still holds. */
    posix_launch(&(launch_t){
        .arguments = {command.start + path_bytes, command.bytes - path_bytes},
        .environment = {settings,
                        texts_in_bundle(ENVIRONMENT_ENTRY),
                        {usual_environment, sizeof(usual_environment)}},
        .facts = facts,
        .fact_count = ARRAY_SIZE(facts),
        .enter = enter,
    });
}
