/* A hash table from strings to pointers. Start with `struct map map = {.arena = arena};`. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct map {
    struct arena *arena;
    struct map_slot *slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, const char *key);
/* Copies the key when it is new. `value` must not be NULL. */
void map_put(struct map *map, const char *key, const void *value);
/* Uses the map as a set. Returns whether the key was new. */
bool map_mark(struct map *map, const char *key);
/* Adds what `map` lacks of `other`, whose keys are not copied and so must live as long. */
void map_merge(struct map *map, const struct map *other);
