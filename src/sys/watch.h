/* Survives a path that hangs, as one on a dead mount does. No signal ends such a call, so the work
 * is done in a child process, which is given up and started again without that path. */
#pragma once

#include "base/str.h"

/* Returns what `work` returns in the last child. A call may take `seconds`. */
int watch_run(double seconds, int (*work)(void *context), void *context);

/* Around each call that can hang. `path` is NULL for one on a file that is already open. For what
 * has hung before, watch_begin is false and sets errno to ETIMEDOUT. */
bool watch_begin(const char *path);
void watch_end(void);
/* The paths and mount points that have hung. */
struct strings watch_stalled(struct arena *arena);
