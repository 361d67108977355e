/* A project's configuration file: options, and suppressions. It names no program, no rules and no
 * file to write, so a repository that is checked cannot make the doctor run or change anything. */
#pragma once

#include "gate/baseline.h"

struct suppression {
    const char *rule, *subject; /* wildcards; without a subject, every finding of the rule */
    const char *reason;
    const char *command; /* the only one that it is for, or NULL */
};

struct config {
    const char *path;
    int fail_on; /* -1 when it is not given */
    struct strings only, skip, require, gpu_arch;
    const char *cuda_driver, *baseline;
    bool no_probes;
    VEC(struct suppression) suppressions;
};

bool config_parse(struct arena *arena, struct bytes text, struct config *config,
                  struct error *error);
/* Moves aside the findings that are suppressed, and lists the suppressions that cover none. */
void config_suppress(struct arena *arena, const struct config *config,
                     const struct anchors *anchors, const char *command,
                     struct diagnosis *diagnosis);

/* A rule's id against a wildcard pattern, or against the name of an area. */
bool rule_matches(const char *id, const char *pattern);
bool rule_is_selected(const char *id, const struct strings *only, const struct strings *skip);
