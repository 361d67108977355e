/* The pip package, conda package or environment module that a file came with. */
#include "models/python/conda.h"
#include "sources/loading/causes/causes.h"
#include "sources/python/python.h"

enum { MOST_ANCESTORS = 6 };

static bool file_contains(const struct collector *c, const char *path, const char *needle) {
    struct arena *scratch = arena_new();
    bool found = bytes_find(fs_read(c->fs, scratch, path), needle, strlen(needle)).data;
    arena_free(scratch);
    return found;
}

/* The first RECORD or conda-meta file that holds `needle`. Those with `hint` in their name are
 * tried first, since a conda environment's run to tens of megabytes. */
static const char *find_listing(const struct collector *c, const struct strings *listings,
                                const char *needle, const char *hint) {
    struct strings unlikely = {0};
    vec_each (listing, listings) {
        if (!str_contains(*listing + strlen(*listing) / 2, hint))
            vec_push(c->arena, &unlikely, *listing);
        else if (file_contains(c, *listing, needle))
            return *listing;
    }
    vec_each (listing, &unlikely)
        if (file_contains(c, *listing, needle))
            return *listing;
    return NULL;
}

/* What pip builds from source is tagged linux_x86_64, and a local wheel may be the user's own. */
static bool is_published_wheel(const struct collector *c, const char *info) {
    const char *tags = fs_read_text(c->fs, c->arena, path_join(c->arena, info, "WHEEL"));
    const char *origin =
        fs_read_text(c->fs, c->arena, path_join(c->arena, info, "direct_url.json"));
    return str_contains(tags, "-manylinux") && !str_contains(origin, "\"file:");
}

static struct fact_file_owner pip_owner(const struct collector *c, const char *site,
                                        const char *relative, const char *hint) {
    struct strings records = fs_glob(c->fs, site, "*.dist-info/RECORD");
    const char *record = find_listing(c, &records, str_format(c->arena, "%s,", relative), hint);
    if (!record)
        return (struct fact_file_owner){0};
    const char *info = path_dir(c->arena, record);
    const char *name = str_replace(c->arena, path_base(info), ".dist-info", "");
    name = str_replace(c->arena, str_replace(c->arena, name, "-", " "), "_", "-");
    const char *owner = str_format(c->arena, "pip package %s", name);
    return (struct fact_file_owner){.owner = owner,
                                    .published = is_published_wheel(c, info) ? owner : NULL};
}

static const char *conda_owner(const struct collector *c, const char *prefix, const char *relative,
                               const char *hint) {
    struct conda_packages packages = conda_packages(c->fs, c->arena, prefix);
    struct strings records = {0};
    vec_each (package, &packages)
        vec_push(c->arena, &records, package->record);
    const char *record = find_listing(c, &records, str_format(c->arena, "\"%s\"", relative), hint);
    vec_each (package, &packages)
        if (package->record == record)
            return str_format(c->arena, "conda package %s %s", package->name, package->version);
    return NULL;
}

static const char *module_owner(const struct collector *c, const char *path) {
    struct strings names = str_words(c->arena, env_get(c->env, "LOADEDMODULES"), ":");
    struct strings files = str_words(c->arena, env_get(c->env, "_LMFILES_"), ":");
    const char *prefix = path_dir(c->arena, path_dir(c->arena, path));
    for (size_t i = 0; i < names.count; i++)
        if (str_contains(path, str_format(c->arena, "/%s/", names.items[i])) ||
            (i < files.count && strchr(prefix + 1, '/') &&
             str_contains(fs_read_text(c->fs, c->arena, files.items[i]), prefix)))
            return str_format(c->arena, "module %s", names.items[i]);
    return NULL;
}

static struct fact_file_owner find_owner(const struct collector *c, const char *path) {
    const char *site = python_site_of(c->arena, path);
    const char *base = path_base(path);
    const char *hint = str_lower(
        c->arena, str_format(c->arena, "%.4s", str_starts(base, "lib") ? base + 3 : base));
    const char *owner = NULL, *prefix = path;
    for (int up = 0; !owner && up < MOST_ANCESTORS + (site ? 4 : 0) && strlen(prefix) > 1; up++) {
        prefix = path_dir(c->arena, prefix);
        owner = conda_owner(c, prefix, path + strlen(prefix) + 1, hint);
    }
    if (owner)
        return (struct fact_file_owner){.owner = owner, .published = owner};
    struct fact_file_owner found = {0};
    if (site)
        found = pip_owner(c, site, path + strlen(site) + 1, hint);
    /* Intel's wheels put their libraries in PREFIX/lib, outside site-packages. */
    struct strings sites = site
                               ? (struct strings){0}
                               : fs_glob(c->fs, path_dir(c->arena, path), "python3*/site-packages");
    if (sites.count)
        found = pip_owner(c, sites.items[0], str_format(c->arena, "../../%s", base), hint);
    if (!found.owner)
        found.owner = module_owner(c, path);
    return found;
}

void collect_owner(const struct collector *c, const char *path) {
    if (!path || c->trial || !map_mark(&c->examination->owners_sought, path))
        return;
    struct fact_file_owner found = find_owner(c, path);
    found.path = path;
    if (found.owner)
        facts_add(c->facts, KIND_file_owner, &found);
}
