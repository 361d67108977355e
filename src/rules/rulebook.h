/* All the rules and tables in force. */
#pragma once

#include "rules/rule.h"

struct rule_file {
    const char *name;
    const char *text; /* followed by a NUL */
    size_t length;
};

struct rule_files {
    struct rule_file *items;
    size_t count, capacity;
};

struct rulebook {
    struct arena *arena;
    struct tables tables;
    struct rules rules;   /* sorted by id */
    struct strings flaws; /* of the files that were added all the same; see lint.h */
};

/* Only `rules` pays for parsing examples. */
enum rule_detail { RULES_BARE, RULES_WITH_EXAMPLES };
/* A book of embedded files, none of which is parsed yet. */
struct rulebook *rulebook_new(struct arena *arena, const struct builtins *builtins,
                              enum rule_detail detail);
/* Parses a built-in rule if it has not been. Until then only its id and sources are set. */
bool rulebook_open(const struct rulebook *book, const struct rule *rule, struct error *error);
/* Parses them all, naming in `problems` those that a replaced table has broken. */
void rulebook_open_all(const struct rulebook *book, struct strings *problems);

/* Adds a set of files, whose rules and table rows replace earlier ones of the same id. Every
 * invalid file is left out and named in `problems`. */
void rulebook_add(struct rulebook *book, const struct rule_files *files, struct strings *problems);
const struct rule *rulebook_find(const struct rulebook *book, const char *id);
