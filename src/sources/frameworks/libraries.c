/* The libraries that a package does not find: where they are, or what installs them. */
#include "base/pep440.h"
#include "models/python/requirement.h"
#include "sources/frameworks/review.h"
#include "sources/loading/causes/places.h"

struct shortage {
    const struct review *review;
    VEC(struct fact_package_library) libraries;
    size_t found; /* those of them that have a copy off the search path */
    struct strings to_install, to_reinstall, to_rewrite, wheel_dirs;
    const char *held_by;
    bool lacks_requirement;
};

const char *stage_purpose(const struct record *step, const char *stage) {
    if (record_text(step, "purpose"))
        return record_text(step, "purpose");
    if (str_equal(stage, "import"))
        return "be imported";
    return str_equal(stage, "feature") ? "load its compiled part" : "use the GPU";
}

const char *library_cuda_major(const struct collector *c, const char *name) {
    const char *major = NULL;
    table_each (row, c->tables, "library_packages") {
        int64_t cuda = record_number(*row, "cuda");
        if (!cuda || !str_glob(name, record_text(*row, "soname")))
            continue;
        if (major)
            return NULL;
        major = str_format(c->arena, "%jd", (intmax_t)cuda);
    }
    return major;
}

static const struct record *provider_of(const struct review *review, const char *name) {
    const struct gpu_package *package = review->package;
    const char *major = package->major || !package->base ? package->major : package->base->major;
    int64_t wanted = 0;
    if (major)
        str_to_number(major, &wanted);
    const struct record *first = NULL;
    table_each (row, review->collector->tables, "library_packages") {
        if (!str_glob(name, record_text(*row, "soname")))
            continue;
        if (record_number(*row, "cuda") == wanted)
            return *row;
        first = first ? first : *row;
    }
    return first;
}

const char *specifier_for(struct arena *arena, const struct gpu_package *package,
                          const char *wheel) {
    struct python_distributions askers = {0};
    vec_push(arena, &askers, package->distribution);
    const struct strings *helpers = record_list(package->row, "pinned_by");
    vec_each (each, &package->installed->all)
        if (strings_match(helpers, (*each)->name))
            vec_push(arena, &askers, *each);
    vec_each (asker, &askers) {
        struct strings texts = python_requires(*asker);
        vec_each (text, &texts) {
            struct python_requirement requirement;
            if (python_requirement_parse(arena, *text, &requirement) &&
                str_equal(requirement.name, wheel) && *requirement.specifier)
                return requirement.specifier;
        }
    }
    return NULL;
}

static const char *who_requires(const struct review *review, const char *wheel) {
    const struct python_installed *installed = review->package->installed;
    vec_each (each, &installed->all)
        if (*each != review->package->distribution &&
            python_requirement_on(installed, *each, wheel))
            return (*each)->name;
    return NULL;
}

static void plan_wheel(struct shortage *shortage, const struct record *row) {
    const struct review *review = shortage->review;
    struct arena *arena = review->collector->arena;
    const char *wheel = record_text(row, "pip");
    const char *range = record_text(row, "pip_version") ? record_text(row, "pip_version") : "";
    const struct python_distribution *present =
        python_distribution(review->package->installed, wheel);
    if (record_text(row, "pip_dir"))
        strings_add_unique(arena, &shortage->wheel_dirs,
                           path_join(arena, review->package->root, record_text(row, "pip_dir")));
    if (present && pep440_satisfies(present->version, range)) {
        strings_add_unique(arena, &shortage->to_reinstall, installed_pin(arena, present));
        return;
    }
    if (present && who_requires(review, wheel))
        shortage->held_by = who_requires(review, wheel);
    const char *asked = specifier_for(arena, review->package, wheel);
    /* ">=8.8" admits the next major too, whose library has another name. */
    if (asked && *range && !strchr(asked, '<') && !strstr(asked, "==") && !strstr(asked, "~="))
        asked = str_format(arena, "%s,%s", asked, range);
    strings_add_unique(arena, &shortage->to_install,
                       str_format(arena, "%s%s", wheel, asked ? asked : range));
}

static void plan_conda_package(struct shortage *shortage, const struct record *row) {
    struct arena *arena = shortage->review->collector->arena;
    const char *range = record_text(row, "conda_version");
    /* To conda, =9 is any 9.x. */
    if (str_starts(range, "==") && str_ends(range, ".*"))
        range++;
    strings_add_unique(arena, &shortage->to_install,
                       str_format(arena, "%s%s", record_text(row, "conda"), range ? range : ""));
}

