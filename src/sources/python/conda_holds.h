/* What a conda command must ask for besides its own packages. To make room for a new package, the
 * solver will otherwise swap a framework for its CPU build, and call that a success. */
#pragma once

#include "sources/collector.h"

/* Match specs that keep the environment's GPU builds for a GPU, in whatever release. */
struct strings conda_gpu_holds(const struct collector *collector, const char *prefix);
/* Those to install along with `wanted`. They keep the release of CUDA too, unless `wanted` chooses
 * one. */
struct strings conda_holds_for(const struct collector *collector, const char *prefix,
                               const struct strings *wanted);
