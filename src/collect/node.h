/* The machine by name, this process's place in a parallel job, and the machine that --on names. */
#pragma once

#include "collect/process.h"

/* The launcher's row in the launchers table and the rank, or NULL outside a job step. The job's id
 * is set either way. */
const struct record *job_launcher(const struct tables *tables, const struct env *env,
                                  struct fact_job_rank *rank);
/* Needs the facts of collect_devices. */
void collect_node(const struct collector *collector);
/* rank.c: which devices a rank sees, and the mask that suits it. */
void rank_choose_mask(const struct collector *collector, struct fact_job_rank *rank);

/* With --on: what the process needs that the other machine lacks. A NULL scope stands for whatever
 * is built here. */
void collect_shortfalls(const struct collector *collector, const struct scope *scope);

struct host_names {
    const char *full, *brief;
};

/* Under a sysroot they are the image's, if it has a name. */
struct host_names node_names(struct fs *fs, struct arena *arena);
