/* Growable arrays in an arena. A zeroed one is empty; pushing may move the items. */
#pragma once

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

static inline void *vec_reserve(struct arena *arena, void *items, size_t count, size_t *capacity,
                                size_t item_size) {
    if (items && count < *capacity)
        return items;
    *capacity = count ? count * 2 : 4;
    void *grown = arena_array(arena, *capacity, item_size);
    return items ? memcpy(grown, items, count * item_size) : grown;
}

#define vec_push(arena, vec, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                           \
        (vec)->items =                                                                             \
            vec_reserve(arena, (vec)->items, (vec)->count, &(vec)->capacity, sizeof(pushed_));     \
        (vec)->items[(vec)->count++] = pushed_;                                                    \
    } while (0)

/* Declares `item` as a pointer to each element in turn. The body must not push to `vec`. */
#define vec_each(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

/* Declares `text` as each of the strings that follow, up to the first NULL among them. */
#define each_of(text, ...)                                                                         \
    for (const char *const *text##_at = (const char *const[]){__VA_ARGS__, NULL}, *text;           \
         (text = *text##_at); text##_at++)

#define vec_sort(vec, compare)                                                                     \
    do {                                                                                           \
        if ((vec)->count > 1)                                                                      \
            qsort((void *)(vec)->items, (vec)->count, sizeof(*(vec)->items), compare);             \
    } while (0)
