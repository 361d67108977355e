/* Which config file find_package takes. */
#include "base/version.h"
#include "buildfile/cmake/interpreter.h"

#include <strings.h>

const char *cmake_config_name(struct arena *arena, const char *path) {
    static const char *const endings[] = {"Config.cmake", "-config.cmake"};
    const char *base = path_base(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends(base, endings[i]) && strlen(base) > strlen(endings[i]))
            return str_slice(arena, base, strlen(base) - strlen(endings[i]));
    return NULL;
}

static const char *version_file(const struct cmake *cmake, const char *config) {
    const char *stem = str_slice(cmake->arena, config, strlen(config) - strlen(".cmake"));
    each_of (ending, "Version", "-version") {
        const char *path = str_format(cmake->arena, "%s%s.cmake", stem, ending);
        if (fs_is_file(cmake->fs, path))
            return path;
    }
    return NULL;
}

struct verdict {
    const char *version, *accepted;
};

static struct verdict ask_version_file(struct cmake *cmake, const char *path, const char *wanted,
                                       bool exact) {
    const struct cmake_context outer = cmake->context;
    const char *answer = exact ? "PACKAGE_VERSION_EXACT" : "PACKAGE_VERSION_COMPATIBLE";
    struct strings parts = str_words(cmake->arena, wanted, ".");
    struct cmake_frame frame = {.is_call = true};
    cmake->context = (struct cmake_context){.certain = true};
    cmake_enter(cmake, &frame);
    cmake_set(cmake, answer, NULL);
    cmake_set(cmake, "PACKAGE_FIND_VERSION_RANGE", NULL);
    cmake_set(cmake, "PACKAGE_FIND_VERSION", wanted);
    cmake_set(cmake, "PACKAGE_FIND_VERSION_MAJOR", parts.count ? parts.items[0] : "0");
    cmake_set(cmake, "PACKAGE_FIND_VERSION_MINOR", parts.count > 1 ? parts.items[1] : "0");
    cmake_include(cmake, path);
    struct verdict verdict = {cmake_get(cmake, "PACKAGE_VERSION"), cmake_get(cmake, answer)};
    cmake_leave(cmake);
    cmake->context = outer;
    return verdict;
}

static enum cmake_truth suits(struct cmake *cmake, const char *config,
                              const struct cmake_search *search) {
    if (!search->version)
        return CMAKE_YES;
    const char *path = version_file(cmake, config), *range = strstr(search->version, "...");
    if (!path)
        return CMAKE_NO;
    const char *least =
        range ? str_slice(cmake->arena, search->version, (size_t)(range - search->version))
              : search->version;
    struct verdict verdict = ask_version_file(cmake, path, least, search->exact);
    if (!verdict.accepted || cmake_is_false(verdict.accepted))
        return CMAKE_NO;
    if (range && cmake_known(verdict.version) &&
        version_compare(verdict.version, range + strspn(range, ".<")) >=
            (strchr(range, '<') ? 0 : 1))
        return CMAKE_NO;
    if (cmake_known(verdict.accepted))
        return CMAKE_YES;
    /* The usual file takes its own version apart with a regular expression, to compare majors. */
    size_t parts = search->exact ? 3 : 1;
    return cmake_known(verdict.version) &&
                   !version_compare(version_prefix(cmake->arena, verdict.version, parts),
                                    version_prefix(cmake->arena, least, parts))
               ? CMAKE_YES
               : CMAKE_MAYBE;
}

static const char *config_in(struct cmake *cmake, const char *dir, struct cmake_search *search) {
    const char *name = search->name;
    const char *path = str_format(cmake->arena, "%s/%sConfig.cmake", dir, name);
    if (!fs_is_file(cmake->fs, path))
        path = str_format(cmake->arena, "%s/%s-config.cmake", dir, str_lower(cmake->arena, name));
    enum cmake_truth taken = fs_is_file(cmake->fs, path) ? suits(cmake, path, search) : CMAKE_NO;
    search->doubtful = taken == CMAKE_MAYBE;
    return taken == CMAKE_NO ? NULL : path;
}

