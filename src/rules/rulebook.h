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
    struct tables tables;
    VEC(const struct rule *) rules; /* sorted by id */
};

/* The files under rules/, embedded at build time. Only `rules test` pays for parsing examples. */
enum rule_detail { RULES_BARE, RULES_WITH_EXAMPLES };
struct rule_files rulebook_builtin_files(struct arena *arena, enum rule_detail detail);

/* Adds a set of files, whose rules and tables replace earlier ones of the same name. Every invalid
 * file is left out and named in `problems`. */
void rulebook_add(struct arena *arena, struct rulebook *book, const struct rule_files *files,
                  struct strings *problems);
const struct rule *rulebook_find(const struct rulebook *book, const char *id);
