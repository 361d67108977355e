#include "base/map.h"

#include "base/str.h"

struct map_slot {
    const char *key;
    const void *value;
    uint64_t hash;
};

/* The two halves of a product, in which every bit of each factor has a say. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    __extension__ unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Eight bytes at a step, since most keys are long paths. The last step overlaps the one before. */
static uint64_t hash_of(const char *key, size_t length) {
    uint64_t hash = length, word = 0;
    if (length < sizeof word) {
        while (*key)
            word = word << 8 | (unsigned char)*key++;
        return mix(0, mix(hash, word));
    }
    for (size_t at = 0; at < length - sizeof word; at += sizeof word) {
        memcpy(&word, key + at, sizeof word);
        hash = mix(hash, word);
    }
    memcpy(&word, key + length - sizeof word, sizeof word);
    return mix(0, mix(hash, word));
}

static struct map_slot *find(const struct map *map, const char *key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

void *map_get(const struct map *map, const char *key) {
    return map->count ? (void *)find(map, key, hash_of(key, strlen(key)))->value : NULL;
}

static void grow(struct map *map) {
    enum { FIRST_CAPACITY = 16, SMALL = 256 };
    struct map old = *map;
    /* A scan makes thousands of small maps, and each step leaves its slots behind. */
    size_t factor = old.capacity < SMALL ? 4 : 2;
    map->capacity = old.capacity ? old.capacity * factor : FIRST_CAPACITY;
    map->slots = arena_array(map->arena, map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void map_put(struct map *map, const char *key, const void *value) {
    if (map->count * 2 >= map->capacity)
        grow(map);
    size_t length = strlen(key);
    uint64_t hash = hash_of(key, length);
    struct map_slot *slot = find(map, key, hash);
    if (!slot->key) {
        *slot = (struct map_slot){.key = str_slice(map->arena, key, length), .hash = hash};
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
