/* The packages of a conda or pixi environment, from the files in conda-meta. */
#pragma once

#include "sys/fs.h"

struct conda_package {
    const char *name, *version, *build;
    const char *record; /* its JSON file, which has not been read */
};

struct conda_packages {
    struct conda_package *items;
    size_t count, capacity;
};

/* None for a prefix that conda does not manage. */
struct conda_packages conda_packages(struct fs *fs, struct arena *arena, const char *prefix);
/* By name, or NULL. */
const struct conda_package *conda_find(const struct conda_packages *packages, const char *name);
/* The match spec of this very build. */
const char *conda_exact_spec(struct arena *arena, const struct conda_package *package);
/* The package that a match spec is about. */
const char *conda_spec_name(struct arena *arena, const char *spec);

/* These read the records, which run to tens of megabytes. */
/* Those that list one of `paths`, which start from the prefix. */
struct conda_packages conda_owners(struct fs *fs, struct arena *arena,
                                   const struct conda_packages *packages,
                                   const struct strings *paths);
/* The same for a file that is there, by any path. None for one outside `prefix`. */
struct conda_packages conda_owners_of_file(struct fs *fs, struct arena *arena,
                                           const struct conda_packages *packages,
                                           const char *prefix, const char *path);
/* The match specs of its dependencies that are not among `packages`. */
struct strings conda_absent_dependencies(struct fs *fs, struct arena *arena,
                                         const struct conda_packages *packages,
                                         const struct conda_package *package);
