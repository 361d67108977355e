#include "collect/packages/text_audit.h"

#include "buildfile/pkgconfig.h"
#include "buildfile/words.h"
#include "collect/packages/cmake_audit.h"
#include "collect/packages/dead_path.h"
#include "collect/packages/wrapper.h"

struct audit {
    const struct collector *collector;
    const char *form, *file;
    const struct settings *variables;
    struct strings reported;
};

static void audit_path(struct audit *audit, const struct setting *holder, const char *path,
                       bool matters) {
    const struct collector *c = audit->collector;
    if (!path_is_dead(c, path) || strpbrk(path, "$`") ||
        !strings_add_unique(c->arena, &audit->reported, path))
        return;
    /* The line to mend is that of the first variable that is dead too. */
    vec_each (variable, audit->variables) {
        if (*variable->value == '/' && path_within(path, path_trim(c->arena, variable->value)) &&
            path_is_dead(c, variable->value)) {
            holder = variable;
            break;
        }
    }
    if (matters || path_packager(c, path))
        dead_path_add(c, (struct fact_dead_path){.form = audit->form,
                                                 .file = audit->file,
                                                 .line = holder->line,
                                                 .path = path,
                                                 .holder = holder->name,
                                                 .effect = matters ? "likely" : "idle"});
}

/* A compiler passes over a missing directory, so one matters only if the whole prefix is gone. */
static void audit_flags(struct audit *audit, const struct setting *field, bool in_use) {
    const struct collector *c = audit->collector;
    struct strings words = words_of(c->arena, field->value);
    const char *own = prefix_of(c->arena, audit->file);
    for (size_t at = 0; at < words.count; at++) {
        const char *word = words.items[at], *dir = NULL;
        each_of (option, "-I", "-L", "-isystem")
            dir = dir ? dir : words_option(&words, &at, option);
        bool is_file = strings_match(STRINGS("/*.a", "/*.la", "/*.so", "/*.so.*"), word);
        if (dir || is_file)
            audit_path(audit, field, dir ? dir : word,
                       in_use && (is_file || !path_within(fs_tidy(c->fs, dir), own)));
    }
}

static const char *dir_with_package(const struct collector *c, const struct strings *dirs,
                                    const char *name) {
    vec_each (dir, dirs)
        if (fs_exists(c->fs, str_format(c->arena, "%s/%s.pc", *dir, name)))
            return *dir;
    return NULL;
}

static void audit_requirements(const struct audit *audit, const struct setting *field) {
    const struct collector *c = audit->collector;
    const char *own = prefix_of(c->arena, audit->file);
    struct strings dirs = str_words(c->arena, env_get(c->env, "PKG_CONFIG_PATH"), ":"),
                   names = pc_required(c->arena, field->value);
    vec_push(c->arena, &dirs, path_dir(c->arena, audit->file));
    each_of (root, own, "/usr/local", "/usr") {
        each_of (pattern, "lib*/pkgconfig", "lib/*-linux-gnu/pkgconfig", "share/pkgconfig") {
            struct strings found = fs_glob(c->fs, root, pattern);
            strings_extend(c->arena, &dirs, &found);
        }
    }
    vec_each (name, &names) {
        if (dir_with_package(c, &dirs, *name) || strpbrk(*name, "$/*?["))
            continue;
        /* oneAPI keeps each component's files apart. */
        const char *elsewhere = fs_first(
            c->fs, own, STRINGS(str_format(c->arena, "../../*/latest/lib/pkgconfig/%s.pc", *name)));
        FACT_ADD(c->facts, missing_requirement, .file = audit->file, .line = field->line,
                 .name = *name,
                 .dir = elsewhere ? fs_tidy(c->fs, path_dir(c->arena, elsewhere)) : NULL);
    }
}

void audit_pkgconfig(const struct collector *c, const char *path) {
    struct flaws flaws = {0};
    struct pc_file pc = {0};
    const char *text = source_read(c->fs, c->arena, path, &flaws);
    struct audit audit = {c, "pkg-config", path, &pc.variables, {0}};
    if (text && pc_parse(c->arena, path, text, &pc, &flaws)) {
        vec_each (field, &pc.fields) {
            if (str_starts(field->name, "requires"))
                audit_requirements(&audit, field);
            else if (str_starts(field->name, "libs") || str_starts(field->name, "cflags"))
                audit_flags(&audit, field, !str_ends(field->name, ".private"));
        }
    }
    report_flaws(c, &flaws);
}

void audit_libtool(const struct collector *c, const char *path) {
    struct flaws flaws = {0};
    struct settings settings = settings_parse(c->arena, source_read(c->fs, c->arena, path, &flaws));
    struct audit audit = {c, "libtool", path, &(struct settings){0}, {0}};
    const struct setting *libraries = settings_find(&settings, "dependency_libs"),
                         *dir = settings_find(&settings, "libdir");
    if (libraries)
        audit_flags(&audit, libraries, true);
    if (dir)
        audit_path(&audit, dir, dir->value, true);
    report_flaws(c, &flaws);
}

void audit_command(const struct collector *c, const char *path) {
    const struct elf_file *file = elf_open(c->loader->files, path);
    struct wrapper wrapper = wrapper_read(c, path);
    struct audit audit = {c, "interpreter", path, &(struct settings){0}, {0}};
    struct strings words =
        str_words(c->arena,
                  file && bytes_start(file->head, "#!")
                      ? str_until(c->arena, (const char *)file->head.data + 2, "\r\n")
                      : NULL,
                  " \t");
    if (words.count)
        audit_path(&audit, &(struct setting){.name = "its first line", .line = 1}, words.items[0],
                   true);
    wrapper_lacks_compiler(c, &wrapper, path_dir(c->arena, path));
    audit.form = "wrapper";
    audit.variables = &wrapper.assignments;
    vec_each (assignment, &wrapper.assignments)
        if (strings_contain(STRINGS("prefix", "exec_prefix", "libdir", "includedir"),
                            assignment->name))
            audit_path(&audit, assignment, assignment->value,
                       !path_within(assignment->value, wrapper.root));
}
