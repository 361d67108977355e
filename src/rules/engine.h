/* From facts to a diagnosis: match every rule, let causes replace symptoms, and rank the rest. */
#pragma once

#include "rules/rulebook.h"

struct diagnosis *engine_diagnose(struct arena *arena, const struct rulebook *book,
                                  const struct facts *facts);
