#include "sys/progress.h"

#include "sys/self.h"

#include <stdio.h>
#include <unistd.h>

static const double SECONDS_BETWEEN = 0.1;

struct progress progress_start(const char *activity, size_t total) {
    return (struct progress){
        .activity = activity, .total = total, .on_terminal = self_terminal(STDERR_FILENO).present};
}

void progress_step(struct progress *progress, size_t amount) {
    progress->done += amount;
    if (!progress->on_terminal || self_seconds() < progress->next_shown)
        return;
    fprintf(stderr, "\r\033[K%s: %zu%%", progress->activity,
            100 * progress->done / progress->total);
    progress->next_shown = self_seconds() + SECONDS_BETWEEN;
    progress->shown = true;
}

void progress_end(struct progress *progress) {
    if (progress->shown)
        fputs("\r\033[K", stderr);
}