static const char *config_under(struct cmake *cmake, const char *prefix,
                                struct cmake_search *search) {
    const char *name = search->name;
    static const char *const parents[] = {
        ".",    "lib/*-linux-gnu/cmake", "lib64/cmake", "lib/cmake", "share/cmake", "lib64", "lib",
        "share"};
    if (*prefix != '/' || !cmake_known(prefix) || !fs_is_dir(cmake->fs, prefix))
        return NULL;
    const char *found = config_in(cmake, prefix, search);
    found = found ? found : config_in(cmake, path_join(cmake->arena, prefix, "cmake"), search);
    for (size_t i = 0; !found && i < COUNT_OF(parents); i++) {
        struct strings dirs = fs_glob(cmake->fs, prefix, parents[i]);
        const struct strings *entries = dirs.count ? fs_list(cmake->fs, dirs.items[0]) : &dirs;
        vec_each (entry, entries) {
            if (found || strncasecmp(*entry, name, strlen(name)) != 0)
                continue;
            const char *dir = path_join(cmake->arena, dirs.items[0], *entry);
            found = config_in(cmake, dir, search);
            found = found ? found : config_in(cmake, path_join(cmake->arena, dir, "cmake"), search);
        }
    }
    return found;
}

void cmake_add_dirs(struct arena *arena, struct strings *dirs, const char *list,
                    const char *separators) {
    struct strings split = str_words(arena, list, separators);
    vec_each (item, &split)
        vec_push(arena, dirs, path_trim(arena, *item));
}

static struct strings default_prefixes(const struct cmake *cmake, const char *name,
                                       const struct strings *hints) {
    struct arena *arena = cmake->arena;
    const char *dir_variable = str_format(arena, "%s_DIR", name),
               *root_variable = str_format(arena, "%s_ROOT", name);
    struct strings prefixes = {0}, path = str_words(arena, env_get(cmake->env, "PATH"), ":");
    cmake_add_dirs(arena, &prefixes, cmake_get(cmake, root_variable), ";");
    cmake_add_dirs(arena, &prefixes, env_get(cmake->env, root_variable), ":");
    cmake_add_dirs(arena, &prefixes, cmake_get(cmake, "CMAKE_PREFIX_PATH"), ";");
    vec_each (prefix, &cmake->prefixes)
        vec_push(arena, &prefixes, *prefix);
    cmake_add_dirs(arena, &prefixes, env_get(cmake->env, dir_variable), ":");
    cmake_add_dirs(arena, &prefixes, env_get(cmake->env, "CMAKE_PREFIX_PATH"), ":");
    vec_each (hint, hints)
        vec_push(arena, &prefixes, *hint);
    vec_each (dir, &path)
        if (str_ends(path_trim(arena, *dir), "bin"))
            vec_push(arena, &prefixes, path_dir(arena, path_trim(arena, *dir)));
    cmake_add_dirs(arena, &prefixes, "/usr/local:/usr:/opt", ":");
    return prefixes;
}

const char *cmake_search(struct cmake *cmake, struct cmake_search *search) {
    struct arena *arena = cmake->arena;
    struct strings prefixes = {0}, rest = search->hints_only ? search->hints
                                                             : default_prefixes(cmake, search->name,
                                                                                &search->hints);
    cmake_add_dirs(arena, &prefixes, cmake_get(cmake, str_format(arena, "%s_DIR", search->name)),
                   ";");
    strings_extend(arena, &prefixes, &rest);
    vec_each (prefix, &prefixes) {
        const char *config = config_under(cmake, *prefix, search);
        if (config)
            return fs_tidy(cmake->fs, config);
    }
    return NULL;
}

const char *cmake_locate(struct cmake *cmake, const char *name) {
    return cmake_search(cmake, &(struct cmake_search){.name = name});
}
