/* Immutable byte strings and lists of them. */
#pragma once

#include "base/vec.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

struct strings {
    const char **items;
    size_t count, capacity;
};

char *str_copy(struct arena *arena, const char *text);
char *str_slice(struct arena *arena, const char *start, size_t length);
char *str_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
char *str_vformat(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), returns_nonnull));

/* NULL equals nothing, not even NULL, and starts, ends and contains nothing. */
bool str_equal(const char *a, const char *b);
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
bool str_contains(const char *text, const char *part);
/* Whether `text` holds `word`, and not only as a part of a longer name such as my-word or word_2.
 */
bool str_has_word(const char *text, const char *word);
bool str_is_whole_word(const char *text, const char *start, const char *end);
bool str_is_word_byte(char byte);
/* Shell wildcards, where `*` also matches a slash. */
bool str_glob(const char *text, const char *pattern);

/* What follows `prefix`, or NULL when `text` does not start with it. */
const char *str_after(const char *text, const char *prefix);
/* What precedes the first of `stops`, or all of `text`. */
char *str_until(struct arena *arena, const char *text, const char *stops);
char *str_trim(struct arena *arena, const char *text);
char *str_lower(struct arena *arena, const char *text);
char *str_upper(struct arena *arena, const char *text);
char *str_replace(struct arena *arena, const char *text, const char *old, const char *with);
/* `text` less every byte in `unwanted`. */
char *str_without(struct arena *arena, const char *text, const char *unwanted);

/* True when all of `text` is a decimal number that fits. */
bool str_to_number(const char *text, int64_t *number);

/* Splits at each of `separators`, keeping empty parts. NULL gives an empty list. */
struct strings str_split(struct arena *arena, const char *text, const char *separators);
/* The same without empty parts. */
struct strings str_words(struct arena *arena, const char *text, const char *separators);

/* Edits between two words, counting a swap of neighbours as one and ignoring case. */
size_t str_distance(const char *a, const char *b);

char *strings_join(struct arena *arena, const struct strings *list, const char *separator);
void strings_extend(struct arena *arena, struct strings *list, const struct strings *more);
bool strings_contain(const struct strings *list, const char *text);
bool str_contains_any(const char *text, const struct strings *parts);
/* Whether `text` matches one of the wildcard patterns. */
bool strings_match(const struct strings *patterns, const char *text);
/* Appends `text` unless it is there already, in linear time. Returns whether it was new. */
bool strings_add_unique(struct arena *arena, struct strings *list, const char *text);
void strings_sort(struct strings *list);
/* The entry that `typed` is probably a slip for, or NULL. */
const char *strings_closest(const struct strings *list, const char *typed);
/* "; did you mean 'x'?" for the closest entry, or an empty string. */
const char *strings_suggest(struct arena *arena, const struct strings *list, const char *typed);

/* A list of the arguments, for a loop or a look-up within the enclosing block. */
#define STRINGS(...)                                                                               \
    (&(const struct strings){(const char *[]){__VA_ARGS__},                                        \
                             COUNT_OF(((const char *[]){__VA_ARGS__})), 0})
