/* Follows CMake code without running anything, to learn which paths a build would be given. What
 * cannot be known (the result of a search, a variable of the consumer's) is a value of its own, and
 * both branches of a condition that depends on one are followed. */
#pragma once

#include "base/map.h"
#include "buildfile/cmake/syntax.h"
#include "sys/env.h"

/* How surely, and on whose behalf, a command is reached. */
struct cmake_context {
    bool certain;
    const char *package; /* whose config file is being read; NULL in the project's own files */
    const char *guard;   /* the X of the innermost if(NOT TARGET X) */
    int64_t guard_line;
};

enum cmake_role {
    CMAKE_INCLUDE_DIR,
    CMAKE_LIBRARY,
    CMAKE_NEEDED_FILE, /* find_package itself fails without it */
    CMAKE_RESULT,      /* in a variable such as NAME_LIBRARIES, which a consumer may use */
    CMAKE_COMPILER,
};

/* An absolute path, or a compiler, that a package hands to its consumer. */
struct cmake_use {
    enum cmake_role role;
    const char *value;
    const char *holder; /* the target, variable or command */
    struct site site;
    struct cmake_context context;
};

struct cmake_find {
    const char *name;
    const char *config; /* NULL when none was read */
    bool required, has_module, own_module;
    struct site site;
    struct cmake_context context;
};

struct cmake {
    /* Set by the caller. */
    struct arena *arena;
    struct fs *fs;
    const struct env *env;
    struct flaws *flaws;
    const char *modules;     /* CMake's own Find modules, or NULL */
    const char *version;     /* of that CMake, or NULL */
    struct strings prefixes; /* searched before the environment's */
    bool follow_packages;    /* read the config files of the packages that are looked for */

    /* What was learnt. */
    VEC(struct cmake_use) uses;
    VEC(struct cmake_find) finds;
    struct map written;       /* the first site of each absolute path */
    struct map links;         /* a target's list of strings; the project's own are under "" */
    struct strings launchers; /* the words of RULE_LAUNCH_COMPILE, and compilers that are forced */

    /* The interpreter's own. */
    struct map variables, targets, routines, parsed;
    struct cmake_context context;
    struct cmake_frame *frame;
    size_t depth, steps, bytes;
    bool stopped;
};

/* Completes a struct whose first members are set. */
void cmake_start(struct cmake *cmake);
/* As with -DNAME=value. */
void cmake_define(struct cmake *cmake, const char *name, const char *value);
/* Follows the CMakeLists.txt of a directory, or a package's config file. */
void cmake_read_project(struct cmake *cmake, const char *dir);
void cmake_read_package(struct cmake *cmake, const char *name, const char *config);
/* Follows text that is not in a file. */
void cmake_read_text(struct cmake *cmake, const char *path, const char *text);
/* The config file that find_package would take, or NULL. */
const char *cmake_locate(struct cmake *cmake, const char *name, const struct strings *hints);
/* The package that a file is the config of, or NULL. */
const char *cmake_config_name(struct arena *arena, const char *path);
