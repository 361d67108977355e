/* What the judged Python has installed, as general facts. */
#include "base/pep440.h"
#include "models/python/conda.h"
#include "models/python/requirement.h"
#include "sources/python/conda_holds.h"
#include "sources/python/installer.h"
#include "sources/python/python.h"
#include "sources/registry.h"

void collect_python_packages(const struct collector *c) {
    vec_each (each, &python_packages(c)->all) {
        const struct python_distribution *package = *each;
        if (!package->shadowed_by)
            FACT_ADD(c->facts, python_package, .name = package->name,
                     .version = *package->version ? package->version : NULL,
                     .site = package->entry->dir);
    }
}

static const char *state_of(const struct python_requirement *requirement,
                            const struct python_distribution *installed) {
    if (!installed)
        return "absent";
    if (!pep440_is_version(installed->version))
        return "unknown";
    return pep440_satisfies(installed->version, requirement->specifier) ? "met" : "other-version";
}

void collect_python_requirements(const struct collector *c) {
    const struct python_installed *installed = python_packages(c);
    if (!installed->all.count)
        return;
    const struct python_marker_values markers = python_marker_values(python_view(c)->interpreter);
    vec_each (package, &installed->all) {
        if ((*package)->shadowed_by)
            continue;
        struct python_requirements requirements = python_requirements(*package, &markers, NULL);
        vec_each (requirement, &requirements) {
            const struct python_distribution *other =
                python_distribution(installed, requirement->name);
            FACT_ADD(c->facts, python_requirement, .package = (*package)->name,
                     .needs = requirement->name, .specifier = requirement->specifier,
                     .state = state_of(requirement, other));
        }
    }
}

void collect_conda_packages(const struct collector *c) {
    const struct python_interpreter *python = python_view(c)->interpreter;
    const char *prefix = env_get_nonempty(c->env, "CONDA_PREFIX");
    if (python && (python->kind == PYTHON_CONDA || python->kind == PYTHON_PIXI))
        prefix = python->prefix;
    if (!prefix)
        return;
    struct conda_packages packages = conda_packages(c->fs, c->arena, prefix);
    vec_each (package, &packages)
        FACT_ADD(c->facts, conda_package, .name = package->name, .version = package->version,
                 .build = package->build);
}

void collect_conda_holds(const struct collector *c) {
    const char *prefix = env_get_nonempty(c->env, "CONDA_PREFIX");
    struct strings holds = prefix ? conda_gpu_holds(c, prefix) : (struct strings){0};
    if (holds.count)
        FACT_ADD(c->facts, conda_holds, .prefix = prefix, .words = shell_words(c->arena, &holds));
}

void look_up_package_file(const struct collector *c, const struct lookup *lookup) {
    const struct python_distribution *package =
        map_get(&python_packages(c)->by_name, lookup->keys[0]);
    struct strings files = {0};
    if (package) {
        const char *source = python_editable_location(package);
        files = fs_glob(c->fs, source ? source : package->entry->dir, lookup->keys[1]);
        /* Where in its source tree an editable install keeps its modules is its own affair. */
        if (source && !files.count)
            return;
    }
    vec_each (file, &files)
        FACT_ADD(c->facts, package_file, .package = lookup->keys[0], .path = lookup->keys[1],
                 .file = *file, .size = (int64_t)fs_stat(c->fs, *file)->size);
    facts_note_lookup(c->facts, *lookup);
}
