/* cmocka, with an arena as each test's state and a seeded generator. */
#pragma once

#include "base/arena.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static inline int unit_set_up(void **state) {
    *state = arena_new();
    return 0;
}

static inline int unit_tear_down(void **state) {
    arena_free(*state);
    return 0;
}

#define UNIT_TEST(function) cmocka_unit_test_setup_teardown(function, unit_set_up, unit_tear_down)

static inline uint32_t unit_random(uint64_t *seed, uint32_t below) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % below;
}

/* Up to `longest` characters from `alphabet`. */
static inline char *unit_random_text(struct arena *arena, uint64_t *seed, const char *alphabet,
                                     uint32_t longest) {
    uint32_t length = unit_random(seed, longest + 1),
             choices = (uint32_t)__builtin_strlen(alphabet);
    char *text = arena_alloc(arena, length + 1);
    for (uint32_t i = 0; i < length; i++)
        text[i] = alphabet[unit_random(seed, choices)];
    return text;
}
