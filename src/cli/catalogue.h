/* What the `rules` command prints, as text or JSON. */
#pragma once

#include "cli/command.h"
#include "rules/example.h"

const char *catalogue_list(const struct invocation *invocation, const struct rulebook *book);
const char *catalogue_rule(const struct invocation *invocation, const struct rule *rule);
const char *catalogue_facts(const struct invocation *invocation, const struct tables *tables);
const char *catalogue_tally(const struct invocation *invocation, const struct example_tally *tally);
