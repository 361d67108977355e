#include "sources/python/installer.h"

#include "base/buffer.h"
#include "base/escape.h"
#include "base/pep440.h"
#include "models/python/requirement.h"

/* Whether a bare command runs the one in the environment's own bin directory. */
static bool is_first_on_path(const struct collector *c, const struct python_interpreter *python,
                             const char *command) {
    const char *found = fs_which(c->fs, env_get(c->env, "PATH"), command);
    return found && fs_same(c->fs, path_dir(c->arena, found), path_dir(c->arena, python->path));
}

const char *template_fill(struct arena *arena, const char *text, const struct strings *pairs) {
    struct buffer filled = {.arena = arena};
    while (text && *text) {
        const char *rest = NULL;
        for (size_t i = 0; *text == '{' && !rest && i + 1 < pairs->count; i += 2) {
            rest = str_after(str_after(text + 1, pairs->items[i]), "}");
            if (rest && pairs->items[i + 1])
                buffer_add(&filled, pairs->items[i + 1]);
        }
        if (!rest)
            buffer_add_char(&filled, *text);
        text = rest ? rest : text + 1;
    }
    return text ? buffer_text(&filled) : NULL;
}

static const char *value_of(const struct collector *c, const struct record *row,
                            const char *column) {
    const char *variable = record_text(row, column);
    return variable ? env_get_nonempty(c->env, variable) : NULL;
}

static const char *tool_here(const struct collector *c, const struct record *row) {
    const char *path = env_get(c->env, "PATH");
    const char *tool = record_text(row, "tool");
    const char *stand_in = value_of(c, row, "stand_in_variable");
    if (!stand_in && record_text(row, "stand_in"))
        stand_in = fs_which(c->fs, path, record_text(row, "stand_in"));
    if (!tool || !stand_in || value_of(c, row, "tool_variable") || fs_which(c->fs, path, tool))
        return tool;
    return escape_shell(c->arena, path_base(stand_in));
}

/* Fills in `release` and `environment` from what the tool has recorded. Returns the manifest, or
 * NULL. */
static const char *read_state(struct installer *installer, const struct record *row) {
    const struct collector *c = installer->collector;
    const char *name = record_text(row, "state");
    const char *text =
        name ? fs_read_text(c->fs, c->arena, path_join(c->arena, installer->prefix, name)) : NULL;
    const cJSON *state =
        text ? json_parse(c->arena, text, strlen(text), &(struct error){.arena = c->arena}) : NULL;
    installer->release = cJSON_GetStringValue(json_get(state, "pixi_version"));
    installer->environment = cJSON_GetStringValue(json_get(state, "environment_name"));
    if (name && !installer->environment)
        installer->environment = path_base(installer->prefix);
    return cJSON_GetStringValue(json_get(state, "manifest_path"));
}

/* Whether a bare command would change this environment. */
static bool is_default_target(const struct collector *c, const struct record *row,
                              const char *prefix, const char *manifest) {
    if (record_text(row, "state"))
        return !manifest || fs_same(c->fs, path_dir(c->arena, manifest), fs_absolute(c->fs, "."));
    const char *active = value_of(c, row, "active_variable");
    return active && fs_same(c->fs, active, prefix);
}

/* `python` is NULL for an environment that has none. */
static struct installer installer_from(const struct collector *c, const struct record *row,
                                       const char *prefix,
                                       const struct python_interpreter *python) {
    struct installer installer = {c,
                                  .id = record_text(row, "id"),
                                  .tool = tool_here(c, row),
                                  .target = "",
                                  .prefix = prefix,
                                  .is_conda = record_flag(row, "conda")};
    if (!prefix)
        return installer;
    const char *project = path_dir(c->arena, prefix);
    if (record_text(row, "lock") && !fs_same(c->fs, project, fs_absolute(c->fs, ".")))
        installer.project = str_format(c->arena, " --project %s", escape_shell(c->arena, project));
    const char *manifest = read_state(&installer, row);
    const struct strings *places =
        STRINGS("manifest", manifest ? escape_shell(c->arena, manifest) : NULL, "prefix",
                escape_shell(c->arena, prefix), "python",
                python ? escape_shell(c->arena, python->path) : NULL);
    const char *as_module = record_text(row, "as_module");
    if (as_module && python && installer.tool && !is_first_on_path(c, python, installer.tool))
        installer.tool = template_fill(c->arena, as_module, places);
    const char *target = template_fill(c->arena, record_text(row, "target"), places);
    if (target && !is_default_target(c, row, prefix, manifest))
        installer.target = str_format(c->arena, " %s", target);
    return installer;
}

