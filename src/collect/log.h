/* Finds the first real failure in a traceback or build log, as a stream in constant memory. */
#pragma once

#include "facts/table.h"

struct log_failure {
    const struct record *signature; /* a row of log_signatures, or NULL */
    int64_t line;
    const char *text;
    const char *file;      /* the library or program that failed, as the log names it */
    const char *missing;   /* a library that it could not open */
    const char *script;    /* the last Python file of the traceback before it */
    const char *statement; /* the import that the traceback shows there */
    const char *link_flag; /* the -l option that the signature is about */
};

/* Whether `text` holds `word`, and not only as a part of a longer name. */
bool log_has_word(const char *text, const char *word);

bool log_scan(struct arena *arena, const struct tables *tables, const char *path,
              struct log_failure *failure, struct error *error);
