/* One question about the machine, which can be asked again under another environment. */
#pragma once

#include "cli/command.h"
#include "collect/gpu/judged.h"

struct outcome {
    struct facts *facts;
    struct diagnosis *diagnosis;
};

struct analysis {
    const struct rulebook *book;
    struct collector collector; /* all but what belongs to one run */
    struct stated_hardware hardware;
    void (*collect)(const struct collector *collector, const struct stated_hardware *hardware,
                    const void *question);
    /* Optional: a last word on the diagnosis, once its fixes are tried. */
    void (*conclude)(const struct analysis *analysis, const struct outcome *outcome);
    const void *question;
    size_t most_trials; /* of fixes; 0 for the usual number */
};

/* False after recording a problem. */
bool analysis_prepare(struct invocation *invocation, struct analysis *analysis);
struct outcome analysis_run(struct arena *arena, const struct analysis *analysis,
                            const struct env *env);
/* Runs it, tries its fixes and sets the invocation's output. */
enum exit_status analysis_report(struct invocation *invocation, const struct analysis *analysis);
