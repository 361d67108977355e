#include "models/python/conda.h"

#include "base/json.h"

/* Ends `text` at its last dash and returns what followed. */
static const char *cut_last_field(char *text) {
    char *dash = strrchr(text, '-');
    *dash = '\0';
    return dash + 1;
}

struct conda_packages conda_packages(struct fs *fs, struct arena *arena, const char *prefix) {
    struct conda_packages packages = {0};
    const char *dir = path_join(arena, prefix, "conda-meta");
    const struct strings *files = fs_list(fs, dir);
    vec_each (file, files) {
        /* NAME-VERSION-BUILD.json, where only the name may hold a dash. */
        if (!str_glob(*file, "[!.]*-?*-?*.json"))
            continue;
        char *stem = str_slice(arena, *file, strlen(*file) - strlen(".json"));
        struct conda_package package = {.name = stem, .record = path_join(arena, dir, *file)};
        package.build = cut_last_field(stem);
        package.version = cut_last_field(stem);
        vec_push(arena, &packages, package);
    }
    return packages;
}

const struct conda_package *conda_find(const struct conda_packages *packages, const char *name) {
    vec_each (package, packages)
        if (str_equal(package->name, name))
            return package;
    return NULL;
}

const char *conda_exact_spec(struct arena *arena, const struct conda_package *package) {
    return str_format(arena, "%s=%s=%s", package->name, package->version, package->build);
}

const char *conda_spec_name(struct arena *arena, const char *spec) {
    return str_until(arena, spec, " <>=!~[");
}

static bool lists_any(struct fs *fs, const struct conda_package *package,
                      const struct strings *paths) {
    struct arena *scratch = arena_new();
    struct bytes record = fs_read(fs, scratch, package->record);
    bool lists = false;
    vec_each (path, paths) {
        const char *quoted = str_format(scratch, "\"%s\"", *path);
        lists |= bytes_find(record, quoted, strlen(quoted)).data != NULL;
    }
    arena_free(scratch);
    return lists;
}

struct conda_packages conda_owners(struct fs *fs, struct arena *arena,
                                   const struct conda_packages *packages,
                                   const struct strings *paths) {
    struct conda_packages owners = {0};
    vec_each (package, packages)
        if (lists_any(fs, package, paths))
            vec_push(arena, &owners, *package);
    return owners;
}

struct conda_packages conda_owners_of_file(struct fs *fs, struct arena *arena,
                                           const struct conda_packages *packages,
                                           const char *prefix, const char *path) {
    const char *root = fs_real(fs, prefix);
    const char *relative = root ? str_after(str_after(fs_real(fs, path), root), "/") : NULL;
    return relative ? conda_owners(fs, arena, packages, STRINGS(relative))
                    : (struct conda_packages){0};
}

struct strings conda_absent_dependencies(struct fs *fs, struct arena *arena,
                                         const struct conda_packages *packages,
                                         const struct conda_package *package) {
    struct arena *scratch = arena_new();
    struct error ignored = {.arena = scratch};
    struct bytes text = fs_read(fs, scratch, package->record);
    const cJSON *record =
        text.data ? json_parse(scratch, (const char *)text.data, text.size, &ignored) : NULL;
    struct strings specs = {0}, absent = {0};
    json_read_texts(record, "depends", JSON_OPTIONAL, &specs, &ignored);
    vec_each (spec, &specs) {
        const char *name = conda_spec_name(scratch, *spec);
        /* Virtual packages, such as __glibc, stand for the machine and have no record. */
        if (!str_starts(name, "__") && !str_starts(name, "-") && !conda_find(packages, name))
            vec_push(arena, &absent, str_copy(arena, *spec));
    }
    arena_free(scratch);
    return absent;
}
