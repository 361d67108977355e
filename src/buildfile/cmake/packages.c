/* The commands that lead to other files: find_package, include and add_subdirectory. */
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

static const char *config_in(const struct cmake *cmake, const char *dir, const char *name) {
    const char *path = str_format(cmake->arena, "%s/%sConfig.cmake", dir, name);
    if (!fs_is_file(cmake->fs, path))
        path = str_format(cmake->arena, "%s/%s-config.cmake", dir, str_lower(cmake->arena, name));
    return fs_is_file(cmake->fs, path) ? path : NULL;
}

static const char *config_under(const struct cmake *cmake, const char *prefix, const char *name) {
    static const char *const parents[] = {
        ".",    "lib/*-linux-gnu/cmake", "lib64/cmake", "lib/cmake", "share/cmake", "lib64", "lib",
        "share"};
    if (*prefix != '/' || !cmake_known(prefix) || !fs_is_dir(cmake->fs, prefix))
        return NULL;
    const char *found = config_in(cmake, prefix, name);
    found = found ? found : config_in(cmake, path_join(cmake->arena, prefix, "cmake"), name);
    for (size_t i = 0; !found && i < COUNT_OF(parents); i++) {
        struct strings dirs = fs_glob(cmake->fs, prefix, parents[i]);
        const struct strings *entries = dirs.count ? fs_list(cmake->fs, dirs.items[0]) : &dirs;
        vec_each (entry, entries) {
            if (found || strncasecmp(*entry, name, strlen(name)))
                continue;
            const char *dir = path_join(cmake->arena, dirs.items[0], *entry);
            found = config_in(cmake, dir, name);
            found = found ? found : config_in(cmake, path_join(cmake->arena, dir, "cmake"), name);
        }
    }
    return found;
}

static void add_all(struct arena *arena, struct strings *list, const char *items,
                    const char *separators) {
    struct strings split = str_words(arena, items, separators);
    vec_each (item, &split)
        vec_push(arena, list, path_trim(arena, *item));
}

const char *cmake_locate(struct cmake *cmake, const char *name, const struct strings *hints) {
    struct arena *arena = cmake->arena;
    const char *dir_variable = str_format(arena, "%s_DIR", name),
               *root_variable = str_format(arena, "%s_ROOT", name);
    struct strings prefixes = {0}, path = str_words(arena, env_get(cmake->env, "PATH"), ":");
    add_all(arena, &prefixes, cmake_get(cmake, dir_variable), ";");
    add_all(arena, &prefixes, cmake_get(cmake, root_variable), ";");
    add_all(arena, &prefixes, env_get(cmake->env, root_variable), ":");
    add_all(arena, &prefixes, cmake_get(cmake, "CMAKE_PREFIX_PATH"), ";");
    vec_each (prefix, &cmake->prefixes)
        vec_push(arena, &prefixes, *prefix);
    add_all(arena, &prefixes, env_get(cmake->env, dir_variable), ":");
    add_all(arena, &prefixes, env_get(cmake->env, "CMAKE_PREFIX_PATH"), ":");
    vec_each (hint, hints)
        vec_push(arena, &prefixes, *hint);
    vec_each (dir, &path)
        if (str_ends(path_trim(arena, *dir), "bin"))
            vec_push(arena, &prefixes, path_dir(arena, path_trim(arena, *dir)));
    add_all(arena, &prefixes, "/usr/local:/usr:/opt", ":");
    vec_each (prefix, &prefixes) {
        const char *config = config_under(cmake, *prefix, name);
        if (config)
            return fs_tidy(cmake->fs, config);
    }
    return NULL;
}

static const char *module_on_path(const struct cmake *cmake, const char *name) {
    struct strings dirs = str_words(cmake->arena, cmake_get(cmake, "CMAKE_MODULE_PATH"), ";");
    vec_each (dir, &dirs) {
        const char *path = str_format(cmake->arena, "%s/%s.cmake", *dir, name);
        if (**dir == '/' && fs_is_file(cmake->fs, path))
            return path;
    }
    return NULL;
}

void cmake_read_package(struct cmake *cmake, const char *name, const char *config) {
    const struct cmake_context outer = cmake->context;
    cmake->context = (struct cmake_context){.certain = outer.certain, .package = name};
    cmake_set(cmake, "CMAKE_FIND_PACKAGE_NAME", name);
    cmake_set(cmake, str_format(cmake->arena, "%s_DIR", name), path_dir(cmake->arena, config));
    cmake_include(cmake, config);
    cmake->context = outer;
    cmake_set(cmake, "CMAKE_FIND_PACKAGE_NAME", outer.package);
}

static const char *list_after(const struct cmake_call *call, const char *keyword) {
    for (size_t i = 0; i < call->words.count; i++)
        if (str_equal(call->words.items[i], keyword))
            return cmake_list_from(
                call, i + 1,
                "REQUIRED QUIET CONFIG NO_MODULE COMPONENTS OPTIONAL_COMPONENTS HINTS PATHS NO_DEFAULT_PATH");
    return NULL;
}

