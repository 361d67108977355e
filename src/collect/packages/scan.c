#include "collect/packages/scan.h"

#include "collect/packages/cmake_audit.h"
#include "collect/packages/python_audit.h"
#include "collect/packages/text_audit.h"

enum { DEEPEST = 64 };

struct tree_files {
    struct strings candidates; /* for being ELF files */
    struct strings configs, pc_files, libtool_files, commands, sites;
};

/* Opening each of a Python environment's tens of thousands of sources would be most of the work. */
static bool may_be_elf(const char *name) {
    static const char *const others[] = {
        "py",  "pyc",   "pyi",   "pyx",   "pxd",   "h",   "hpp",   "hh",  "hxx",  "cuh",
        "inl", "inc",   "ipp",   "tcc",   "c",     "cc",  "cpp",   "cu",  "f90",  "mod",
        "txt", "md",    "rst",   "json",  "yaml",  "yml", "toml",  "xml", "html", "css",
        "js",  "gz",    "bz2",   "xz",    "zip",   "npy", "npz",   "csv", "png",  "svg",
        "pm",  "pl",    "pod",   "cmake", "a",     "o",   "bc",    "mo",  "dat",  "mat",
        "tcl", "proto", "typed", "debug", "hsaco", "co",  "cubin", "ko"};
    const char *extension = str_after(strrchr(name, '.'), ".");
    for (size_t i = 0; extension && i < COUNT_OF(others); i++)
        if (*extension == *others[i] && str_equal(extension, others[i]))
            return false;
    return true;
}

/* These hold files for linking or for another machine, other environments, or no programs. */
static bool is_passed_over(const char *dir, const char *name) {
    return strings_contain(STRINGS("stubs", "sysroot", "conda-meta", "__pycache__", ".git",
                                   "terminfo", "zoneinfo", "man"),
                           name) ||
           (str_equal(name, "debug") && str_ends(dir, "/lib")) ||
           (str_equal(dir, "/") && strings_contain(STRINGS("proc", "sys", "dev"), name));
}

static void sort_file(struct arena *arena, const char *dir, const struct fs_entry *entry,
                      struct tree_files *files) {
    const char *name = entry->name;
    bool is_command = str_ends(dir, "/bin") || str_ends(dir, "/sbin");
    struct strings *list = entry->type == FS_LINK ? NULL
                           : str_ends(name, "Config.cmake") || str_ends(name, "-config.cmake")
                               ? &files->configs
                           : str_ends(name, ".pc") ? &files->pc_files
                           : str_ends(name, ".la") ? &files->libtool_files
                           : may_be_elf(name)      ? &files->candidates
                                                   : NULL;
    if (list)
        vec_push(arena, list, path_join(arena, dir, name));
    if (is_command)
        vec_push(arena, &files->commands, path_join(arena, dir, name));
}

/* conda's package cache holds copies whose prefix is not yet filled in. */
static bool is_walked(const struct collector *c, const char *dir, const struct fs_entry *entry) {
    return entry->type == FS_DIRECTORY && !is_passed_over(dir, entry->name) &&
           !(str_equal(entry->name, "pkgs") && strings_contain(fs_list(c->fs, dir), "conda-meta"));
}

/* A level at a time, so that many directories can be asked for at once. */
static void list_ahead(const struct collector *c, struct strings level) {
    for (int depth = 0; level.count && depth <= DEEPEST; depth++) {
        struct strings next = {0};
        fs_list_ahead(c->fs, &level);
        vec_each (dir, &level) {
            const struct fs_entries *entries = fs_entries(c->fs, *dir);
            vec_each (entry, entries)
                if (is_walked(c, *dir, entry))
                    vec_push(c->arena, &next, path_join(c->arena, *dir, entry->name));
        }
        level = next;
    }
}

static void walk(const struct collector *c, const char *dir, int depth, struct tree_files *files) {
    const struct fs_entries *entries = fs_entries(c->fs, dir);
    if (entries->error || depth > DEEPEST) {
        facts_not_checked(c->facts, dir,
                          entries->error ? str_lower(c->arena, strerror(entries->error))
                                         : "it lies deeper than the limit of 64 directories");
        return;
    }
    if (str_ends(dir, "/site-packages") || str_ends(dir, "/dist-packages"))
        vec_push(c->arena, &files->sites, dir);
    vec_each (entry, entries) {
        if (entry->type == FS_FILE || entry->type == FS_LINK)
            sort_file(c->arena, dir, entry, files);
        else if (is_walked(c, dir, entry))
            walk(c, path_join(c->arena, dir, entry->name), depth + 1, files);
    }
}

static void audit_commands(const struct collector *c, const struct strings *commands) {
    vec_each (path, commands) {
        const char *real = fs_is_program(c->fs, *path) ? fs_real(c->fs, *path) : NULL;
        const struct elf_file *file =
            real && !fs_link(c->fs, *path) ? elf_open(c->loader->files, real) : NULL;
        if (str_ends(real, "/opal_wrapper") || (file && bytes_start(file->head, "#!")))
            audit_command(c, *path);
    }
}

void collect_tree(const struct collector *c, const struct strings *dirs) {
    struct tree_files files = {0};
    list_ahead(c, *dirs);
    vec_each (dir, dirs)
        walk(c, *dir, 0, &files);
    vec_each (config, &files.configs) {
        const char *name = cmake_config_name(c->arena, *config);
        /* CMake's own modules and templates are no packages. */
        if (name && !str_glob(*config, "*/share/cmake-*/*"))
            cmake_audit_package(c, name, *config);
    }
    vec_each (path, &files.pc_files)
        audit_pkgconfig(c, *path);
    vec_each (path, &files.libtool_files)
        audit_libtool(c, *path);
    vec_each (site, &files.sites)
        audit_python_site(c, *site);
    audit_commands(c, &files.commands);
    scan_binaries(c, &files.candidates);
    facts_cover(c->facts, SOURCE_packages);
}
