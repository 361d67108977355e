/* What a package needs in order to compile kernels while it runs. */
#include "base/version.h"
#include "sources/frameworks/review.h"

static const char *find_named(const struct collector *c, const struct record *row,
                              const char *value) {
    if (record_list(row, "programs")->count)
        return fs_which(c->fs, env_get(c->env, "PATH"), str_until(c->arena, value, " "));
    return fs_exists(c->fs, value) ? value : NULL;
}

static const char *find_usual(const struct review *review, const struct record *row,
                              const struct python_interpreter *python, struct strings *looked) {
    const struct collector *c = review->collector;
    const struct strings *programs = record_list(row, "programs");
    vec_each (program, programs) {
        const char *path = fs_which(c->fs, env_get(c->env, "PATH"), *program);
        if (path)
            return path;
        vec_push(c->arena, looked, str_format(c->arena, "%s on PATH", *program));
    }
    const struct strings *files = record_list(row, "files");
    vec_each (file, files) {
        const char *pattern = str_replace(c->arena, *file, "{python}", python->versioned);
        const char *in_base = str_after(pattern, "{base}/");
        if (in_base)
            pattern = path_join(c->arena, python->base_prefix, in_base);
        const char *path = gpu_package_search(c, review->package, pattern);
        if (path)
            return path;
        vec_push(c->arena, looked, pattern);
    }
    return NULL;
}

/* A repackaged build, such as conda's, may take elsewhere what the wheel bundles. */
static bool was_installed(const struct review *review, const struct record *row) {
    const struct strings *files = record_list(row, "files");
    return files->count && !review->installer.is_conda &&
           python_recorded_files(review->package->distribution, files->items[0]).count;
}

/* Asked for a part of CUDA without a release, the solver takes the newest, and to make room for it
 * may swap torch for its CPU build. So a part is left out where the release is not known. */
static const char *conda_command(const struct review *review, const struct record *row) {
    struct arena *arena = review->collector->arena;
    if (!review->installer.is_conda)
        return NULL;
    const char *runtime = review->package->runtime;
    const char *release = runtime ? version_prefix(arena, runtime, 2) : NULL;
    struct strings words = {0};
    vec_each (spec, record_list(row, "conda"))
        if (release || !str_contains(*spec, "{release}"))
            vec_push(arena, &words, template_fill(arena, *spec, STRINGS("release", release)));
    return installer_install(&review->installer, &words);
}

bool review_tools(const struct review *review) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    if (!package->installed->path)
        return false;
    const struct python_interpreter *python = package->installed->path->python;
    bool lacks = false;
    table_each (row, c->tables, "package_tools") {
        bool is_bundled = record_flag(*row, "bundled");
        if (!gpu_package_fits(package, *row) ||
            (record_flag(*row, "conda_only") && !review->installer.is_conda) ||
            env_has_any(c->env, record_list(*row, "waived_by")))
            continue;
        const char *variable = record_text(*row, "variable");
        const char *value = variable ? env_get_nonempty(c->env, variable) : NULL;
        struct strings looked = {0};
        if (value && find_named(c, *row, value))
            continue;
        /* A bundled tool stands in for one that is named in vain. */
        if ((!value || is_bundled) && find_usual(review, *row, python, &looked))
            continue;
        if (is_bundled && !was_installed(review, *row))
            continue;
        const char *pin = installed_pin(c->arena, package->distribution);
        FACT_ADD(c->facts, package_tool, .package = package->name, .version = package->version,
                 .tool = record_text(*row, "id"), .variable = value ? variable : NULL,
                 .looked = value ? value : strings_join(c->arena, &looked, ", "),
                 .python = python->short_version, .conda_command = conda_command(review, *row),
                 .command =
                     is_bundled ? installer_reinstall(&review->installer, STRINGS(pin)) : NULL);
        lacks = true;
    }
    return lacks;
}
