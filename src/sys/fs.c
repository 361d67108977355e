#include "sys/fs.h"

#include "base/map.h"
#include "base/version.h"
#include "sys/watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct fs {
    struct arena *arena;
    const char *sysroot; /* empty without one */
    const char *cwd;
    struct map stats, links, listings, globs, mounts;
};

/* The kernel's limit on the links followed for one path. */
enum { MOST_LINKS = 40 };
/* A large read from a slow server must not look like a hang. */
enum { LONGEST_READ = 1 << 20 };

struct link {
    int error;
    const char *target; /* NULL for a file that is no link */
};

struct fs *fs_new(struct arena *arena) {
    struct fs *fs = ARENA_NEW(arena, struct fs);
    char cwd[PATH_MAX];
    /* A deleted working directory has no name, yet absolute paths still work. */
    *fs = (struct fs){arena, "", getcwd(cwd, sizeof cwd) ? str_copy(arena, cwd) : "/proc/self/cwd",
                      .stats.arena = arena};
    fs->links = fs->listings = fs->globs = fs->mounts = fs->stats;
    return fs;
}

static const char *inside_sysroot(const struct fs *fs, const char *outer) {
    const char *rest = path_within(outer, fs->sysroot) ? outer + strlen(fs->sysroot) : NULL;
    return rest && !*rest ? "/" : rest;
}

struct fs *fs_new_sysroot(struct arena *arena, const char *sysroot, struct error *error) {
    struct fs *outer = fs_new(arena), *fs = fs_new(arena);
    const char *real = fs_real(outer, sysroot);
    if (!real || !fs_is_dir(outer, real)) {
        int why = real ? ENOTDIR : errno;
        error_record(error, "--sysroot %s: %s", sysroot, strerror(why));
        return NULL;
    }
    if (!str_equal(real, "/")) {
        fs->sysroot = real;
        const char *cwd = inside_sysroot(fs, fs->cwd);
        fs->cwd = cwd ? cwd : "/";
    }
    return fs;
}

const char *fs_sysroot(const struct fs *fs) {
    return *fs->sysroot ? fs->sysroot : NULL;
}

const char *fs_absolute(struct fs *fs, const char *path) {
    return *path == '/' ? path : path_join(fs->arena, fs->cwd, path);
}

const char *fs_operand(struct fs *fs, const char *path) {
    const char *absolute = fs_absolute(fs, path);
    if (*fs->sysroot && !fs_exists(fs, absolute)) {
        struct fs *outer = fs_new(fs->arena);
        const char *dir = fs_real(outer, path_dir(fs->arena, path));
        const char *inner = dir ? inside_sysroot(fs, dir) : NULL;
        if (inner)
            return path_join(fs->arena, inner, path_base(path));
    }
    return fs_tidy(fs, absolute);
}

static const char *prefixed(struct fs *fs, const char *real) {
    return *fs->sysroot ? str_format(fs->arena, "%s%s", fs->sysroot, real) : real;
}

/* `path` has no link before its last part. */
static const struct link *read_link(struct fs *fs, const char *path) {
    struct link *link = map_get(&fs->links, path);
    if (link)
        return link;
    char target[PATH_MAX];
    const char *outer = prefixed(fs, path);
    ssize_t length = WATCHED(outer, readlink(outer, target, sizeof target), -1);
    int error = length < 0 && errno != EINVAL ? errno : 0;
    link = ARENA_NEW(fs->arena, struct link);
    *link = (struct link){error, length > 0 ? str_slice(fs->arena, target, (size_t)length) : NULL};
    map_put(&fs->links, path, link);
    return link;
}

/* On failure, `stopped` is the path that could not be read. */
static const char *resolve(struct fs *fs, const char *path, const char **stopped) {
    const char *resolved = "/", *rest = fs_absolute(fs, path);
    int links = 0;
    while (*(rest += strspn(rest, "/"))) {
        const char *part = str_until(fs->arena, rest, "/");
        const char *next = path_join(fs->arena, resolved, part);
        rest += strlen(part);
        /* Asking about `.` and `..` too makes them fail under a file, as they do in the kernel. */
        const struct link *link = read_link(fs, next);
        if (link->error || (link->target && ++links > MOST_LINKS)) {
            *stopped = next;
            errno = link->error ? link->error : ELOOP;
            return NULL;
        }
        if (link->target) {
            rest = str_format(fs->arena, "%s%s", link->target, rest);
            resolved = *link->target == '/' ? "/" : resolved;
        } else if (str_equal(part, "..")) {
            resolved = path_dir(fs->arena, resolved);
        } else if (!str_equal(part, ".")) {
            resolved = next;
        }
    }
    return resolved;
}

