/* A library that a conda environment should have, by its own records. */
#include "models/python/conda.h"
#include "sources/frameworks/review.h"

/* Where in the environment such a library would lie, from its prefix. */
static struct strings usual_paths(const struct collector *c, const char *prefix, const char *name) {
    const struct record *layout = table_lookup(c->tables, "library_layouts", "root", "prefix");
    const struct strings *patterns = record_list(layout, "dirs");
    struct strings paths = {0};
    vec_each (pattern, patterns) {
        struct strings dirs = fs_glob(c->fs, prefix, *pattern);
        vec_each (dir, &dirs) {
            const char *inside = str_after(*dir, prefix);
            if (inside)
                vec_push(c->arena, &paths, path_join(c->arena, inside + strspn(inside, "/"), name));
        }
    }
    return paths;
}

/* There may be two, as when lib/ has one package's link to the file of another. */
static struct conda_repair rewrite_owners(const struct collector *c,
                                          const struct conda_packages *installed,
                                          const char *prefix, const char *name) {
    struct strings paths = usual_paths(c, prefix, name);
    struct conda_packages owners = conda_owners(c->fs, c->arena, installed, &paths);
    struct conda_repair repair = {0};
    vec_each (owner, &owners) {
        vec_push(c->arena, &repair.providers, owner->name);
        vec_push(c->arena, &repair.to_rewrite, conda_exact_spec(c->arena, owner));
    }
    return repair;
}

struct conda_repair conda_repair_for(const struct review *review, const struct ld_object *missing) {
    const struct collector *c = review->collector;
    const char *prefix = review->installer.prefix;
    /* A trial asks only whether the library is found. */
    if (!review->installer.is_conda || c->trial)
        return (struct conda_repair){0};
    struct conda_packages installed = conda_packages(c->fs, c->arena, prefix);
    /* A library that is in its place and still not found needs a path, not a package. */
    if (fs_is_file(c->fs, str_format(c->arena, "%s/lib/%s", prefix, missing->name)))
        return (struct conda_repair){0};
    struct conda_repair repair = rewrite_owners(c, &installed, prefix, missing->name);
    const char *asker = missing->requester ? missing->requester->path : NULL;
    if (repair.providers.count || !asker)
        return repair;
    struct conda_packages askers = conda_owners_of_file(c->fs, c->arena, &installed, prefix, asker);
    vec_each (package, &askers) {
        struct strings absent = conda_absent_dependencies(c->fs, c->arena, &installed, package);
        strings_extend(c->arena, &repair.to_install, &absent);
    }
    vec_each (spec, &repair.to_install)
        strings_add_unique(c->arena, &repair.providers, conda_spec_name(c->arena, *spec));
    return repair;
}
