/* The state that the parts of the device survey share, from the bus up. */
#pragma once

#include "collect/collector.h"

/* What is known of one GPU beyond its fact. */
struct gpu {
    struct fact_gpu *fact;
    bool on_bus, for_computing;
    bool listed;           /* by the runtime that programs use */
    const char *hidden_by; /* the mask that leaves it out */
    const char *node_problem;
    int64_t order; /* among its vendor's, as the kernel numbers them */
};

struct gpus {
    struct gpu **items;
    size_t count, capacity;
};

struct survey {
    const struct collector *collector;
    struct fact_machine *machine;
    struct strings vendors; /* those that the question is about */
    bool vendors_in_use;    /* the files use them, so their GPUs are wanted */
    struct gpus gpus;
    bool bus_readable;
    struct fact_nvidia_module *nvidia_module;
    struct strings answered; /* the runtimes whose probes ran to their end */
};

/* The vendor's GPU at `address`, added if it is new. Without an address it is always new. */
struct gpu *survey_gpu(struct survey *survey, const char *vendor, const char *address);
/* The vendor's row in the gpu_vendors table. */
const struct record *survey_vendor(const struct survey *survey, const char *vendor);
/* Whether a driver that can compute is bound to it. */
bool survey_has_driver(const struct survey *survey, const struct gpu *gpu);
/* The vendor's GPUs that a runtime could open, in the order that masks count them. */
struct gpus survey_reachable(const struct survey *survey, const char *vendor);
const struct fact_driver_library *survey_library(const struct survey *survey, const char *name);

/* In place of the steps that look at this machine. */
void survey_other_machine(struct survey *survey);
/* In place of survey_status: takes away the recorded GPUs that this environment's masks hide. */
void survey_hide_recorded(const struct survey *survey);

/* The steps, in order. */
void survey_bus(struct survey *survey);
void survey_kernel(struct survey *survey);
void survey_libraries(struct survey *survey);
void survey_runtimes(struct survey *survey);
void survey_nodes(struct survey *survey);
void survey_masks(struct survey *survey);
void survey_intel_masks(struct survey *survey);
void survey_override(struct survey *survey);
void survey_status(struct survey *survey);
void survey_nvidia_versions(struct survey *survey);
