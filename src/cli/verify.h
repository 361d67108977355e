/* Tries environment fixes by repeating the analysis under them. A fix is verified when its finding
 * goes and no new error comes. */
#pragma once

#include "cli/analysis.h"

/* Keeps the fixes that work, least invasive first, and drops those that do not. */
void verify_fixes(struct arena *arena, const struct analysis *analysis, const struct env *env,
                  struct diagnosis *diagnosis);
/* The verified fixes of the reported errors and warnings as one script, checked together. */
const char *verify_script(struct arena *arena, const struct analysis *analysis,
                          const struct diagnosis *diagnosis, const struct findings *reported);
