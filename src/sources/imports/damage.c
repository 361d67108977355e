/* Holds a distribution's files against its RECORD. People patch, strip and prune what they have
 * installed, so a difference counts only where it bears on a failure. */
#include "sources/imports/imports.h"
#include "sources/log/log.h"
#include "sources/python/installer.h"

#include <errno.h>

struct damaged_file {
    const char *path, *recorded;
    const char *state;
};

typedef VEC(struct damaged_file) damaged_files;

static bool is_library(const char *path) {
    return strings_match(STRINGS("*.so", "*.so.*"), path_base(path));
}

/* NULL for a sound file. A stripped library is smaller too, but its segments are whole. */
static const char *state_of(const struct collector *c, const char *path, int64_t recorded_size) {
    const struct fs_stat *seen = fs_stat(c->fs, path);
    if (seen->error == ENOENT) {
        /* An image may keep only the compiled form of its modules. */
        bool is_compiled = fs_exists(c->fs, str_format(c->arena, "%sc", path));
        return is_compiled ? NULL : "missing";
    }
    if (seen->error || recorded_size <= 0 || seen->size >= (uint64_t)recorded_size)
        return NULL;
    if (!seen->size)
        return "empty";
    const struct elf_file *file = is_library(path) ? elf_open(c->loader->files, path) : NULL;
    return file && file->damage == DAMAGE_TRUNCATED ? "cut short" : NULL;
}

static bool is_code(const char *recorded) {
    if (strings_match(STRINGS("/*", "../*", "*/test/*", "*/tests/*"), recorded))
        return false;
    return str_ends(recorded, ".py") || is_library(recorded) || str_contains(recorded, "/bin/");
}

/* Among the recorded files whose path contains `part`. */
static damaged_files find_damaged(const struct collector *c,
                                  const struct python_distribution *distribution,
                                  const char *part) {
    struct python_files recorded = python_recorded_files(distribution, part);
    damaged_files damaged = {0};
    vec_each (file, &recorded) {
        if (!is_code(file->path) || str_contains(file->path, "/__pycache__/"))
            continue;
        const char *path = path_join(c->arena, distribution->entry->dir, file->path);
        const char *state = state_of(c, path, file->size);
        if (state)
            vec_push(c->arena, &damaged, (struct damaged_file){path, file->path, state});
    }
    return damaged;
}

const char *damage_reinstall_command(const struct collector *c,
                                     const struct python_distribution *distribution) {
    /* No installer replaces a copy that PYTHONPATH brings in. */
    if (distribution->entry->origin != PYTHON_FROM_SITE)
        return NULL;
    struct installer installer = installer_of(c, python_packages(c), distribution);
    if (installer.is_conda)
        return installer_rewrite_owners(&installer,
                                        path_join(c->arena, distribution->info, "METADATA"));
    /* The index has no such build. */
    const char *origin = path_join(c->arena, distribution->info, "direct_url.json");
    if (strchr(distribution->version, '+') || fs_exists(c->fs, origin))
        return NULL;
    return installer_reinstall(&installer, STRINGS(installed_pin(c->arena, distribution)));
}

/* pip renames a directory to ~orch while it replaces it, and removes it only at the end. */
static const char *find_leftover(const struct collector *c,
                                 const struct python_distribution *distribution,
                                 const char *recorded) {
    const char *top = str_until(c->arena, recorded + 1, "/");
    const char *moved = str_format(c->arena, "%s/~%s", distribution->entry->dir, top);
    return fs_is_dir(c->fs, moved) ? moved : NULL;
}

static bool is_reported(const struct collector *c, const struct python_distribution *distribution) {
    facts_each (known, damaged_package, c->facts)
        if (str_equal(known->package, distribution->name) && !known->scope)
            return true;
    return false;
}

static struct fact_damaged_package *add_damage(const struct collector *c,
                                               const struct python_distribution *distribution,
                                               struct damaged_file file, const char *effect,
                                               const char *scope) {
    size_t count = c->trial ? 1 : find_damaged(c, distribution, "").count;
    return FACT_ADD(c->facts, damaged_package, .package = distribution->name,
                    .version = distribution->version, .path = file.path,
                    .name = path_base(file.path), .state = file.state, .effect = effect,
                    .scope = scope, .others = count ? (int64_t)count - 1 : 0,
                    .leftover = find_leftover(c, distribution, file.recorded),
                    .command = damage_reinstall_command(c, distribution));
}

