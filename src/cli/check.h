/* The question that `check` asks, which `snapshot` asks too. */
#pragma once

#include "cli/analysis.h"

/* False after recording a problem. Without `with_project`, no build files are looked for. */
bool check_prepare(struct invocation *invocation, bool with_project, struct analysis *analysis);
/* `check --from`: the same rules over recorded facts. */
enum exit_status check_replay(struct invocation *invocation);
