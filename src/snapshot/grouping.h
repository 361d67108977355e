/* Sorts snapshots into groups that are alike. One is in memory at a time. */
#pragma once

#include "base/map.h"
#include "snapshot/profile.h"

struct group {
    struct profile profile;
    struct strings names;
    size_t first; /* the position of its first snapshot */
};

struct grouping {
    struct arena *arena;
    const struct tables *tables;
    struct strings files;
    VEC(struct group *) groups;
    VEC(struct ranks *) nodes;
    struct map groups_by_key, hosts, nodes_by_host;
};

/* The ranks that one job has on one node. */
struct ranks {
    const char *host;
    VEC(struct fact_job_rank) all;
};

struct grouping *grouping_new(struct arena *arena, const struct tables *tables);
/* Keeps nothing of the snapshot, or of `scratch`. */
void grouping_add(struct grouping *grouping, struct arena *scratch, const char *file,
                  const struct snapshot *snapshot);
void grouping_conclude(struct grouping *grouping, struct facts *facts);
/* piles.c */
void grouping_find_piles(const struct grouping *grouping, struct facts *facts);
