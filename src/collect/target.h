/* Decides how a file comes into a process, models that process and records the outcome. */
#pragma once

#include "collect/process.h"

/* What the user said about the process. */
struct hosting {
    const char *host;     /* the program that dlopens the target, or NULL */
    struct strings after; /* libraries that it loaded globally before */
};

/* `path` is a readable regular file. The scope has no process when none could be modelled. */
struct scope collect_target(const struct collector *collector, const char *path,
                            const struct hosting *hosting);

/* The first half of that: the verdict, with no search for causes and few facts. */
struct modelled {
    struct fact_target *target;
    struct scope scope;
};
struct modelled target_model(const struct collector *collector, const char *path,
                             const struct hosting *hosting);

/* A plain C program, freshly started in the collector's environment, or NULL without glibc. */
struct ld_process *start_plain_process(const struct collector *collector);
/* What the environment does to every program that starts: its preloads and its libc. */
void collect_startup(const struct collector *collector);