const char *fs_real(struct fs *fs, const char *path) {
    const char *stopped;
    return resolve(fs, path, &stopped);
}

const char *fs_hangs_at(struct fs *fs, const char *path) {
    const char *stopped = NULL;
    if (!watch_any_stalled() || resolve(fs, path, &stopped) || errno != ETIMEDOUT)
        return NULL;
    stopped = prefixed(fs, stopped);
    errno = ETIMEDOUT;
    return stopped;
}

/* The path to give the kernel, or NULL with errno set. */
static const char *outer_path(struct fs *fs, const char *path) {
    if (!*fs->sysroot)
        return fs_hangs_at(fs, path) ? NULL : path;
    const char *real = fs_real(fs, path);
    return real ? prefixed(fs, real) : NULL;
}

const char *fs_tidy(struct fs *fs, const char *path) {
    if (!strstr(path, "/.") && !strstr(path, "//"))
        return path;
    const char *collapsed = path_collapse(fs->arena, path);
    if (!strstr(path, "..") || fs_same(fs, path, collapsed))
        return collapsed;
    const char *dir = fs_real(fs, path_dir(fs->arena, path));
    return dir && !str_equal(path_base(path), "..") ? path_join(fs->arena, dir, path_base(path))
                                                    : path;
}

const char *fs_link(struct fs *fs, const char *path) {
    const char *dir = fs_real(fs, path_dir(fs->arena, path));
    return dir ? read_link(fs, path_join(fs->arena, dir, path_base(path)))->target : NULL;
}

const struct fs_stat *fs_stat(struct fs *fs, const char *path) {
    struct fs_stat *known = map_get(&fs->stats, path);
    if (known)
        return known;
    known = ARENA_NEW(fs->arena, struct fs_stat);
    const char *outer = outer_path(fs, path);
    struct stat seen = {0};
    if (outer && WATCHED(outer, stat(outer, &seen), -1) == 0)
        *known = (struct fs_stat){0,           seen.st_mode,           seen.st_uid,
                                  seen.st_gid, (uint64_t)seen.st_size, seen.st_dev,
                                  seen.st_ino};
    else
        known->error = errno;
    map_put(&fs->stats, path, known);
    return known;
}

bool fs_exists(struct fs *fs, const char *path) {
    return !fs_stat(fs, path)->error;
}

bool fs_is_dir(struct fs *fs, const char *path) {
    return S_ISDIR(fs_stat(fs, path)->mode);
}

bool fs_is_file(struct fs *fs, const char *path) {
    return S_ISREG(fs_stat(fs, path)->mode);
}

bool fs_is_program(struct fs *fs, const char *path) {
    return fs_is_file(fs, path) && !fs_access(fs, path, X_OK);
}

bool fs_same(struct fs *fs, const char *a, const char *b) {
    const struct fs_stat *first = fs_stat(fs, a), *second = fs_stat(fs, b);
    return !first->error && !second->error && first->device == second->device &&
           first->inode == second->inode;
}

int fs_access(struct fs *fs, const char *path, int mode) {
    const char *outer = outer_path(fs, path);
    return outer && WATCHED(outer, access(outer, mode), -1) == 0 ? 0 : errno;
}

bool fs_mounted_noexec(struct fs *fs, const char *path) {
    /* How an unpacked image is mounted here says nothing about the machine that it stands for. */
    if (*fs->sysroot)
        return false;
    const char *device = str_format(fs->arena, "%jx", (uintmax_t)fs_stat(fs, path)->device);
    struct statvfs *mount = map_get(&fs->mounts, device);
    if (!mount) {
        mount = ARENA_NEW(fs->arena, struct statvfs);
        if (WATCHED(path, statvfs(path, mount), -1) != 0)
            mount->f_flag = 0;
        map_put(&fs->mounts, device, mount);
    }
    return mount->f_flag & ST_NOEXEC;
}

struct listing {
    struct fs_entries entries;
    struct strings names;
};

static int by_name(const void *a, const void *b) {
    return strcmp(((const struct fs_entry *)a)->name, ((const struct fs_entry *)b)->name);
}

