/* Memory with one lifetime: everything taken from an arena is freed with it. */
#pragma once

#include <stddef.h>

struct arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
/* Has it grow in huge pages from now on, as it would by itself after the first megabytes. */
void arena_expect_megabytes(struct arena *arena);

/* Zeroed memory, aligned for any type. Running out of memory ends the program with status 2. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_array(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *source, size_t size)
    __attribute__((returns_nonnull));

/* Calls `release(resource)` when the arena is freed, for what a library allocated. */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);

/* Passes a library's allocation through, or ends the program if it failed. */
void *arena_require(void *allocation) __attribute__((returns_nonnull));

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
