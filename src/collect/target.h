/* Decides how a file comes into a process, models that process and records the outcome. */
#pragma once

#include "collect/process.h"

/* What the user said about the process, and what was inferred from that. */
struct hosting {
    const char *host;     /* the program that dlopens the target, or NULL */
    struct strings after; /* libraries that it loaded globally before */
    const char *carrier;  /* the library that brings the target in, or NULL */
    const char *typed;    /* the path that dlopen is given, or NULL when that is not known */
    const char *premise;  /* why this file is the one that is explained, or NULL */
};

/* `path` is a readable regular file. The scope has no process when none could be modelled. */
struct scope collect_target(const struct collector *collector, const char *path,
                            const struct hosting *hosting);

/* The first half of that: the verdict, with no search for causes and few facts. */
struct modelled {
    struct fact_target *target;
    struct scope scope;
    const char *limit; /* of the ELF reader, if one kept it from being judged */
};
struct modelled target_model(const struct collector *collector, const char *path,
                             const struct hosting *hosting);

/* A load that leaves no facts and keeps no memory, for choosing among files. */
struct trial_load {
    bool loads;
    bool holds;          /* the process has the file that is sought */
    const char *missing; /* the first library that is not found, which the real loader would name */
};
struct trial_load target_try(const struct collector *collector, const char *path,
                             const struct hosting *hosting, const struct elf_file *sought);

/* A dlopen of a bare name by `host`, or by a plain C program. It is recorded only if it fails while
 * a copy lies off the search path. */
void collect_off_path_name(const struct collector *collector, const char *name, const char *host);

/* A plain C program, freshly started in the collector's environment, or NULL without glibc. */
struct ld_process *start_plain_process(const struct collector *collector);
/* What the environment does to every program that starts: its preloads and its libc. */
void collect_startup(const struct collector *collector);