static struct fs_entry describe_entry(struct fs *fs, DIR *stream, const struct dirent *entry) {
    struct stat seen = {.st_mode = DTTOIF((mode_t)entry->d_type)};
    if (entry->d_type == DT_UNKNOWN)
        WATCHED_ON(dirfd(stream),
                   fstatat(dirfd(stream), entry->d_name, &seen, AT_SYMLINK_NOFOLLOW));
    return (struct fs_entry){str_copy(fs->arena, entry->d_name),
                             S_ISREG(seen.st_mode)   ? FS_FILE
                             : S_ISDIR(seen.st_mode) ? FS_DIRECTORY
                             : S_ISLNK(seen.st_mode) ? FS_LINK
                                                     : FS_OTHER};
}

static const struct listing *list(struct fs *fs, const char *dir) {
    struct listing *listing = map_get(&fs->listings, dir);
    if (listing)
        return listing;
    listing = ARENA_NEW(fs->arena, struct listing);
    const char *outer = outer_path(fs, dir);
    DIR *stream = outer ? WATCHED(outer, opendir(outer), NULL) : NULL;
    listing->entries.error = stream ? 0 : errno;
    if (stream) {
        int descriptor = dirfd(stream);
        watch_opened(descriptor, outer);
        for (const struct dirent *entry; (entry = WATCHED_ON(descriptor, readdir(stream)));)
            if (!str_equal(entry->d_name, ".") && !str_equal(entry->d_name, ".."))
                vec_push(fs->arena, &listing->entries, describe_entry(fs, stream, entry));
        WATCHED_ON(descriptor, closedir(stream));
        watch_opened(descriptor, NULL);
    }
    vec_sort(&listing->entries, by_name);
    vec_each (entry, &listing->entries)
        vec_push(fs->arena, &listing->names, entry->name);
    map_put(&fs->listings, dir, listing);
    return listing;
}

const struct strings *fs_list(struct fs *fs, const char *dir) {
    return &list(fs, dir)->names;
}

const struct fs_entries *fs_entries(struct fs *fs, const char *dir) {
    return &list(fs, dir)->entries;
}

static struct strings expand(struct fs *fs, const char *dir, const char *pattern) {
    struct strings found = {0}, parts = str_words(fs->arena, pattern, "/"), existing = {0};
    vec_push(fs->arena, &found, *pattern == '/' ? "/" : dir);
    vec_each (part, &parts) {
        struct strings deeper = {0};
        vec_each (parent, &found) {
            if (!strpbrk(*part, "*?[")) {
                vec_push(fs->arena, &deeper, path_join(fs->arena, *parent, *part));
                continue;
            }
            const struct strings *names = fs_list(fs, *parent);
            vec_each (name, names)
                if (str_glob(*name, *part))
                    vec_push(fs->arena, &deeper, path_join(fs->arena, *parent, *name));
        }
        found = deeper;
    }
    vec_each (path, &found)
        if (fs_exists(fs, *path))
            vec_push(fs->arena, &existing, *path);
    versions_sort(&existing);
    return existing;
}

struct strings fs_glob(struct fs *fs, const char *dir, const char *pattern) {
    const char *key = str_format(fs->arena, "%s\n%s", *pattern == '/' ? "" : dir, pattern);
    struct strings *found = map_get(&fs->globs, key), copy = {0};
    if (!found) {
        *(found = ARENA_NEW(fs->arena, struct strings)) = expand(fs, dir, pattern);
        map_put(&fs->globs, key, found);
    }
    strings_extend(fs->arena, &copy, found);
    return copy;
}

const char *fs_first(struct fs *fs, const char *dir, const struct strings *patterns) {
    for (size_t i = 0; dir && i < patterns->count; i++) {
        struct strings found = fs_glob(fs, dir, patterns->items[i]);
        if (found.count)
            return found.items[0];
    }
    return NULL;
}

const char *fs_which(struct fs *fs, const char *path_list, const char *name) {
    if (strchr(name, '/'))
        return fs_is_program(fs, name) ? fs_absolute(fs, name) : NULL;
    struct strings dirs = str_split(fs->arena, path_list, ":");
    vec_each (dir, &dirs) {
        const char *path = fs_absolute(fs, path_join(fs->arena, *dir, name));
        if (fs_is_program(fs, path))
            return path;
    }
    return NULL;
}

