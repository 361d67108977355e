/* Whole commands for the installer that manages a package. They are safe to paste into a shell. */
#pragma once

#include "sources/python/gpu_package.h"

struct installer {
    const struct collector *collector;
    const char *id;          /* in the installers table; NULL when there is none */
    const char *tool;        /* its command */
    const char *prefix;      /* the environment that it changes, or NULL */
    const char *target;      /* the options that name an environment which is not active, or "" */
    bool is_conda;           /* it takes conda's names and specifiers */
    const char *project;     /* the option that names the directory of its lock file, or NULL */
    const char *release;     /* the tool's, if the environment records it */
    const char *environment; /* its name in a manifest, or NULL */
};

struct installer installer_of(const struct collector *collector,
                              const struct python_installed *installed,
                              const struct python_distribution *package);
/* That of a conda environment, which need not have a Python. */
struct installer installer_of_prefix(const struct collector *collector, const char *prefix);
/* It has no tool, and so gives no commands, unless conda installed the application. */
struct installer installer_of_application(const struct collector *collector,
                                          const struct gpu_package *application);

/* The row of installer_commands by which it does what is wanted, or NULL. */
const struct record *installer_way(const struct installer *installer, const char *want);
/* That command. NULL without such a row, or when `words` is empty; it is NULL if none are taken. */
const char *installer_command(const struct installer *installer, const char *want,
                              const struct strings *words, const char *place);
const char *installer_install(const struct installer *installer, const struct strings *words);
/* Writes the files of pinned packages again, and touches no others. */
const char *installer_reinstall(const struct installer *installer, const struct strings *pins);
/* The same for the conda packages that list that file. NULL when none does. */
const char *installer_rewrite_owners(const struct installer *installer, const char *path);

/* Puts packages in the place of others. */
struct exchange {
    const char *install; /* must download all that `rewritten` names */
    struct strings removed;
    struct strings rewritten; /* those that share files with the removed ones */
};
/* It installs before it removes, so a download that fails leaves what was there. */
const char *installer_exchange(const struct installer *installer, const struct exchange *exchange);

/* Each quoted, with spaces between. NULL for none. */
const char *shell_words(struct arena *arena, const struct strings *words);
/* One after the other. Either may be NULL. */
const char *commands_join(struct arena *arena, const char *first, const char *second);
/* A text from a table with each {name} filled in. `pairs` holds names and their values in turn. */
const char *template_fill(struct arena *arena, const char *text, const struct strings *pairs);

/* "name==version", as installed. */
const char *installed_pin(struct arena *arena, const struct python_distribution *package);
/* An installed package that `name` at `version` would not satisfy, or NULL. Those in `moving` are
 * passed over, as they are to be replaced too. */
const struct python_distribution *installed_objector(const struct python_installed *installed,
                                                     const char *name, const char *version,
                                                     const struct strings *moving);