static void plan_conda_repair(struct shortage *shortage, const struct conda_repair *repair) {
    struct arena *arena = shortage->review->collector->arena;
    vec_each (spec, &repair->to_install)
        strings_add_unique(arena, &shortage->to_install, *spec);
    vec_each (spec, &repair->to_rewrite)
        strings_add_unique(arena, &shortage->to_rewrite, *spec);
}

/* A system copy may stand in for an absent wheel today, and the loader would then not name it. */
static void plan_absent_requirements(struct shortage *shortage) {
    const struct review *review = shortage->review;
    const struct gpu_package *package = review->package;
    table_each (row, review->collector->tables, "library_packages") {
        const char *wheel = record_text(*row, "pip");
        if (!wheel || python_distribution(package->installed, wheel) ||
            !python_requirement_on(package->installed, package->distribution, wheel))
            continue;
        plan_wheel(shortage, *row);
        shortage->lacks_requirement = true;
    }
}

/* No table need know the libraries of these. */
static void plan_absent_suppliers(struct shortage *shortage) {
    struct arena *arena = shortage->review->collector->arena;
    struct strings absent = {0};
    vec_each (library, &shortage->libraries) {
        struct strings words = absent_suppliers(shortage->review, library->name);
        struct strings names = {0};
        vec_each (word, &words) {
            strings_add_unique(arena, &absent, *word);
            vec_push(arena, &names, str_until(arena, *word, "<>=!~["));
        }
        if (!library->provider && names.count)
            library->provider = strings_join(arena, &names, " or ");
    }
    if (!absent.count)
        return;
    struct strings planned = shortage->to_install;
    shortage->to_install = absent;
    vec_each (word, &planned) {
        const char *name = str_until(arena, *word, "<>=!~");
        bool is_required = false;
        vec_each (requirement, &shortage->review->suppliers->absent)
            is_required |= str_equal(requirement->name, name);
        if (!is_required)
            vec_push(arena, &shortage->to_install, *word);
    }
    shortage->lacks_requirement = true;
}

/* Whether the package would find the libraries of the wheels that are to be installed. */
static bool looks_in_wheels(const struct shortage *shortage) {
    const struct review *review = shortage->review;
    if (review->suppliers)
        return review->base || shortage->lacks_requirement;
    return !record_flag(review->package->row, "ignores_wheels");
}

static const char *other_release_of(const struct collector *c, const struct ld_places *places,
                                    const char *name) {
    const char *release = strstr(name, ".so.");
    /* cuDNN's parts change their names between releases, so its main library stands for them. */
    each_of (stem, str_until(c->arena, name, "."), str_until(c->arena, name, "._")) {
        const char *pattern = str_format(c->arena, "%s.so.[0-9]*", stem);
        vec_each (place, places) {
            const char *path = fs_first(c->fs, place->dir, STRINGS(pattern));
            if (path && release && !str_contains(path_base(path), release))
                return path;
        }
    }
    return NULL;
}

static void add_library(struct shortage *shortage, const struct scope *scope,
                        const struct ld_places *places, const struct ld_object *missing) {
    const struct review *review = shortage->review;
    const char *name = missing->name;
    const struct collector *c = review->collector;
    vec_each (known, &shortage->libraries)
        if (str_equal(known->name, name))
            return;
    const struct record *row = provider_of(review, name);
    struct strings copies = places_holding(scope, places, name);
    struct fact_package_library library = {
        .scope = scope->name, .name = name, .debian = record_text(row, "debian")};
    if (review->installer.tool)
        library.provider = record_text(row, review->installer.is_conda ? "conda" : "pip");
    const struct supplied_library *supplied =
        review->suppliers ? suppliers_find(c, review->suppliers, name) : NULL;
    if (supplied && fs_is_file(c->fs, supplied->path))
        vec_push(c->arena, &copies, supplied->path);
    if (copies.count) {
        library.dir = path_dir(c->arena, copies.items[0]);
        shortage->found++;
    } else {
        library.other = other_release_of(c, places, name);
        struct conda_repair repair = conda_repair_for(review, missing);
        if (repair.providers.count) {
            library.provider = strings_join(c->arena, &repair.providers, ", ");
            plan_conda_repair(shortage, &repair);
        } else if (supplied && !review->installer.is_conda) {
            library.provider = supplied->owner->name;
            strings_add_unique(c->arena, &shortage->to_reinstall,
                               installed_pin(c->arena, supplied->owner));
        } else if (library.provider && review->installer.is_conda)
            plan_conda_package(shortage, row);
        else if (library.provider)
            plan_wheel(shortage, row);
    }
    vec_push(c->arena, &shortage->libraries, library);
}

