/* Survives a path that hangs, as one on a dead mount does. No signal ends such a call, so the work
 * is done in a child process, which is given up and started again without that path. */
#pragma once

/* Returns what `work` returns in the last child. A watched call may take `seconds`. */
int supervisor_run(double seconds, int (*work)(void *context), void *context);
