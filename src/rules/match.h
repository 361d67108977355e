/* Evaluates patterns over facts. */
#pragma once

#include "base/map.h"
#include "rules/pattern.h"

/* Each row holds one value for each variable of the pattern. */
struct rows {
    const struct value **items;
    size_t count, capacity;
};

/* Keeps the indexes that it builds, for the next pattern over the same facts. */
struct matcher {
    struct arena *arena;
    const struct facts *facts;
    struct map indexes;
    VEC(struct lookup) unanswered; /* what the last run needed and the facts do not say */
};

enum { MATCH_MOST_ROWS = 200000, MATCH_MOST_STEPS = 50000000 };

struct matcher matcher_new(struct arena *arena, const struct facts *facts);
/* Returns false, with the rows found so far, when a limit was reached. */
bool matcher_run(struct matcher *matcher, const struct pattern *pattern, struct rows *rows);
/* Whether no fact fits the first clause, whatever inventories and lookups may yet be added. */
bool matcher_fails_at_once(struct matcher *matcher, const struct pattern *pattern);
