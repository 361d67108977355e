/* Runs probes under supervision and turns what they say, and how they end, into facts. */
#pragma once

#include "collect/collector.h"

/* Outlives one analysis: trying a fix repeats a probe only if the fix could change its answer, and
 * all runs share one time limit. */
struct prober {
    struct arena *arena;
    bool enabled;
    double timeout, spent;
    struct map runs;
};

struct probe_request {
    const char *runtime; /* the probe's name */
    const char *library; /* what it is to dlopen; NULL for hwloc, which is our own dependency */
    bool answered;       /* set when it ran to its end */
};

void probes_run(const struct collector *collector, struct probe_request *requests, size_t count);
