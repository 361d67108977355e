/* Defined in the file that programs/embed generates from rules/, after validating them all. Most
 * runs need few rules and tables, so each is parsed when it is first used. */
#pragma once

#include "facts/schema.h"

/* It holds offsets, since ld.so would have to relocate pointers at every start. */
struct builtin_file {
    uint32_t name, id; /* in `names`; a table's id is its name */
    uint32_t bare, with_examples;
    bool is_table;
    bool has_symptoms;
    struct kind_set needs, negates; /* as in its pattern */
};

struct builtins {
    const struct builtin_file *files; /* the rules among them are sorted by id */
    size_t count;
    /* Runs of strings. They lie apart, so that a run touches few of the program's pages. */
    const char *names, *bare, *with_examples;
};

extern const struct builtins BUILTINS;
