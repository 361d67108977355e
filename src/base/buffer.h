/* A growing string. Start with `struct buffer text = {.arena = arena};`. */
#pragma once

#include "base/arena.h"

struct buffer {
    struct arena *arena;
    char *bytes;
    size_t length, capacity;
};

void buffer_append(struct buffer *buffer, const char *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char byte);
void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The contents, NUL-terminated. */
const char *buffer_text(const struct buffer *buffer) __attribute__((returns_nonnull));
