#pragma once

#include "cli/command.h"

/* The help of one command, or with COMMAND_NONE the overview. */
const char *help_text(struct arena *arena, enum command_id command, struct text_style style);
/* "-o, --output FILE" */
const char *help_option_term(struct arena *arena, const struct option *option);
