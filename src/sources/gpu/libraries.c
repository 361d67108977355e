/* Where the drivers' user libraries are. The loader model finds them, so this works in an image. */
#include "base/version.h"
#include "models/loader/search.h"
#include "sources/common/plain_process.h"
#include "sources/gpu/compat_note.h"
#include "sources/gpu/devices.h"
#include "sources/gpu/survey.h"
#include "sources/loading/target.h"

/* libcuda.so.580.65.06. WSL's and Jetson's libcuda.so.1.1 carries no driver version. */
static const char *driver_version(struct arena *arena, const char *real) {
    const char *version = version_find(arena, strstr(path_base(real), ".so."));
    return version && str_glob(version, "[0-9][0-9][0-9]*") ? version : NULL;
}

static bool in_directory_named(struct arena *arena, const char *path, const char *name) {
    return str_starts(path_base(path_dir(arena, path)), name);
}

/* Size would mislead, since WSL's real libcuda is small. A copy outside stubs/ shows itself by
 * exporting the whole API without needing even libc. */
static bool is_stub(struct arena *arena, const struct elf_file *file, const char *path,
                    const char *real) {
    enum { WHOLE_API = 100 };
    if (in_directory_named(arena, real, "stubs") || in_directory_named(arena, path, "stubs"))
        return !driver_version(arena, real);
    return file && !file->dependencies.count && elf_symbol_count(file) > WHOLE_API;
}

static const char *conf_naming(const struct collector *c, const char *dir) {
    struct strings files = fs_glob(c->fs, "/etc", "ld.so.conf.d/*.conf");
    vec_push(c->arena, &files, "/etc/ld.so.conf");
    vec_each (file, &files) {
        struct strings lines = str_words(c->arena, fs_read_text(c->fs, c->arena, *file), "\n");
        vec_each (line, &lines)
            if (**line == '/' && fs_same(c->fs, str_trim(c->arena, *line), dir))
                return *file;
    }
    return NULL;
}

static bool is_proper(const struct survey *survey, const struct record *vendor, const char *path,
                      const struct elf_file *file) {
    const struct collector *c = survey->collector;
    const char *real = fs_real(c->fs, path);
    if (!real || is_stub(c->arena, file, path, real))
        return false;
    const char *wsl_dir = record_text(vendor, "wsl_dir");
    if (survey->machine->wsl)
        return wsl_dir && path_within(path, wsl_dir);
    return survey->nvidia_module
               ? str_equal(driver_version(c->arena, real), survey->nvidia_module->version)
               : !strings_match(record_list(vendor, "compat_paths"), real);
}

static const char *find_proper_dir(const struct survey *survey, const struct record *vendor,
                                   const struct ld_process *process,
                                   const struct ld_object *request) {
    const struct collector *c = survey->collector;
    struct ld_places places = {0};
    const struct strings *usual = record_list(vendor, "library_dirs");
    vec_each (place, &request->searched)
        vec_push(c->arena, &places, *place);
    vec_each (dir, usual)
        vec_push(c->arena, &places, (struct ld_place){.via = VIA_DEFAULT, .dir = *dir});
    vec_each (place, &places) {
        const char *path = NULL;
        struct ld_candidate candidate = ld_try_place(process, place, request->name, &path);
        if (candidate.fate == FATE_ACCEPTED && is_proper(survey, vendor, path, candidate.file))
            return candidate.file == request->file ? NULL : path_dir(c->arena, path);
    }
    return NULL;
}

/* libcuda.so.580.65.06 with no libcuda.so.1 beside it. */
static const char *find_unlinked(const struct survey *survey, const struct ld_object *request) {
    const struct collector *c = survey->collector;
    const char *suffix = strstr(request->name, ".so.");
    if (!suffix || !survey->nvidia_module || !survey->nvidia_module->version)
        return NULL;
    const char *name = str_format(c->arena, "%.*s.so.%s", (int)(suffix - request->name),
                                  request->name, survey->nvidia_module->version);
    vec_each (place, &request->searched) {
        if (!place->dir || fs_exists(c->fs, path_join(c->arena, place->dir, request->name)))
            continue;
        const char *path = path_join(c->arena, place->dir, name);
        /* An image that was committed with the GPU keeps empty files of these names. */
        if (fs_is_file(c->fs, path) && fs_stat(c->fs, path)->size)
            return path;
    }
    return NULL;
}

/* ROCm's programs reach their runtime by an rpath, so ld.so need not find it by itself. */
static const char *find_in_toolkit(const struct collector *c, const struct record *row) {
    const char *id = record_text(row, "toolkit");
    if (!id)
        return NULL;
    const struct record *layout = table_lookup(c->tables, "toolkits", "id", id);
    const char *root = record_text(layout, "default");
    facts_each (toolkit, toolkit, c->facts)
        if (toolkit->in_use && str_equal(toolkit->id, id))
            root = toolkit->root;
    const char *path =
        root ? str_format(c->arena, "%s/lib/%s", root, record_text(row, "name")) : NULL;
    return path && fs_is_file(c->fs, path) ? path : NULL;
}

static void locate(struct survey *survey, struct ld_process *process, const struct record *row) {
    const struct collector *c = survey->collector;
    const struct scope scope = {.collector = c, .process = process};
    struct ld_object request = {.name = record_text(row, "name"), .requester = process->program};
    const struct ld_object *found = ld_find_loaded(process, request.name);
    ld_search(process, &request);
    if (!found)
        found = &request;
    struct fact_driver_library *library = FACT_ADD(
        c->facts, driver_library, .name = request.name, .vendor = record_text(row, "vendor"),
        .path = found->path ? scope_path(&scope, found) : find_in_toolkit(c, row));
    const struct record *vendor = survey_vendor(survey, library->vendor);
    bool matches_module = record_flag(vendor, "matches_module");
    if (matches_module)
        library->proper_dir = find_proper_dir(survey, vendor, process, &request);
    if (matches_module && !library->path)
        library->unlinked = find_unlinked(survey, &request);
    library->real = library->path ? fs_real(c->fs, library->path) : NULL;
    if (!library->real)
        return;
    library->route =
        found->path ? scope_object_route(&scope, found) : "the toolkit's own directory";
    library->entry = found->place.via == VIA_LD_LIBRARY_PATH ? found->place.entry : NULL;
    if (!matches_module)
        return;
    library->version = driver_version(c->arena, library->real);
    library->stub = is_stub(c->arena, found->file, library->path, library->real);
    library->compat = strings_match(record_list(vendor, "compat_paths"), library->real);
    if (library->compat)
        library->kernel_branches = compat_note_branches(c, library->real);
    if (found->place.via == VIA_CACHE && (library->stub || library->compat))
        library->conf = conf_naming(c, path_dir(c->arena, library->path));
}

void survey_libraries(struct survey *survey) {
    const struct collector *c = survey->collector;
    struct ld_process *process = start_plain_process(c);
    if (!process) {
        facts_not_checked(c->facts, "driver libraries", "glibc's loader is not on this system");
        return;
    }
    table_each (row, c->tables, "driver_libraries")
        if (strings_contain(&survey->vendors, record_text(*row, "vendor")))
            locate(survey, process, *row);
}

bool driver_library_is_found(const struct collector *c, struct ld_process *process,
                             const struct record *row) {
    struct ld_object request = {.name = record_text(row, "name"), .requester = process->program};
    ld_search(process, &request);
    const char *real = request.path ? fs_real(c->fs, request.path) : NULL;
    if (!real)
        return find_in_toolkit(c, row) != NULL;
    return !is_stub(c->arena, request.file, request.path, real);
}
