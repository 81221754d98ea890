#include "posix/linux/tree.h"

#include <stdio.h>
#include <string.h>

#include "lib/bundle.h"
#include "lib/pd.h"
#include "posix/files/paths.h"
#include "posix/linux/config.h"
#include "runtime/error_text.h"
#include "runtime/fs/rom.h"
#include "runtime/fs/whole_file.h"

#define LINKS_FOLLOWED_MAX 40
#define PREFIX_BYTES(entry) (sizeof(entry) - 1)

static const bundle_entry_t *find(const char *name)
{
    return bundle_find(name, strlen(name));
}

/* From its first slash after the prefix. */
static void copy_path(const bundle_entry_t *entry, size_t prefix_bytes, path_t *path)
{
    size_t bytes = MIN(entry->path_bytes - prefix_bytes, sizeof(path->text) - 1);
    memcpy(path->text, bundle_at(entry->path_offset) + prefix_bytes, bytes);
    path->text[bytes] = '\0';
}

static void complain(const char *path, int result)
{
    char text[256];
    snprintf(text, sizeof(text), "could not make %s: %s", path, error_text(-result));
    pd_notice(text);
}

static void mount_root(void)
{
    const bundle_entry_t *root = find(LINUX_ROOT_ENTRY);
    for (const bundle_entry_t *entry = root;
         root != NULL && (entry = bundle_next_in(root, entry));) {
        path_t path;
        volume_t *volume;
        copy_path(entry, PREFIX_BYTES(LINUX_ROOT_ENTRY), &path);
        int result = rom_mount_folder(entry, &volume);
        if (result < 0 || (result = tree_attach(path.text, volume)) < 0) {
            complain(path.text, result);
        }
    }
}

static int plant(const bundle_entry_t *entry, const char *path)
{
    if (entry->is_folder) {
        return tree_make_folder(path);
    }
    handle_t *handle;
    int result = tree_open(path, OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, &handle);
    return result < 0 ? result
                      : whole_file_write(handle, bundle_at(entry->data_offset), entry->data_bytes);
}

/* What the user has mounted read-only, or filled already, is left as it is. */
static void plant_all(const bundle_entry_t *folder)
{
    for (const bundle_entry_t *entry = folder; (entry = bundle_next_in(folder, entry)) != NULL;) {
        path_t path;
        copy_path(entry, PREFIX_BYTES(LINUX_SEED_ENTRY), &path);
        int result = plant(entry, path.text);
        if (result < 0 && result != -EEXIST && result != -EROFS) {
            complain(path.text, result);
        } else if (entry->is_folder) {
            plant_all(entry);
        }
    }
}

void linux_tree_init(void)
{
    mount_root();
    const bundle_entry_t *seed = find(LINUX_SEED_ENTRY);
    if (seed != NULL) {
        plant_all(seed);
    }
}

static const bundle_entry_t *find_among_links(const char *plain, size_t bytes)
{
    char name[sizeof(LINUX_LINKS_ENTRY) + PATH_BYTES_MAX + 1];
    memcpy(name, LINUX_LINKS_ENTRY "/", sizeof(LINUX_LINKS_ENTRY));
    memcpy(name + sizeof(LINUX_LINKS_ENTRY), plain, bytes);
    return bundle_find(name, sizeof(LINUX_LINKS_ENTRY) + bytes);
}

texts_t link_target(const char *plain)
{
    const bundle_entry_t *entry = find_among_links(plain, strlen(plain));
    bool is_link = entry != NULL && !entry->is_folder;
    return is_link ? (texts_t){bundle_at(entry->data_offset), entry->data_bytes} : (texts_t){0};
}

/* Name by name, since ".." after a link leads up from where the link leads. */
static int walk(char plain[PATH_BYTES_MAX + 1], const char *folder, const char *path,
                bool follows_last)
{
    char ahead[2 * PATH_BYTES_MAX];
    char *end = ahead + sizeof(ahead) - 1;
    if (strlen(path) >= sizeof(ahead)) {
        return -ENAMETOOLONG;
    }
    char *rest = memcpy(end - strlen(path), path, strlen(path) + 1);
    int length = path_resolve(plain, folder, *path == '/' ? 0 : strlen(folder), "", 0);
    for (unsigned followed = 0; length >= 0 && *(rest += strspn(rest, "/")) != '\0';) {
        int before = length;
        size_t name_bytes = strcspn(rest, "/");
        length = path_resolve(plain, plain, length, rest, name_bytes);
        rest += name_bytes;
        bool may_follow = length > before && (follows_last || *rest != '\0');
        texts_t target = may_follow ? link_target(plain) : (texts_t){0};
        if (target.bytes > (size_t)(rest - ahead) || followed > LINKS_FOLLOWED_MAX) {
            return followed > LINKS_FOLLOWED_MAX ? -ELOOP : -ENAMETOOLONG;
        }
        if (target.bytes > 0) {
            followed++;
            rest = memcpy(rest - target.bytes, target.start, target.bytes);
            length = *rest == '/' ? 0 : before;
            plain[length] = '\0';
        }
    }
    return length;
}

int links_resolve(char plain[PATH_BYTES_MAX + 1], const char *folder, const char *path,
                  bool follows_last)
{
    int length = path_resolve(plain, folder, strlen(folder), path, strlen(path));
    bool meets_no_link = length >= 0 && strstr(path, "..") == NULL &&
                         find_among_links(plain, strcspn(plain, "/")) == NULL;
    return meets_no_link ? length : walk(plain, folder, path, follows_last);
}
