#include "buildfile/pkgconfig.h"

bool pc_parse(struct arena *arena, const char *path, const char *text, struct pc_file *file,
              struct flaws *flaws) {
    struct map values = {.arena = arena};
    map_put(&values, "pcfiledir", path_dir(arena, path));
    map_put(&values, "pc_sysrootdir", "");
    struct source_lines lines = source_lines(arena, text);
    vec_each (line, &lines) {
        const char *content = str_until(arena, line->text, "#"), *sign = strpbrk(content, "=:");
        /* pkg-config passes over a line that is neither a variable nor a field. */
        if (!sign)
            continue;
        struct setting setting = {.name = str_trim(arena, str_until(arena, content, "=:")),
                                  .value =
                                      settings_expand(arena, &values, str_trim(arena, sign + 1)),
                                  .line = line->number};
        if (!setting.value)
            return source_flaw(arena, flaws, (struct site){path, line->number},
                               "a value grows past the limit of 64 KiB");
        if (*sign == '=')
            map_put(&values, setting.name, setting.value);
        else
            setting.name = str_lower(arena, setting.name);
        vec_push(arena, *sign == '=' ? &file->variables : &file->fields, setting);
    }
    return file->fields.count ||
           source_flaw(arena, flaws, (struct site){path, 1}, "it has none of a .pc file's fields");
}

struct strings pc_required(struct arena *arena, const char *field) {
    static const char gaps[] = " \t,", operators[] = "<>=!";
    struct strings names = {0};
    while (*(field += strspn(field, gaps))) {
        size_t comparison = strspn(field, operators);
        field += comparison;
        field += strspn(field, " \t");
        const char *word = str_until(arena, field, comparison ? gaps : " \t,<>=!");
        field += strlen(word);
        if (!comparison)
            vec_push(arena, &names, word);
    }
    return names;
}
