/* Finds the first real failure in a traceback or build log, as a stream in constant memory. */
#pragma once

#include "facts/table.h"

struct log_failure {
    const struct record *signature; /* a row of log_signatures, or NULL */
    int64_t line;
    const char *text;
    const char *file;    /* the library or program that failed, as the log names it */
    const char *missing; /* a library that it could not open */
    const char *script;  /* the last Python file of the traceback before it */
};

bool log_scan(struct arena *arena, const struct tables *tables, const char *path,
              struct log_failure *failure, struct error *error);
