#include "base/str.h"

#include "base/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

char *str_slice(struct arena *arena, const char *start, size_t length) {
    return memcpy(arena_alloc(arena, length + 1), start, length);
}

char *str_copy(struct arena *arena, const char *text) {
    return text ? str_slice(arena, text, strlen(text)) : NULL;
}

char *str_vformat(struct arena *arena, const char *format, va_list arguments) {
    char first_try[512];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    size_t size = length < 0 ? 0 : (size_t)length;
    char *text = arena_alloc(arena, size + 1);
    if (size < sizeof first_try)
        memcpy(text, first_try, size);
    else
        vsnprintf(text, size + 1, format, again);
    va_end(again);
    return text;
}

char *str_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = str_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

bool str_equal(const char *a, const char *b) {
    return a && b && *a == *b && (a == b || strcmp(a, b) == 0);
}

const char *str_after(const char *text, const char *prefix) {
    if (!text || (*prefix && *text != *prefix))
        return NULL;
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool str_starts(const char *text, const char *prefix) {
    return str_after(text, prefix) != NULL;
}

bool str_ends(const char *text, const char *suffix) {
    size_t length = text ? strlen(text) : 0, tail = strlen(suffix);
    return text && length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool str_contains(const char *text, const char *part) {
    return text && strstr(text, part);
}

bool str_is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '+';
}

/* The "n" of a line break that is escaped, as in JSON, belongs to no word. */
bool str_is_whole_word(const char *text, const char *start, const char *end) {
    bool escaped = start - text > 1 && start[-2] == '\\';
    return (start == text || !str_is_word_byte(start[-1]) || escaped) && !str_is_word_byte(*end);
}

bool str_has_word(const char *text, const char *word) {
    for (const char *at = strstr(text, word); at && *word; at = strstr(at + 1, word))
        if (str_is_whole_word(text, at, at + strlen(word)))
            return true;
    return false;
}

bool str_glob(const char *text, const char *pattern) {
    if (!text)
        return false;
    /* Most patterns fail on their literal start, and fnmatch is slow to find that out. */
    for (; *pattern != '*' && *pattern != '?' && *pattern != '[' && *pattern != '\\';
         pattern++, text++)
        if (*text != *pattern || !*text)
            return *text == *pattern;
    /* The usual rest is one star, or a star and a literal that the text must hold. */
    if (*pattern == '*') {
        size_t literal = strcspn(pattern + 1, "*?[\\");
        if (!pattern[1 + literal])
            return str_ends(text, pattern + 1);
        if (!memmem(text, strlen(text), pattern + 1, literal))
            return false;
    }
    return fnmatch(pattern, text, 0) == 0;
}

char *str_until(struct arena *arena, const char *text, const char *stops) {
    return str_slice(arena, text, strcspn(text, stops));
}

char *str_trim(struct arena *arena, const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return str_slice(arena, text, length);
}

char *str_lower(struct arena *arena, const char *text) {
    char *lower = str_slice(arena, text, strlen(text));
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

char *str_upper(struct arena *arena, const char *text) {
    char *upper = str_slice(arena, text, strlen(text));
    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return upper;
}

char *str_replace(struct arena *arena, const char *text, const char *old, const char *with) {
    struct buffer result = {.arena = arena};
    while (*old) {
        const char *hit = strstr(text, old);
        if (!hit)
            break;
        buffer_append(&result, text, (size_t)(hit - text));
        buffer_add(&result, with);
        text = hit + strlen(old);
    }
    buffer_add(&result, text);
    return result.bytes;
}

char *str_without(struct arena *arena, const char *text, const char *unwanted) {
    char *kept = arena_alloc(arena, strlen(text) + 1), *end = kept;
    for (; *text; text++)
        if (!strchr(unwanted, *text))
            *end++ = *text;
    return kept;
}

bool str_to_number(const char *text, int64_t *number) {
    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    char *end;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (*end || errno)
        return false;
    *number = parsed;
    return true;
}

static struct strings split(struct arena *arena, const char *text, const char *separators,
                            bool keep_empty) {
    struct strings parts = {0};
    while (text) {
        size_t length = strcspn(text, separators);
        if (length || keep_empty)
            vec_push(arena, &parts, str_slice(arena, text, length));
        text = text[length] ? text + length + 1 : NULL;
    }
    return parts;
}

struct strings str_split(struct arena *arena, const char *text, const char *separators) {
    return split(arena, text, separators, true);
}

struct strings str_words(struct arena *arena, const char *text, const char *separators) {
    return split(arena, text, separators, false);
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

size_t str_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST || columns > LONGEST)
        return strcmp(a, b) ? LONGEST : 0;
    unsigned char cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j)
                best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = least(best, cost[i - 2][j - 2] + (size_t)1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

char *strings_join(struct arena *arena, const struct strings *list, const char *separator) {
    struct buffer joined = {.arena = arena};
    buffer_add(&joined, "");
    vec_each (item, list) {
        buffer_add(&joined, item == list->items ? "" : separator);
        buffer_add(&joined, *item);
    }
    return joined.bytes;
}

void strings_extend(struct arena *arena, struct strings *list, const struct strings *more) {
    vec_each (text, more)
        vec_push(arena, list, *text);
}

bool strings_contain(const struct strings *list, const char *text) {
    vec_each (item, list)
        if (str_equal(*item, text))
            return true;
    return false;
}

bool str_contains_any(const char *text, const struct strings *parts) {
    vec_each (part, parts)
        if (str_contains(text, *part))
            return true;
    return false;
}

bool strings_match(const struct strings *patterns, const char *text) {
    vec_each (pattern, patterns)
        if (str_glob(text, *pattern))
            return true;
    return false;
}

bool strings_add_unique(struct arena *arena, struct strings *list, const char *text) {
    if (strings_contain(list, text))
        return false;
    vec_push(arena, list, text);
    return true;
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list) {
    vec_sort(list, by_bytes);
}

const char *strings_closest(const struct strings *list, const char *typed) {
    const char *closest = NULL;
    size_t best = least(strlen(typed) / 3 + 1, 3) + 1;
    vec_each (item, list) {
        size_t distance = str_distance(*item, typed);
        if (strlen(typed) >= 4 && (str_starts(*item, typed) || str_ends(*item, typed)))
            distance = least(distance, 2);
        if (distance < best && distance < strlen(typed)) {
            best = distance;
            closest = *item;
        }
    }
    return closest;
}

const char *strings_suggest(struct arena *arena, const struct strings *list, const char *typed) {
    const char *closest = strings_closest(list, typed);
    return closest ? str_format(arena, "; did you mean '%s'?", closest) : "";
}
