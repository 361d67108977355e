/* The loader asks each directory of a search path for each library, and nearly always in vain. Once
 * the misses in a directory have cost as much as listing it would, the listing answers the rest. */
#include "sys/fs_state.h"

#include <errno.h>
#include <limits.h>

enum { CALLS_TO_LIST = 4, BYTES_PER_CALL = 4096 };

struct misses {
    uint64_t count;
    bool listed;
    struct map names; /* in lower case, since some filesystems ignore it */
};

/* Only libraries and .pc files, since an automounter or /proc has entries that no listing shows.
 * Nor can the case of other letters than ASCII's be folded here. */
static struct misses *misses_beside(struct fs *fs, const char *path, bool create) {
    const char *name = path_base(path);
    if (fs->parent || !(strstr(name, ".so") || str_ends(name, ".pc")) || strlen(name) > NAME_MAX ||
        strlen(path) >= PATH_MAX)
        return NULL;
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at > '~')
            return NULL;
    char dir[PATH_MAX];
    *(char *)mempcpy(dir, path, (size_t)(name - path)) = '\0';
    struct misses *misses = map_get(&fs->misses, dir);
    if (!misses && create)
        map_put(&fs->misses, dir, misses = ARENA_NEW(fs->arena, struct misses));
    return misses;
}

void fs_count_miss(struct fs *fs, const char *path) {
    struct misses *misses = misses_beside(fs, path, true);
    if (!misses || ++misses->count < CALLS_TO_LIST)
        return;
    const char *dir = path_dir(fs->arena, path);
    if (misses->count != CALLS_TO_LIST + fs_stat(fs, dir)->size / BYTES_PER_CALL)
        return;
    const struct fs_entries *entries = fs_entries(fs, dir);
    misses->listed = !entries->error;
    misses->names.arena = fs->arena;
    vec_each (entry, entries)
        map_mark(&misses->names, str_lower(fs->arena, entry->name));
}

bool fs_listed_as_absent(struct fs *fs, const char *path) {
    const struct misses *misses = misses_beside(fs, path, false);
    if (!misses || !misses->listed ||
        map_get(&misses->names, str_lower(fs->arena, path_base(path))))
        return false;
    errno = ENOENT;
    return true;
}
