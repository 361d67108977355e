#include "snapshot/hostlist.h"

#include "base/map.h"

#include <ctype.h>

enum { MOST_DIGITS = 15 };

/* A name, split around its last number. */
struct host {
    const char *name, *prefix, *digits, *suffix;
};

static struct host split(struct arena *arena, const char *name) {
    const char *end = name + strlen(name);
    while (end > name && !isdigit((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > name && isdigit((unsigned char)start[-1]) && end - start < MOST_DIGITS)
        start--;
    return (struct host){name, str_slice(arena, name, (size_t)(start - name)),
                         str_slice(arena, start, (size_t)(end - start)), end};
}

static int by_stem(const struct host *a, const struct host *b) {
    int order = strcmp(a->prefix, b->prefix);
    order = order ? order : strcmp(a->suffix, b->suffix);
    return order ? order : !*a->digits - !*b->digits;
}

static int by_stem_and_number(const void *left, const void *right) {
    const struct host *a = left, *b = right;
    int order = by_stem(a, b);
    order = order ? order : (int)strlen(a->digits) - (int)strlen(b->digits);
    return order ? order : strcmp(a->digits, b->digits);
}

/* A range's numbers are padded to the width of its first. */
static bool continues(struct arena *arena, const struct host *previous, const struct host *next) {
    return str_equal(next->digits, str_format(arena, "%0*lld", (int)strlen(previous->digits),
                                              strtoll(previous->digits, NULL, 10) + 1));
}

static const char *fold_numbers(struct arena *arena, const struct host *first,
                                const struct host *end) {
    struct strings ranges = {0};
    for (const struct host *start = first, *last; start < end; start = last + 1) {
        for (last = start; last + 1 < end && continues(arena, last, last + 1);)
            last++;
        vec_push(arena, &ranges,
                 last == start ? start->digits
                               : str_format(arena, "%s-%s", start->digits, last->digits));
    }
    return str_format(arena, "%s[%s]%s", first->prefix, strings_join(arena, &ranges, ","),
                      first->suffix);
}

const char *hostlist_fold(struct arena *arena, const struct strings *names, size_t *distinct) {
    VEC(struct host) hosts = {0};
    struct map seen = {.arena = arena};
    struct strings folded = {0};
    vec_each (name, names)
        if (map_mark(&seen, *name))
            vec_push(arena, &hosts, split(arena, *name));
    vec_sort(&hosts, by_stem_and_number);
    for (size_t start = 0, end; start < hosts.count; start = end) {
        for (end = start + 1;
             end < hosts.count && !by_stem(&hosts.items[start], &hosts.items[end]);)
            end++;
        vec_push(arena, &folded,
                 end - start == 1 ? hosts.items[start].name
                                  : fold_numbers(arena, hosts.items + start, hosts.items + end));
    }
    *distinct = hosts.count;
    return strings_join(arena, &folded, ",");
}
