#pragma once

#include "cli/command.h"

/* The help of one command, or with COMMAND_NONE the overview. */
const char *help_text(struct arena *arena, enum command_id command, struct text_style style);
