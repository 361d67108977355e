/* pkg-config's .pc files. */
#pragma once

#include "buildfile/settings.h"

struct pc_file {
    struct settings variables, fields; /* both expanded; field names are in lower case */
};

/* False after recording a flaw. */
bool pc_parse(struct arena *arena, const char *path, const char *text, struct pc_file *file,
              struct flaws *flaws);
/* The package names in a Requires field, without their versions. */
struct strings pc_required(struct arena *arena, const char *field);
