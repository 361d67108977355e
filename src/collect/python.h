/* The Python that a file belongs to, and what that Python has loaded before it. */
#pragma once

#include "collect/collector.h"

/* The site-packages or dist-packages directory above `path`, or NULL. */
const char *python_site_of(struct arena *arena, const char *path);
/* The interpreter that `python3` would start, past pyenv's shims; NULL without one. */
const char *python_active(const struct collector *collector);
/* The package directories of an interpreter. */
struct strings python_sites(const struct collector *collector, const char *interpreter);
/* The interpreter that would load the library, or NULL when it is not Python's. */
const char *python_host_of(const struct collector *collector, const char *path,
                           const struct elf_file *file);

/* Loads the framework that the file is an extension of, and says so in `assumptions`. */
void python_import_framework(const struct collector *collector, struct ld_process *process,
                             const char *path, const struct record *missed,
                             struct strings *assumptions);

/* The framework whose library a load did not find, to pass as `missed` in a second try. */
const struct record *python_missed_framework(const struct collector *c, const struct ld_load *load);
