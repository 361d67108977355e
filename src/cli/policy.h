/* Which findings count: the configuration file, --only, --skip and the baseline. */
#pragma once

#include "cli/command.h"
#include "gate/config.h"

struct policy {
    struct config config;
    struct anchors anchors;
    const char *root; /* the checkout, or else the current directory */
    struct map baseline;
    struct strings ruleless; /* the suppressions that match no rule */
};

/* Reads the files, and fills in the options that the command line left open. False after recording
 * a problem. */
bool policy_prepare(struct invocation *invocation, const struct rulebook *book,
                    struct policy *policy);
void policy_apply(struct invocation *invocation, const struct policy *policy,
                  struct diagnosis *diagnosis);
