#include "buildfile/settings.h"

#include "base/buffer.h"
#include "buildfile/words.h"

enum { LONGEST_VALUE = 64 << 10 };
static const char NAME_BYTES[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

static const char *unquote(struct arena *arena, const char *value) {
    size_t length = strlen(value);
    bool quoted = length > 1 && strchr("\"'", *value) && value[length - 1] == *value;
    return quoted ? str_slice(arena, value + 1, length - 2) : value;
}

struct settings settings_parse(struct arena *arena, const char *text) {
    struct settings settings = {0};
    struct source_lines lines = source_lines(arena, text);
    vec_each (line, &lines) {
        const char *equals = strchr(line->text, '=');
        if (equals && *line->text != '#')
            vec_push(arena, &settings,
                     (struct setting){.name = str_trim(arena, str_until(arena, line->text, "=")),
                                      .value = unquote(arena, str_trim(arena, equals + 1)),
                                      .line = line->number});
    }
    return settings;
}

const char *settings_expand(struct arena *arena, const struct map *values, const char *text) {
    struct buffer expanded = {.arena = arena};
    while (*text) {
        bool braced = str_starts(text, "${");
        const char *name = text + 1 + braced;
        size_t length = *text != '$' ? 0 : braced ? strcspn(name, "}$") : strspn(name, NAME_BYTES);
        const char *value = length && (!braced || name[length] == '}')
                                ? map_get(values, str_slice(arena, name, length))
                                : NULL;
        if (value)
            buffer_add(&expanded, value);
        else
            buffer_add_char(&expanded, *text);
        text = value ? name + length + braced : text + 1;
        if (expanded.length > LONGEST_VALUE)
            return NULL;
    }
    return buffer_text(&expanded);
}

struct settings settings_parse_shell(struct arena *arena, const char *text) {
    struct settings settings = {0};
    struct map values = {.arena = arena};
    int64_t number = 1;
    for (const char *line = text; line && *line;
         line = str_after(strchr(line, '\n'), "\n"), number++) {
        size_t indent = strspn(line, " \t"), length = strspn(line + indent, NAME_BYTES);
        if (!length || line[indent + length] != '=')
            continue;
        struct strings words = {0};
        /* An indented one is under a condition, and an empty one is mostly filled in later. */
        bool plain = !indent && words_split(arena, str_until(arena, line, "\n"), true, &words) &&
                     words.count == 1;
        const char *name = str_slice(arena, line + indent, length),
                   *value =
                       plain ? settings_expand(arena, &values, words.items[0] + length + 1) : NULL;
        map_put(&values, name, value && *value ? value : "$?");
        if (value)
            vec_push(arena, &settings,
                     (struct setting){.name = name, .value = value, .line = number});
    }
    return settings;
}

struct settings settings_parse_cache(struct arena *arena, const char *path, const char *text,
                                     struct flaws *flaws) {
    struct settings settings = {0};
    struct strings lines = str_split(arena, text, "\n");
    bool flawed = false;
    vec_each (raw, &lines) {
        const char *line = str_trim(arena, *raw);
        int64_t number = raw - lines.items + 1;
        if (!*line || *line == '#' || str_starts(line, "//"))
            continue;
        const char *name_end = *line == '"' ? strchr(line + 1, '"') : line;
        const char *equals = name_end ? strchr(name_end, '=') : NULL;
        if (!equals) {
            if (!flawed)
                source_flaw(arena, flaws, (struct site){path, number}, "expected NAME:TYPE=value");
            flawed = true;
            continue;
        }
        const char *colon = memchr(name_end, ':', (size_t)(equals - name_end));
        const char *name = str_slice(arena, line, (size_t)((colon ? colon : equals) - line));
        vec_push(arena, &settings,
                 (struct setting){unquote(arena, str_trim(arena, name)),
                                  unquote(arena, str_trim(arena, equals + 1)),
                                  colon ? str_trim(arena, str_until(arena, colon + 1, "=")) : NULL,
                                  number});
    }
    return settings;
}

const struct setting *settings_find(const struct settings *settings, const char *name) {
    for (size_t i = settings->count; i--;)
        if (str_equal(settings->items[i].name, name))
            return &settings->items[i];
    return NULL;
}

const char *settings_value(const struct settings *settings, const char *name) {
    const struct setting *setting = settings_find(settings, name);
    return setting ? setting->value : NULL;
}
