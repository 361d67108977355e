/* A failure of the tool or of its input, passed up and printed once by the command line. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct error {
    struct arena *arena;
    const char *message;
    bool past_limit; /* the input may be sound, and is only too much for us */
};

void error_record(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Both record a message and yield false, so that a caller can `return error_set(...)`. */
#define error_set(error, ...) (error_record(error, __VA_ARGS__), false)
#define error_wrap(error, context) error_set(error, "%s: %s", context, (error)->message)
