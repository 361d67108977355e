/* Turns the rows of one instance of a rule into a finding. */
#pragma once

#include "rules/rule.h"

/* The rule's id with the row's key. Rows that share it are one instance. */
const char *render_identity(struct arena *arena, const struct rule *rule, const struct value *row);
struct finding render_finding(struct arena *arena, const struct rule *rule,
                              const struct rows *rows);
