#pragma once

#include "base/str.h"

/* The distinct names in Slurm's notation: gpu[001-116,118],login1. `distinct` gets their number. */
const char *hostlist_fold(struct arena *arena, const struct strings *names, size_t *distinct);
