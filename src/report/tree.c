#include "report/tree.h"

#include "base/map.h"
#include "base/path.h"

struct children {
    VEC(const struct fact_library *) libraries;
    bool drawn;
};

static void draw_library(struct page *page, const struct fact_library *library) {
    struct arena *arena = page->text.arena;
    page_write(page, library->path ? INK_PLAIN : INK_RED, library->name);
    if (!library->path) {
        page_write(page, INK_RED, " not found");
    } else {
        if (!str_equal(library->path, library->name))
            page_write(page, INK_PLAIN, str_format(arena, " => %s", library->path));
        page_write(page, INK_FAINT,
                   str_format(arena, " [%s%s]",
                              str_equal(library->via, "dlopen") ? "opened later; " : "",
                              library->route));
        if (str_equal(library->state, "refused"))
            page_write(page, INK_RED, " refused");
    }
    page_end_line(page);
}

static void draw_children(struct page *page, const struct map *families, const char *parent,
                          const char *prefix) {
    struct children *children = map_get(families, parent);
    if (!children || children->drawn)
        return;
    children->drawn = true;
    vec_each (library, &children->libraries) {
        bool last = library + 1 == children->libraries.items + children->libraries.count;
        page_write(page, INK_FAINT,
                   str_format(page->text.arena, "%s%s", prefix, last ? "`-- " : "|-- "));
        draw_library(page, *library);
        if ((*library)->path)
            draw_children(page, families, (*library)->path,
                          str_format(page->text.arena, "%s%s", prefix, last ? "    " : "|   "));
    }
}

static void draw_root(struct page *page, const struct map *families, const char *path,
                      const char *title) {
    page_write(page, INK_BOLD, title);
    page_end_line(page);
    draw_children(page, families, path, "");
}

void tree_draw(struct page *page, const struct facts *facts, const struct fact_target *target) {
    struct arena *arena = page->text.arena;
    struct map families = {.arena = arena};
    facts_each (library, library, facts) {
        if (!str_equal(library->scope, target->scope))
            continue;
        const char *parent = library->needed_by ? library->needed_by : "";
        struct children *children = map_get(&families, parent);
        if (!children)
            map_put(&families, parent, children = ARENA_NEW(arena, struct children));
        vec_push(arena, &children->libraries, library);
    }
    page_gap(page);
    draw_root(page, &families, target->scope, target->scope);
    const char *host = target->host ? target->host : "";
    if (map_get(&families, host))
        draw_root(page, &families, host,
                  str_format(arena, "already in its host, %s",
                             target->host ? target->host : "a plain C program"));
}
