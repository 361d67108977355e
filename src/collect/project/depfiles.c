/* Depfiles say which headers the objects were really compiled with. */
#include "buildfile/depfile.h"
#include "collect/project/parts.h"
#include "collect/watched.h"

enum { MOST_DEPFILES = 2000, MOST_DIRS = 4000, DEEPEST = 8 };

struct use {
    const char *path, *site;
};

struct search {
    struct project *project;
    const char *build;
    size_t files, dirs;
    struct map first_uses; /* by the header's name */
};

static void compare_with_vendored(struct search *search, const struct record *product,
                                  const char *name, struct use use) {
    const struct collector *c = search->project->collector;
    const struct strings *dirs = project_vendored_dirs(search->project);
    facts_each (known, header_shadow, c->facts)
        if (str_equal(known->product, record_text(product, "product")))
            return;
    vec_each (dir, dirs) {
        const char *own = path_join(c->arena, *dir, name);
        if (fs_exists(c->fs, own) && fs_exists(c->fs, use.path) && files_differ(c, own, use.path))
            FACT_ADD(
                c->facts, header_shadow, .product = record_text(product, "product"),
                .winner = use.path, .route = use.site, .vendored = own,
                .reason =
                    "an object was compiled with the other copy, and stays so until it is rebuilt");
    }
}

static void note_use(struct search *search, const char *typed, struct site site) {
    const struct collector *c = search->project->collector;
    const char *name = NULL;
    const struct record *product =
        str_ends(typed, ".h") ? watched_product_of(c, typed, &name) : NULL;
    if (!product || *typed != '/' || !map_mark(&search->first_uses, typed))
        return;
    struct use use = {fs_tidy(c->fs, str_copy(c->arena, typed)), site_text(c->arena, site)};
    const struct use *first = map_get(&search->first_uses, name);
    if (!first)
        map_put(&search->first_uses, name, arena_copy(c->arena, &use, sizeof use));
    else if (files_differ(c, first->path, use.path))
        FACT_ADD(c->facts, header_mix, .product = record_text(product, "product"),
                 .first = first->path, .first_site = first->site, .second = use.path,
                 .second_site = use.site);
    if (record_flag(product, "vendored") && !path_within(use.path, search->build))
        compare_with_vendored(search, product, name, use);
}

static void read_depfile(struct search *search, const char *path) {
    const struct collector *c = search->project->collector;
    struct arena *scratch = arena_new();
    const char *text =
        fs_stat(c->fs, path)->size <= SOURCE_LARGEST ? fs_read_text(c->fs, scratch, path) : NULL;
    bool of_interest = false;
    table_each (product, c->tables, "watched_headers") {
        const struct strings *headers = record_list(*product, "headers");
        vec_each (header, headers)
            of_interest |= str_contains(text, *header);
    }
    struct source_lines paths = depfile_parse(scratch, of_interest ? text : NULL);
    vec_each (each, &paths)
        note_use(search, each->text, (struct site){path, each->number});
    arena_free(scratch);
}

static void walk(struct search *search, const char *dir, int depth) {
    const struct collector *c = search->project->collector;
    const struct fs_entries *entries = fs_entries(c->fs, dir);
    vec_each (entry, entries) {
        if (entry->type == FS_FILE && str_ends(entry->name, ".d") &&
            ++search->files <= MOST_DEPFILES)
            read_depfile(search, path_join(c->arena, dir, entry->name));
        else if (entry->type == FS_DIRECTORY && depth && *entry->name != '.' &&
                 ++search->dirs <= MOST_DIRS)
            walk(search, path_join(c->arena, dir, entry->name), depth - 1);
    }
}

void project_read_depfiles(struct project *project, const char *build) {
    const struct collector *c = project->collector;
    struct search search = {project, build, .first_uses.arena = c->arena};
    walk(&search, build,
         fs_exists(c->fs, path_join(c->arena, build, "CMakeCache.txt")) ? DEEPEST : 0);
    if (search.files)
        FACT_ADD(c->facts, build_file, .path = build, .form = "depfiles");
    if (search.files > MOST_DEPFILES || search.dirs > MOST_DIRS)
        facts_not_checked(c->facts, str_format(c->arena, "some depfiles in %s", build),
                          "only the first 2,000 in 4,000 directories are read");
}