static void find_package(const struct cmake_call *call) {
    struct cmake *cmake = call->cmake;
    struct arena *arena = cmake->arena;
    const char *name = cmake_word(call, 0), *module = str_format(arena, "Find%s", name);
    /* A search costs as much as thousands of commands. */
    if (!*name || !cmake_known(name) || !cmake_spend(cmake, call->site, 32 << 10))
        return;
    struct cmake_find find = {.name = name,
                              .required = strings_contain(&call->words, "REQUIRED"),
                              .site = call->site,
                              .context = cmake->context};
    if (!strings_contain(&call->words, "CONFIG") && !strings_contain(&call->words, "NO_MODULE")) {
        find.own_module = module_on_path(cmake, module) != NULL;
        find.has_module =
            find.own_module ||
            (cmake->modules &&
             fs_is_file(cmake->fs, str_format(arena, "%s/%s.cmake", cmake->modules, module)));
    }
    struct strings hints = {0};
    add_all(arena, &hints, list_after(call, "HINTS"), ";");
    add_all(arena, &hints, list_after(call, "PATHS"), ";");
    if (!find.has_module && cmake->follow_packages)
        find.config = cmake_locate(cmake, name, &hints);
    vec_push(arena, &cmake->finds, find);
    if (find.config && map_mark(&cmake->targets, find.config)) {
        const char *components = list_after(call, "COMPONENTS");
        cmake_set(cmake, str_format(arena, "%s_FIND_COMPONENTS", name),
                  components ? components : list_after(call, "REQUIRED"));
        cmake_read_package(cmake, name, find.config);
    } else if (!find.config) {
        /* Of the modules that packages fall back on, only this one is not named as its targets are.
         */
        map_put(&cmake->targets,
                str_format(arena, "%s::", str_equal(name, "CUDAToolkit") ? "CUDA" : name),
                cmake->context.certain ? "surely" : "");
    }
    cmake_set(cmake, str_format(arena, "%s_FOUND", name), find.config ? "1" : CMAKE_UNKNOWN);
    cmake_set(cmake, str_format(arena, "%s_FOUND", str_upper(arena, name)), CMAKE_UNKNOWN);
}

static const char *in_source_dir(const struct cmake *cmake, const char *path) {
    const char *dir = cmake_get(cmake, "CMAKE_CURRENT_SOURCE_DIR");
    return *path == '/' ? path : path_join(cmake->arena, dir ? dir : CMAKE_UNKNOWN, path);
}

static void include(const struct cmake_call *call) {
    struct cmake *cmake = call->cmake;
    const char *name = cmake_word(call, 0);
    const char *path =
        strpbrk(name, "/.") ? in_source_dir(cmake, name) : module_on_path(cmake, name);
    if (!strings_contain(&call->words, "OPTIONAL"))
        cmake_use(call, CMAKE_NEEDED_FILE, "include()", name);
    if (cmake_known(path) && fs_is_file(cmake->fs, path))
        cmake_include(cmake, path);
}

static void read_directory(struct cmake *cmake, const char *dir) {
    const char *list = path_join(cmake->arena, dir, "CMakeLists.txt");
    if (!cmake_known(dir) || !fs_exists(cmake->fs, list))
        return;
    struct cmake_frame frame = {.is_call = true};
    cmake_enter(cmake, &frame);
    cmake_set(cmake, "CMAKE_CURRENT_SOURCE_DIR", fs_tidy(cmake->fs, dir));
    cmake_include(cmake, list);
    cmake_leave(cmake);
    vec_each (change, &frame.for_caller)
        cmake_set(cmake, change->name, change->value);
}

void cmake_read_project(struct cmake *cmake, const char *dir) {
    cmake_set(cmake, "CMAKE_SOURCE_DIR", dir);
    read_directory(cmake, dir);
}

bool cmake_run_package_command(const struct cmake_call *call) {
    struct cmake *cmake = call->cmake;
    if (str_equal(call->name, "find_package") || str_equal(call->name, "find_dependency")) {
        find_package(call);
    } else if (str_equal(call->name, "include")) {
        include(call);
    } else if (str_equal(call->name, "add_subdirectory")) {
        read_directory(cmake, in_source_dir(cmake, cmake_word(call, 0)));
    } else if (str_equal(call->name, "project")) {
        cmake_set(cmake, "PROJECT_SOURCE_DIR", cmake_get(cmake, "CMAKE_CURRENT_SOURCE_DIR"));
    } else if (str_equal(call->name, "set_and_check")) {
        cmake_set(cmake, cmake_word(call, 0), cmake_word(call, 1));
        cmake_use(call, CMAKE_NEEDED_FILE, cmake_word(call, 0), cmake_word(call, 1));
    } else {
        return false;
    }
    return true;
}
