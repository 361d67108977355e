#include "report/inventory.h"

#include "base/map.h"
#include "base/path.h"

/* With more targets than this, those that load are only counted. */
enum { FEW_TARGETS = 10, DETAIL_COLUMN = 10 };

static void draw_section(struct page *page, const char *title, const struct grid *grid) {
    if (grid->cells.count <= grid->width)
        return;
    page_gap(page);
    page_write(page, INK_BOLD, title);
    page_end_line(page);
    page_grid(page, grid);
}

static void draw_target(struct page *page, const struct fact_target *target, bool in_detail) {
    struct arena *arena = page->text.arena;
    bool loads = str_equal(target->verdict, "loads"), fails = str_equal(target->verdict, "fails");
    page_write(page,
               loads   ? INK_GREEN
               : fails ? INK_RED
                       : INK_YELLOW,
               loads                               ? "loads"
               : fails                             ? "fails"
               : str_equal(target->role, "object") ? "object"
                                                   : "unknown");
    page_pad(page, DETAIL_COLUMN);
    page_write(page, INK_PLAIN, target->scope);
    page_end_line(page);
    if (!in_detail)
        return;
    const char *how = str_equal(target->role, "program")
                          ? "a program"
                          : str_format(arena, "dlopened by %s",
                                       target->host ? target->host : "a plain C program");
    if (target->glibc)
        page_entry(page, "as", DETAIL_COLUMN,
                   str_format(arena, "%s, under glibc %s", how, target->glibc));
    vec_each (assumption, &target->assumptions)
        page_entry(page, "assumed", DETAIL_COLUMN, *assumption);
}

static void draw_targets(struct page *page, const struct facts *facts) {
    size_t total = facts->of_kind[KIND_target].count, loading = 0;
    page_gap(page);
    facts_each (target, target, facts) {
        bool loads = str_equal(target->verdict, "loads");
        loading += loads;
        if (total <= FEW_TARGETS || !loads)
            draw_target(page, target, total <= FEW_TARGETS);
    }
    if (total > FEW_TARGETS) {
        page_write(page, INK_BOLD,
                   str_format(page->text.arena, "%zu of %zu files load", loading, total));
        page_end_line(page);
    }
}

static void draw_toolkits(struct page *page, const struct facts *facts) {
    struct arena *arena = page->text.arena;
    struct grid grid = {.width = 4};
    GRID_ROW(arena, &grid, "name", "version", "root", "in use");
    facts_each (toolkit, toolkit, facts)
        GRID_ROW(arena, &grid, toolkit->name, toolkit->version, toolkit->root,
                 toolkit->in_use ? str_format(arena, "yes (%s)",
                                              strings_join(arena, &toolkit->selected_by, ", "))
                                 : "no");
    draw_section(page, "Toolkits", &grid);
}

void inventory_draw(struct page *page, const struct facts *facts) {
    draw_targets(page, facts);
    draw_toolkits(page, facts);
}
