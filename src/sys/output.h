/* Writing the files that the user asks for. They are outside any sysroot. */
#pragma once

#include "base/str.h"

/* Replaces the file whole or not at all, unless it is a device or a pipe. Returns 0 or errno. */
int output_write(struct arena *arena, const char *path, const char *text);
/* Creates the directories above a file. */
void output_make_parents(struct arena *arena, const char *path);
