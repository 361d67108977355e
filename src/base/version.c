#include "base/version.h"

#include <ctype.h>

static const char DIGITS[] = "0123456789";

static int compare_numbers(const char **a, const char **b) {
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    size_t a_length = strspn(*a, DIGITS), b_length = strspn(*b, DIGITS);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    int order = strncmp(*a, *b, a_length);
    *a += a_length;
    *b += b_length;
    return order;
}

static bool only_zero_parts(const char *rest) {
    return !*rest || (*rest == '.' && !rest[strspn(rest, ".0")]);
}

int version_compare(const char *a, const char *b) {
    while (*a && *b) {
        int order;
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b))
            order = compare_numbers(&a, &b);
        else
            order = (unsigned char)*a++ - (unsigned char)*b++;
        if (order)
            return order;
    }
    return (int)!only_zero_parts(a) - (int)!only_zero_parts(b);
}

static int by_version(const void *a, const void *b) {
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    int order = version_compare(left, right);
    return order ? order : strcmp(left, right);
}

void versions_sort(struct strings *versions) {
    vec_sort(versions, by_version);
}

const char *version_prefix(struct arena *arena, const char *version, size_t parts) {
    size_t length = 0;
    while (version[length] && (version[length] != '.' || --parts))
        length++;
    return str_slice(arena, version, length);
}

const char *version_find(struct arena *arena, const char *text) {
    const char *start = text ? strpbrk(text, DIGITS) : NULL;
    if (!start)
        return NULL;
    size_t length = strspn(start, "0123456789.");
    while (start[length - 1] == '.')
        length--;
    return str_slice(arena, start, length);
}