int fs_open(struct fs *fs, const char *path) {
    /* Merely opening a device can have effects, so look first. */
    const struct fs_stat *seen = fs_stat(fs, path);
    if (!S_ISREG(seen->mode))
        return seen->error ? -seen->error : S_ISDIR(seen->mode) ? -EISDIR : -EINVAL;
    const char *outer = outer_path(fs, path);
    int descriptor =
        outer ? WATCHED(outer, open(outer, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY), -1) : -1;
    watch_opened(descriptor, outer);
    return descriptor < 0 ? -errno : descriptor;
}

int fs_open_stream(const char *path) {
    int descriptor =
        str_equal(path, "-")
            ? dup(STDIN_FILENO)
            : WATCHED(path, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), -1);
    if (descriptor < 0)
        return -errno;
    /* A named pipe without a writer must not block the open, yet reads wait for a slow one. */
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) & ~O_NONBLOCK);
    struct stat seen;
    if (WATCHED(path, fstat(descriptor, &seen), -1) != 0) {
        close(descriptor);
        return -ETIMEDOUT;
    }
    watch_opened(descriptor, S_ISREG(seen.st_mode) ? path : NULL);
    return descriptor;
}

ssize_t fs_read_stream(int descriptor, void *out, size_t length) {
    ssize_t got;
    while ((got = WATCHED_ON(descriptor, read(descriptor, out, length))) < 0 && errno == EINTR)
        continue;
    return got < 0 ? -errno : got;
}

void fs_close(int descriptor) {
    WATCHED_ON(descriptor, close(descriptor));
    watch_opened(descriptor, NULL);
}

size_t fs_read_at(int descriptor, uint64_t offset, void *out, size_t length) {
    size_t done = 0;
    while (done < length && range_fits(offset, length, INT64_MAX)) {
        size_t piece = length - done < LONGEST_READ ? length - done : LONGEST_READ;
        ssize_t got = WATCHED_ON(
            descriptor, pread(descriptor, (char *)out + done, piece, (off_t)(offset + done)));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

struct bytes fs_read(struct fs *fs, struct arena *arena, const char *path) {
    int descriptor = fs_open(fs, path);
    if (descriptor < 0) {
        errno = -descriptor;
        return (struct bytes){0};
    }
    struct bytes contents = {0};
    /* Files in /proc claim to be empty, so read until one attempt falls short. */
    uint64_t size = fs_stat(fs, path)->size;
    for (uint64_t room = size ? size + 1 : 4096; !contents.data && room <= FS_READ_LIMIT + 1;
         room *= 4) {
        unsigned char *data = arena_alloc(arena, room);
        size_t got = fs_read_at(descriptor, 0, data, room);
        if (got < room)
            contents = (struct bytes){data, got};
    }
    fs_close(descriptor);
    errno = contents.data ? 0 : EFBIG;
    return contents;
}

const char *fs_read_text(struct fs *fs, struct arena *arena, const char *path) {
    const char *text = (const char *)fs_read(fs, arena, path).data;
    if (!text)
        return NULL;
    text += str_starts(text, "\xef\xbb\xbf") ? 3 : 0;
    return strchr(text, '\r')
               ? str_replace(arena, str_replace(arena, text, "\r\n", "\n"), "\r", "\n")
               : text;
}

const char *fs_read_line(struct fs *fs, struct arena *arena, const char *path) {
    const char *text = fs_read_text(fs, arena, path);
    return text ? str_trim(arena, str_until(arena, text, "\n")) : NULL;
}

const char *fs_file_problem(struct fs *fs, const char *path) {
    const struct fs_stat *seen = fs_stat(fs, path);
    int error = S_ISREG(seen->mode) ? fs_access(fs, path, R_OK) : seen->error;
    if (error == ENOENT && fs_link(fs, path))
        return str_format(fs->arena, "is a symbolic link to %s, which does not exist",
                          fs_link(fs, path));
    if (error == ENOENT || error == ENOTDIR)
        return "does not exist";
    if (error == ETIMEDOUT)
        return "does not answer";
    if (error == ELOOP)
        return "is a loop of symbolic links";
    if (error)
        return str_format(fs->arena, "cannot be read (%s)", str_lower(fs->arena, strerror(error)));
    if (S_ISREG(seen->mode))
        return NULL;
    return S_ISDIR(seen->mode)    ? "is a directory"
           : S_ISFIFO(seen->mode) ? "is a FIFO (named pipe)"
           : S_ISSOCK(seen->mode) ? "is a socket"
                                  : "is a device";
}
