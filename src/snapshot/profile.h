/* What of a snapshot is compared: the rows of the compared_facts table, without the noise. */
#pragma once

#include "facts/table.h"
#include "snapshot/snapshot.h"

struct trait {
    const char *what, *value;
    int64_t weight; /* how likely a change of it is to break things, up to 100 */
};

/* Sorted by `what`, each once. */
struct profile {
    struct trait *items;
    size_t count, capacity;
};

struct profile profile_of(struct arena *arena, const struct tables *tables,
                          const struct snapshot *snapshot);
/* The same text for profiles that are alike. */
const char *profile_key(struct arena *arena, const struct profile *profile);