static void add_load(struct shortage *shortage, const struct package_load *failed) {
    const struct collector *c = shortage->review->collector;
    const struct scope scope = {c, failed->file, shortage->review->process, failed->load};
    struct ld_places places = places_near(&scope);
    vec_each (object, &failed->load->added)
        if ((*object)->state == LD_MISSING && !(*object)->optional &&
            !table_lookup(c->tables, "driver_libraries", "name", (*object)->name))
            add_library(shortage, &scope, &places, *object);
}

/* Of variants that all fail, the one to mend is that whose libraries are here, or else the first.
 */
static struct shortage nearest_variant(const struct review *review,
                                       const struct package_loads *failed) {
    struct shortage nearest = {.review = review};
    vec_each (each, failed) {
        struct shortage shortage = {.review = review};
        add_load(&shortage, each);
        if (each == failed->items || shortage.found > nearest.found)
            nearest = shortage;
    }
    return nearest;
}

static const char *install_command(const struct shortage *shortage) {
    const struct review *review = shortage->review;
    struct arena *arena = review->collector->arena;
    if (shortage->held_by)
        return NULL;
    const char *command =
        commands_join(arena, installer_install(&review->installer, &shortage->to_install),
                      installer_reinstall(&review->installer, &shortage->to_reinstall));
    command = commands_join(
        arena, command,
        installer_command(&review->installer, "rewrite", &shortage->to_rewrite, NULL));
    if (!command || !shortage->wheel_dirs.count || looks_in_wheels(shortage))
        return command;
    struct strings dirs = shortage->wheel_dirs;
    vec_each (library, &shortage->libraries)
        if (library->dir)
            strings_add_unique(arena, &dirs, library->dir);
    const char *list = strings_join(arena, &dirs, ":");
    return commands_join(arena, command,
                         installer_command(&review->installer, "library-path", NULL, list));
}

static const char *switch_to_present_cuda(const struct shortage *shortage) {
    const struct review *review = shortage->review;
    const struct collector *c = review->collector;
    vec_each (library, &shortage->libraries) {
        const char *major =
            library->other ? library_cuda_major(c, path_base(library->other)) : NULL;
        if (major && driver_runs(c, "nvidia", major))
            return switch_command(review, "nvidia", major);
    }
    return NULL;
}

void review_missing_libraries(struct review *review, const struct package_loads *failed,
                              const char *stage) {
    const struct collector *c = review->collector;
    const struct record *step = failed->items[0].step;
    struct shortage shortage = {.review = review};
    if (record_flag(step, "first_that_loads"))
        shortage = nearest_variant(review, failed);
    else
        vec_each (each, failed)
            add_load(&shortage, each);
    if (review->suppliers && !str_equal(stage, "named"))
        plan_absent_suppliers(&shortage);
    else if (review->package->installed && !review->installer.is_conda &&
             strings_contain(STRINGS("import", "gpu"), stage))
        plan_absent_requirements(&shortage);
    bool is_off_path = shortage.found == shortage.libraries.count && !shortage.lacks_requirement;
    /* The program may load them itself before it turns to the GPU. */
    review->is_unsure = is_off_path && str_equal(stage, "gpu") &&
                        record_flag(review->package->row, "ignores_wheels");
    const char *command = install_command(&shortage);
    const char *switching = switch_to_present_cuda(&shortage);
    vec_each (library, &shortage.libraries) {
        library->package = review->package->name;
        library->version = review->package->version;
        library->stage = stage;
        library->purpose = stage_purpose(step, stage);
        library->advice = record_text(step, "advice");
        library->state = is_off_path ? "off-path" : "absent";
        library->command = command;
        library->held_by = shortage.held_by;
        library->switch_command = switching;
        library->upgrade_command = shortage.held_by ? review_upgrade_command(review) : NULL;
        facts_add(c->facts, KIND_package_library, library);
    }
}
