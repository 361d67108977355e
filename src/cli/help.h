#pragma once

#include "cli/command.h"

/* The program as a whole, in the form of a command. */
extern const struct command HELP_OVERVIEW;

/* The help of one command, or with COMMAND_NONE the overview. */
const char *help_text(struct arena *arena, enum command_id command, struct text_style style);
/* "-o, --output FILE" */
const char *help_option_term(struct arena *arena, const struct option *option);
