/* Defined in the file that src/embed generates from rules/, after validating them all. Most runs
 * need few rules and tables, so each is parsed when it is first used. */
#pragma once

#include "facts/schema.h"

struct builtin_file {
    const char *name;
    const char *id; /* of the rule, or the name of the table */
    const char *bare, *with_examples;
    bool is_table;
    uint64_t needs, negates; /* as in its pattern */
    enum kind_id kinds[3];   /* it cannot match without a fact of each; KIND_COUNT for none */
};

/* The rules among them are sorted by id. */
extern const struct builtin_file BUILTIN_FILES[];
extern const size_t BUILTIN_FILE_COUNT;
