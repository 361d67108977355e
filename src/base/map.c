#include "base/map.h"

#include "base/str.h"

struct map_slot {
    const char *key;
    const void *value;
    uint64_t hash;
};

/* Eight bytes at a step, since most keys are long paths. */
static uint64_t hash_of(const char *key) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    size_t length = strlen(key);
    uint64_t hash = length, word;
    for (; length >= sizeof word; key += sizeof word, length -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    for (word = 0; length; length--)
        word = word << 8 | (unsigned char)*key++;
    hash = (hash ^ word) * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

static struct map_slot *find(const struct map *map, const char *key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

void *map_get(const struct map *map, const char *key) {
    return map->count ? (void *)find(map, key, hash_of(key))->value : NULL;
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = arena_array(map->arena, map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void map_put(struct map *map, const char *key, const void *value) {
    if (map->count * 2 >= map->capacity)
        grow(map);
    uint64_t hash = hash_of(key);
    struct map_slot *slot = find(map, key, hash);
    if (!slot->key) {
        *slot = (struct map_slot){.key = str_copy(map->arena, key), .hash = hash};
        map->count++;
    }
    slot->value = value;
}

bool map_mark(struct map *map, const char *key) {
    size_t before = map->count;
    map_put(map, key, "");
    return map->count > before;
}

void map_merge(struct map *map, const struct map *other) {
    for (size_t i = 0; i < other->capacity; i++) {
        const struct map_slot *given = &other->slots[i];
        if (given->key && map->count * 2 >= map->capacity)
            grow(map);
        struct map_slot *slot = given->key ? find(map, given->key, given->hash) : NULL;
        if (slot && !slot->key) {
            *slot = *given;
            map->count++;
        }
    }
}
