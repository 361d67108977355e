/* The commands of an installer, from the table of that name. */
#include "base/escape.h"
#include "base/pep440.h"
#include "models/python/conda.h"
#include "sources/python/conda_holds.h"
#include "sources/python/installer.h"

static bool takes(const struct installer *installer, const struct record *way) {
    const char *releases = record_text(way, "releases");
    if (releases && !(installer->release && pep440_satisfies(installer->release, releases)))
        return false;
    if (record_flag(way, "default_only") && !str_equal(installer->environment, "default"))
        return false;
    return strings_match(record_list(way, "installers"), installer->id);
}

const struct record *installer_way(const struct installer *installer, const char *want) {
    if (!installer->id || !installer->tool)
        return NULL;
    table_each (row, installer->collector->tables, "installer_commands")
        if (str_equal(record_text(*row, "want"), want) && takes(installer, *row))
            return *row;
    return NULL;
}

const char *shell_words(struct arena *arena, const struct strings *words) {
    struct strings quoted = {0};
    vec_each (word, words)
        vec_push(arena, &quoted, escape_shell(arena, *word));
    return quoted.count ? strings_join(arena, &quoted, " ") : NULL;
}

/* With a space before them, or NULL. */
static const char *holds_of(const struct installer *installer, const struct strings *words) {
    const struct collector *c = installer->collector;
    if (!installer->is_conda || !words)
        return NULL;
    struct strings holds = conda_holds_for(c, installer->prefix, words);
    return holds.count ? str_format(c->arena, " %s", shell_words(c->arena, &holds)) : NULL;
}

const char *installer_command(const struct installer *installer, const char *want,
                              const struct strings *words, const char *place) {
    const struct collector *c = installer->collector;
    struct arena *arena = c->arena;
    const char *command = record_text(installer_way(installer, want), "command");
    if (!command || (words && !words->count))
        return NULL;
    struct strings names = {0};
    if (words)
        vec_each (word, words)
            vec_push(arena, &names, conda_spec_name(arena, *word));
    const char *environment = installer->environment;
    const char *const values[][2] = {
        {"tool", installer->tool},
        {"target", installer->target},
        {"project", installer->project},
        {"environment", environment ? escape_shell(arena, environment) : NULL},
        {"subdir", c->loader->cpu.machine == EM_AARCH64 ? "linux-aarch64" : "linux-64"},
        {"words", words ? shell_words(arena, words) : NULL},
        {"names", shell_words(arena, &names)},
        {"holds", holds_of(installer, words)},
        {"place", place ? escape_shell(arena, place) : NULL},
    };
    struct strings pairs = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        strings_extend(arena, &pairs, STRINGS(values[i][0], values[i][1]));
    return template_fill(arena, command, &pairs);
}

const char *installer_install(const struct installer *installer, const struct strings *words) {
    return installer_command(installer, "install", words, NULL);
}

const char *installer_reinstall(const struct installer *installer, const struct strings *pins) {
    return installer_command(installer, "reinstall", pins, NULL);
}

const char *installer_rewrite_owners(const struct installer *installer, const char *path) {
    const struct collector *c = installer->collector;
    struct conda_packages installed = conda_packages(c->fs, c->arena, installer->prefix);
    struct conda_packages owners =
        conda_owners_of_file(c->fs, c->arena, &installed, installer->prefix, path);
    struct strings specs = {0};
    vec_each (owner, &owners)
        vec_push(c->arena, &specs, conda_exact_spec(c->arena, owner));
    return installer_command(installer, "rewrite", &specs, NULL);
}

const char *commands_join(struct arena *arena, const char *first, const char *second) {
    if (first && second)
        return str_format(arena, "%s && %s", first, second);
    return first ? first : second;
}

const char *installer_exchange(const struct installer *installer, const struct exchange *exchange) {
    struct arena *arena = installer->collector->arena;
    const char *removal = installer_command(installer, "remove", &exchange->removed, NULL);
    if (!exchange->install || !removal)
        return exchange->install;
    return commands_join(arena, commands_join(arena, exchange->install, removal),
                         installer_reinstall(installer, &exchange->rewritten));
}
