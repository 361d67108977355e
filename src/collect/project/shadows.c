/* A project's own headers that lose to a copy from the environment. The compiler searches -I, then
 * CPATH, then -isystem, then the variable of its language; and it drops a -I that is also one of
 * the last two. */
#include "buildfile/compile_commands.h"
#include "buildfile/words.h"
#include "collect/project/parts.h"
#include "collect/watched.h"

enum { MOST_COMPARED = 2000, DEEPEST = 4, MOST_DIRS = 65536 };

struct reading {
    struct project *project;
    const char *path;
    struct map seen; /* the compilers and directories that were examined */
};

/* A header under both directories that differs, as a path under them, or NULL. */
static const char *differing_header(const struct collector *c, const char *a, const char *b,
                                    int depth, size_t *budget) {
    const struct strings *names = fs_list(c->fs, a);
    vec_each (name, names) {
        const char *first = path_join(c->arena, a, *name), *second = path_join(c->arena, b, *name);
        if (!*budget || !strings_contain(fs_list(c->fs, b), *name))
            continue;
        --*budget;
        const char *inner = depth < DEEPEST && fs_is_dir(c->fs, first)
                                ? differing_header(c, first, second, depth + 1, budget)
                                : NULL;
        if (inner)
            return path_join(c->arena, *name, inner);
        if (strings_match(STRINGS("*.h", "*.hpp", "*.hh", "*.cuh", "*.inc"), *name) &&
            files_differ(c, first, second))
            return *name;
    }
    return NULL;
}

static void compare(struct project *project, const char *variable, const char *own,
                    struct site site, const char *reason) {
    const struct collector *c = project->collector;
    struct strings entries = str_split(c->arena, env_get_nonempty(c->env, variable), ":");
    for (size_t i = 0; i < entries.count; i++) {
        const char *dir = fs_absolute(c->fs, entries.items[i]), *name = NULL;
        /* CPATH counts as -I, so its own mention of a system directory is dropped too. */
        if (fs_same(c->fs, dir, own) && !(site.file && str_equal(variable, "CPATH")))
            return;
        size_t budget = MOST_COMPARED;
        const char *header = map_mark(&project->shadowed, str_format(c->arena, "%s:%s", dir, own))
                                 ? differing_header(c, own, dir, 0, &budget)
                                 : NULL;
        if (!header)
            continue;
        const char *product = record_text(watched_product_of(c, header, &name), "product");
        table_each (row, c->tables, "watched_headers")
            if (!product && watched_header_in(c, *row, own) && watched_header_in(c, *row, dir))
                product = record_text(*row, "product");
        FACT_ADD(c->facts, header_shadow, .product = product ? product : header,
                 .winner = path_join(c->arena, dir, header),
                 .route = str_format(c->arena, "%s, entry %zu", variable, i + 1),
                 .variable = variable, .entry = entries.items[i],
                 .vendored = path_join(c->arena, own, header),
                 .site = site.file ? site_text(c->arena, site) : NULL, .reason = reason);
    }
}

static bool lists_dir(const struct collector *c, const char *variable, const char *dir) {
    struct strings entries = str_words(c->arena, env_get(c->env, variable), ":");
    vec_each (entry, &entries)
        if (fs_same(c->fs, *entry, dir))
            return true;
    return false;
}

static void examine_dir(struct reading *reading, const struct compile_command *command,
                        const char *typed, bool is_system) {
    struct project *project = reading->project;
    const struct collector *c = project->collector;
    const char *variable = str_ends(command->file, ".c") ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH";
    const char *base = command->directory ? command->directory : project->dir;
    const char *path = *typed == '/' ? typed : path_join(command->arena, base, typed);
    if (!map_mark(&reading->seen,
                  str_format(command->arena, "%d %s %s", is_system, variable, path)))
        return;
    const char *dir = fs_tidy(c->fs, str_copy(c->arena, path));
    const struct site site = {reading->path, command->line};
    if (*typed == '/' && !project_owns(project, dir) && !path_within(dir, base))
        return;
    bool demoted = !is_system && lists_dir(c, variable, dir);
    const char *reason =
        demoted ? str_format(c->arena, "its -I is dropped, because %s lists that directory too",
                             variable)
                : "it is given by -isystem, which CPATH outranks";
    if (is_system || demoted)
        compare(project, "CPATH", dir, site, reason);
    if (demoted)
        compare(project, variable, dir, site, reason);
}

static void visit(const struct compile_command *command, void *context) {
    struct reading *reading = context;
    const struct collector *c = reading->project->collector;
    const struct strings *words = &command->words;
    bool launched = words->count > 1 && strings_contain(STRINGS("ccache", "sccache", "distcc"),
                                                        path_base(words->items[0]));
    const char *compiler = words->items[launched];
    reading->project->has_commands = true;
    if (reading->seen.count >= MOST_DIRS)
        return;
    if (map_mark(&reading->seen, compiler))
        project_names_compiler(reading->project,
                               str_ends(command->file, ".c")    ? "CC"
                               : str_ends(command->file, ".cu") ? "CUDACXX"
                                                                : "CXX",
                               str_copy(c->arena, compiler),
                               (struct site){reading->path, command->line});
    if (!env_get_nonempty(c->env, "CPATH") && !env_get_nonempty(c->env, "CPLUS_INCLUDE_PATH") &&
        !env_get_nonempty(c->env, "C_INCLUDE_PATH"))
        return;
    for (size_t at = 0; at < words->count; at++) {
        const char *system = words_option(words, &at, "-isystem"),
                   *plain = system ? NULL : words_option(words, &at, "-I");
        if (system || plain)
            examine_dir(reading, command, system ? system : plain, system != NULL);
    }
}

void project_read_commands(struct project *project, const char *path) {
    const struct collector *c = project->collector;
    struct reading reading = {project, path, {.arena = c->arena}};
    int descriptor = fs_open(c->fs, path);
    if (descriptor < 0) {
        source_read(c->fs, c->arena, path, &project->flaws);
        return;
    }
    compile_commands_read(c->arena, path, descriptor, visit, &reading, &project->flaws);
    fs_close(descriptor);
    if (reading.seen.count >= MOST_DIRS)
        source_flaw(c->arena, &project->flaws, (struct site){path, 0},
                    "it names more than the limit of 65,536 directories");
}

void project_guess_shadows(struct project *project) {
    const struct collector *c = project->collector;
    if (!env_get_nonempty(c->env, "CPATH") && !env_get_nonempty(c->env, "CPLUS_INCLUDE_PATH"))
        return;
    const struct strings *dirs = project_vendored_dirs(project);
    vec_each (dir, dirs) {
        compare(project, "CPATH", *dir, (struct site){0},
                "Bazel and CMake often give such a copy by -isystem, which CPATH outranks");
        if (lists_dir(c, "CPLUS_INCLUDE_PATH", *dir))
            compare(project, "CPLUS_INCLUDE_PATH", *dir, (struct site){0},
                    "a -I for it is dropped, because CPLUS_INCLUDE_PATH lists it too");
    }
}