static void judge_top_level(const struct collector *c,
                            const struct python_distribution *distribution, const char *module) {
    const char *relative = path_join(c->arena, module, "__init__.py");
    const char *path = path_join(c->arena, distribution->entry->dir, relative);
    /* This spares a healthy package the reading of its RECORD. */
    if (fs_stat(c->fs, path)->size || is_reported(c, distribution))
        return;
    damaged_files damaged = find_damaged(c, distribution, relative);
    vec_each (file, &damaged)
        if (str_equal(file->path, path))
            add_damage(c, distribution, *file, "import", NULL);
}

void damage_find_gutted(const struct collector *c) {
    const struct python_installed *installed = python_packages(c);
    vec_each (each, &installed->all) {
        const struct record *row =
            table_match(c->tables, "gpu_packages", "distributions", (*each)->name);
        if (!(*each)->shadowed_by && record_text(row, "module"))
            judge_top_level(c, *each, record_text(row, "module"));
    }
}

/* A library that the loader misses or refuses, and that `owner` should have. */
static void judge_library(const struct collector *c, const struct python_distribution *owner,
                          const char *name, const char *scope) {
    if (!owner || is_reported(c, owner))
        return;
    damaged_files damaged = find_damaged(c, owner, path_base(name));
    vec_each (file, &damaged)
        if (str_equal(path_base(file->path), path_base(name)))
            add_damage(c, owner, *file, "library", scope);
}

static void judge_failed_loads(const struct collector *c) {
    const struct python_installed *installed = python_packages(c);
    facts_each (refused, refused_file, c->facts)
        judge_library(c, python_file_owner(installed, refused->path), refused->path,
                      refused->scope);
    facts_each (missing, missing_library, c->facts)
        if (missing->needed_by)
            judge_library(c, python_file_owner(installed, missing->needed_by), missing->name,
                          missing->scope);
    facts_each (library, package_library, c->facts)
        if (library->scope && str_equal(library->stage, "import"))
            judge_library(c, python_file_owner(installed, library->scope), library->name,
                          library->scope);
}

/* Whether the file is that module, or lies in that package. */
static bool makes_up(struct arena *arena, const char *relative, const char *module) {
    const char *rest = module ? str_after(relative, str_replace(arena, module, ".", "/")) : NULL;
    return str_starts(rest, ".") || str_starts(rest, "/__init__.");
}

static bool is_logged(const struct collector *c, const struct import_error *error,
                      const struct damaged_file *file) {
    const char *relative = file->recorded;
    const char *submodule =
        error->module ? str_format(c->arena, "%s.%s", error->module, error->name) : NULL;
    return makes_up(c->arena, relative, error->missing) ||
           makes_up(c->arena, relative, error->module) || makes_up(c->arena, relative, submodule) ||
           str_has_word(c->subject->log->failure.text, file->path);
}

static void judge_logged(const struct collector *c, const struct import_error *error,
                         const struct python_distribution *distribution) {
    if (!distribution)
        return;
    facts_each (known, damaged_package, c->facts)
        if (str_equal(known->package, distribution->name) && (known->logged || known->scope))
            return;
    damaged_files damaged = find_damaged(c, distribution, "");
    vec_each (file, &damaged) {
        if (is_logged(c, error, file)) {
            add_damage(c, distribution, *file, "unknown", NULL)->logged = true;
            return;
        }
    }
}

/* Someone who asks about a package has seen it fail. Libraries are left out: the loader has shown
 * whether they are needed, and an image is often pruned of those that are not. */
static void judge_asked(const struct collector *c, const struct python_distribution *distribution) {
    if (!distribution || is_reported(c, distribution))
        return;
    damaged_files damaged = find_damaged(c, distribution, ".py");
    if (damaged.count)
        add_damage(c, distribution, damaged.items[0], "unknown", NULL);
}

void damage_find_in_failures(const struct collector *c, const struct import_error *error) {
    judge_failed_loads(c);
    each_of (module, error->missing ? error->missing : error->module)
        judge_logged(c, error, import_claimant(c, module));
    judge_logged(c, error, error->importer);
    vec_each (name, &c->subject->distributions)
        judge_asked(c, python_distribution(python_packages(c), *name));
}
