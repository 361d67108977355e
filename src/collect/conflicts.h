/* A process that loads and then goes wrong: libraries that must not meet, or must not be apart. */
#pragma once

#include "collect/process.h"

/* `gpu_vendor` is one whose code or runtime the process has, or NULL. */
void collect_conflicts(const struct scope *scope, const char *gpu_vendor);
