/* A line of progress on standard error, when that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct progress {
    const char *activity;
    size_t done, total;
    double next_shown;
    bool on_terminal, shown;
};

struct progress progress_start(const char *activity, size_t total);
void progress_step(struct progress *progress, size_t amount);
/* Clears the line. */
void progress_end(struct progress *progress);
