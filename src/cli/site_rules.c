#include "cli/site_rules.h"

enum { DEEPEST = 8 };

static void find_files(struct invocation *invocation, const char *dir, int depth,
                       struct strings *paths) {
    const struct fs_entries *entries = fs_entries(invocation->outer_fs, dir);
    if (entries->error)
        invocation_fail(invocation, "%s cannot be read (%s)", dir,
                        str_lower(invocation->arena, strerror(entries->error)));
    struct strings taken_early = {0};
    vec_each (entry, entries) {
        const char *path = path_join(invocation->arena, dir, entry->name);
        if (*entry->name == '.')
            continue;
        if (str_ends(entry->name, ".json")) {
            if (!strings_contain(&taken_early, path))
                vec_push(invocation->arena, paths, path);
        } else if (depth < DEEPEST && entry->type == FS_DIRECTORY) {
            /* A table comes before the directory of its name, which holds its rows. */
            const char *table = str_format(invocation->arena, "%s.json", path);
            if (fs_is_file(invocation->outer_fs, table)) {
                vec_push(invocation->arena, paths, table);
                vec_push(invocation->arena, &taken_early, table);
            }
            find_files(invocation, path, depth + 1, paths);
        }
    }
}

bool site_read_files(struct invocation *invocation, const char *path, struct rule_files *files) {
    struct strings paths = {0};
    if (fs_is_dir(invocation->outer_fs, path))
        find_files(invocation, path, 1, &paths);
    else
        vec_push(invocation->arena, &paths, path);
    vec_each (file, &paths) {
        struct bytes text = invocation_read(invocation, invocation->arena, *file);
        if (text.data)
            vec_push(invocation->arena, files,
                     (struct rule_file){*file, (const char *)text.data, text.size});
    }
    return paths.count > 0;
}

/* From the weakest to the strongest. A relative path would depend on the current directory, which
 * may be a stranger's checkout, so only --rules takes one. */
static struct strings rule_dirs(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    const char *shared = env_get_nonempty(invocation->env, "XDG_CONFIG_DIRS");
    const char *own = env_get(invocation->env, "XDG_CONFIG_HOME");
    const char *home = env_get_nonempty(invocation->env, "HOME");
    struct strings roots = {0};
    struct strings dirs = {0};
    struct strings listed = str_words(arena, shared ? shared : "/etc/xdg", ":");
    vec_push(arena, &roots, "/etc");
    for (size_t i = listed.count; i--;)
        vec_push(arena, &roots, listed.items[i]);
    if (str_starts(own, "/"))
        vec_push(arena, &roots, own);
    else if (home)
        vec_push(arena, &roots, path_join(arena, home, ".config"));
    vec_each (root, &roots)
        if (**root == '/' &&
            fs_is_dir(invocation->outer_fs, path_join(arena, *root, "accel-doctor/rules")))
            strings_add_unique(arena, &dirs, path_join(arena, *root, "accel-doctor/rules"));
    listed = str_words(arena, env_get(invocation->env, "ACCEL_DOCTOR_RULES"), ":");
    for (size_t i = listed.count; i--;) {
        if (*listed.items[i] == '/')
            vec_push(arena, &dirs, listed.items[i]);
        else
            invocation_fail(invocation, "ACCEL_DOCTOR_RULES: %s is not an absolute path",
                            listed.items[i]);
    }
    strings_extend(arena, &dirs, &invocation->options->rules);
    return dirs;
}

struct rulebook *site_rulebook(struct invocation *invocation, enum rule_detail detail) {
    struct rulebook *book = rulebook_new(invocation->arena, &BUILTINS, detail);
    size_t earlier_problems = invocation->problems.count;
    struct strings dirs = rule_dirs(invocation);
    vec_each (dir, &dirs) {
        struct rule_files files = {0};
        if (site_read_files(invocation, *dir, &files))
            rulebook_add(book, &files, &invocation->problems);
    }
    strings_extend(invocation->arena, &invocation->warnings, &book->flaws);
    return invocation->problems.count == earlier_problems ? book : NULL;
}