/* The conda environment that holds a package, which for a venv on top of one is not Python's own.
 * NULL when its files have been copied out of it. */
static const char *conda_prefix_of(const struct collector *c,
                                   const struct python_interpreter *python,
                                   const struct python_distribution *package) {
    each_of (prefix, python->prefix, python->base_prefix)
        if (path_within(package->entry->dir, prefix) &&
            fs_first(c->fs, prefix, STRINGS("conda-meta")))
            return prefix;
    return NULL;
}

/* `uv run` brings the project's .venv back to its lock file, and so undoes `uv pip install`. */
static bool is_locked(const struct collector *c, const char *lock, const char *prefix,
                      const struct python_distribution *package) {
    if (!str_equal(path_base(prefix), ".venv"))
        return false;
    const char *path = path_join(c->arena, path_dir(c->arena, prefix), lock);
    return str_contains(fs_read_text(c->fs, c->arena, path),
                        str_format(c->arena, "\nname = \"%s\"\n", package->name));
}

/* The environment in which the installer of that row would change the package, or NULL. */
static const char *managed_prefix(const struct collector *c, const struct record *row,
                                  const struct python_sys_path *path,
                                  const struct python_distribution *package, const char *mark) {
    const struct python_interpreter *python = path->python;
    const char *kind = python_kind_name(python->kind);
    const char *only = record_text(row, "environment");
    if (str_equal(record_text(row, "makes"), kind) && !python_has_pip(path))
        return python->prefix;
    if (!package || !str_equal(record_text(row, "mark"), mark) || (only && !str_equal(only, kind)))
        return NULL;
    const char *lock = record_text(row, "lock");
    if (lock && !is_locked(c, lock, python->prefix, package))
        return NULL;
    return record_flag(row, "conda") ? conda_prefix_of(c, python, package) : python->prefix;
}

struct installer installer_of(const struct collector *c, const struct python_installed *installed,
                              const struct python_distribution *package) {
    const struct python_interpreter *python = installed->path ? installed->path->python : NULL;
    const char *mark = package ? python_installer(package) : NULL;
    const struct record *general = NULL;
    table_each (row, c->tables, "installers") {
        const char *prefix =
            python ? managed_prefix(c, *row, installed->path, package, mark) : NULL;
        if (prefix)
            return installer_from(c, *row, prefix, python);
        if (!record_text(*row, "mark"))
            general = *row;
    }
    return installer_from(c, general, python ? python->prefix : NULL, python);
}

struct installer installer_of_prefix(const struct collector *c, const char *prefix) {
    table_each (row, c->tables, "installers") {
        const struct strings *prefixes = record_list(*row, "prefixes");
        if (record_flag(*row, "conda") && (!prefixes->count || strings_match(prefixes, prefix)))
            return installer_from(c, *row, prefix, NULL);
    }
    return (struct installer){c, .target = ""};
}

struct installer installer_of_application(const struct collector *c,
                                          const struct gpu_package *application) {
    if (!application->version)
        return (struct installer){c, .target = ""};
    return installer_of_prefix(c, application->root);
}

const char *installed_pin(struct arena *arena, const struct python_distribution *package) {
    return str_format(arena, "%s==%s", package->name, package->version);
}

const struct python_distribution *installed_objector(const struct python_installed *installed,
                                                     const char *name, const char *version,
                                                     const struct strings *moving) {
    vec_each (package, &installed->all) {
        if ((*package)->shadowed_by || strings_contain(moving, (*package)->name))
            continue;
        const char *specifier = python_requirement_on(installed, *package, name);
        if (specifier && !pep440_satisfies(version, specifier))
            return *package;
    }
    return NULL;
}
