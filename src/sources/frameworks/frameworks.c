#include "sources/frameworks/frameworks.h"

#include "formats/elf/texts.h"
#include "models/python/module.h"
#include "sources/frameworks/review.h"
#include "sources/loading/target.h"
#include "sources/log/log.h"
#include "sources/python/extensions.h"
#include "sources/registry.h"

#include <errno.h>

struct survey {
    const struct collector *collector;
    const struct gpu_packages *packages;
    const char *site;      /* the one that a scan asks about, or NULL */
    struct map reviews;    /* by name */
    struct strings logged; /* the distributions of the modules that a log was importing */
    struct unlisted_packages unlisted;
};

static bool is_or_needs(const struct gpu_package *package, const char *distribution) {
    return str_equal(package->distribution->name, distribution) ||
           strings_contain(record_list(package->row, "needs"), distribution);
}

/* "no" when its import checks a release that it does not get, and "unknown" when it may work. */
static const char *imports_by_versions(const struct review *review) {
    const char *imports = "yes";
    facts_each (mismatch, python_mismatch, review->collector->facts) {
        if (mismatch->fatal && is_or_needs(review->package, mismatch->package))
            return "no";
        if (str_equal(mismatch->package, review->package->distribution->name) && review->base &&
            str_equal(mismatch->partner, review->base->package->name))
            imports = "unknown";
    }
    return imports;
}

static bool run_stage(struct review *review, const char *stage) {
    struct package_loads loads =
        package_load_stage(review->collector, review->process, review->package, stage);
    if (str_equal(stage, "gpu"))
        open_parts_of_renamed(review, &loads);
    return review_loads(review, &loads, stage);
}

/* Python does not start, or does not get as far as the package's libraries. */
static bool fails_early(const struct collector *c, const struct gpu_package *package) {
    facts_each (damaged, damaged_package, c->facts)
        if (str_equal(damaged->effect, "import") && is_or_needs(package, damaged->package))
            return true;
    facts_each (foreign, foreign_package, c->facts)
        if (is_or_needs(package, foreign->package))
            return true;
    return facts_first(c->facts, KIND_broken_python) != NULL;
}

static const char *judge_import(struct review *review) {
    const struct gpu_package *package = review->package;
    if (!package->distribution)
        return "unknown";
    if (fails_early(review->collector, package))
        return "no";
    bool imports_base =
        review->base && strings_contain(record_list(package->row, "needs"), package->base->name);
    if (imports_base && str_equal(review->base->fact->imports, "no"))
        return "no";
    if (review_listed_needs(review) || review_extension_build(review))
        return "no";
    if (!review->process) {
        facts_unjudged(review->collector->facts,
                       str_format(review->collector->arena, "whether %s imports", package->name),
                       "the loader of its Python is not modelled");
        return "unknown";
    }
    return run_stage(review, "import") ? "no" : imports_by_versions(review);
}

static void note_bundled_runtimes(struct review *review) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    struct strings files = gpu_package_files(c, package, record_list(package->row, "runtimes"));
    vec_each (path, &files) {
        const struct elf_file *file = elf_open(c->loader->files, *path);
        if (!file)
            continue;
        const struct strings *signs = record_list(platform_of(c, package->vendor), "wsl_signs");
        bool knows_wsl = false;
        vec_each (sign, signs)
            knows_wsl |= elf_needs(file, str_format(c->arena, "%s*", *sign));
        if (!knows_wsl && signs->count)
            knows_wsl = elf_find_texts(c->fs, c->arena, *path, signs).count;
        review->bundles_runtime = true;
        FACT_ADD(c->facts, framework_runtime, .framework = package->name, .file = *path,
                 .knows_wsl = knows_wsl);
    }
}

/* Returns whether the choice among its builds is at fault, which makes the load needless. */
static bool review_variant(const struct review *review) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    struct package_variant variant = package_variant(c, package);
    if (!variant.wanted || (variant.file && !variant.variable))
        return false;
    if (variant.file) {
        struct package_loads loads = package_load_stage(c, review->process, package, "gpu");
        if (!loads.count || !load_is_faulty(c, loads.items[0].load))
            return false;
    }
    FACT_ADD(c->facts, package_variant, .package = package->name, .version = package->version,
             .build = review->fact->build, .wanted = variant.wanted, .scope = variant.file,
             .present = variant.present, .variable = variant.variable,
             .command = review_upgrade_command(review));
    return true;
}

/* Triton takes its vendor from torch. Without torch it compiles for whichever GPU is here. */
static bool serves_any_gpu(const struct review *review) {
    const struct gpu_package *package = review->package;
    return !package->vendor && record_flag(package->row, "follows_base") &&
           has_discrete_gpu(review->collector);
}

static void judge_use(struct review *review) {
    if (review->explains_files)
        run_stage(review, "feature");
    if (review_variant(review))
        review->obstacle = "variant";
    note_bundled_runtimes(review);
    if (!review->obstacle && serves_any_gpu(review) && review_tools(review))
        review->obstacle = "tool";
    if (review->obstacle || !has_gpu_of(review->collector, review->package->vendor))
        return;
    bool opens_driver = !review->base && !review->bundles_runtime;
    if (run_stage(review, "gpu") || (opens_driver && run_stage(review, "driver")) ||
        review_floors(review))
        review->obstacle = "library";
    else if (review_tools(review))
        review->obstacle = "tool";
    if (review_switches(review) && !review->obstacle)
        review->obstacle = "switch";
}

/* Its back end is either linked, and then comes with the program, or opened later. */
static void judge_application(struct review *review) {
    if (!has_gpu_of(review->collector, review->package->vendor))
        return;
    struct package_loads start = {0};
    vec_push(review->collector->arena, &start,
             (struct package_load){.file = review->package->path,
                                   .load = review->process->program->load});
    if (review_loads(review, &start, "gpu") || run_stage(review, "gpu"))
        review->obstacle = "library";
}

/* A site's row need not come with rows of package_builds, as the package's code shows its build. */
static const struct gpu_package *with_build(const struct collector *c,
                                            const struct gpu_package *package) {
    if (package->vendor || !package->distribution ||
        table_match(c->tables, "package_builds", "packages", package->name) ||
        record_flag(package->row, "follows_base"))
        return package;
    struct gpu_package *read = arena_copy(c->arena, package, sizeof *package);
    struct strings files = gpu_package_code(c, package);
    unlisted_read_build(c, read, &files);
    return read;
}

static const struct review *review_package(struct survey *survey,
                                           const struct gpu_package *package);

static const struct review *review_named(struct survey *survey, const char *name) {
    const struct gpu_package *package = gpu_package_named(survey->packages, name);
    return package ? review_package(survey, package) : NULL;
}

static const struct review *review_package(struct survey *survey,
                                           const struct gpu_package *package) {
    const struct collector *c = survey->collector;
    struct review *review = map_get(&survey->reviews, package->name);
    if (review)
        return review;
    package = with_build(c, package);
    review = ARENA_NEW(c->arena, struct review);
    *review = (struct review){.collector = c, .package = package, .explains_files = !survey->site};
    map_put(&survey->reviews, package->name, review);
    review->base = package->base ? review_package(survey, package->base) : NULL;
    const struct review *earlier = review->base;
    if (!earlier)
        earlier = review_named(survey, record_text(package->row, "follows"));
    review->process = earlier ? earlier->process : start_package(c, package);
    if (package->installed)
        review->installer = installer_of(c, package->installed, package->distribution);
    else
        review->installer = installer_of_application(c, package);
    struct fact_framework fact = describe_package(c, package);
    review->fact = facts_add(c->facts, KIND_framework, &fact);
    review->fact->imports = judge_import(review);
    if (str_equal(review->fact->imports, "no"))
        review->obstacle = "import";
    else if (review->process && package->distribution)
        judge_use(review);
    else if (review->process)
        judge_application(review);
    review_gpus(review);
    review_alignment(review, survey->packages);
    return review;
}

/* The one that a log names says more than the others, which may well load. */
static struct strings prefer_named(const struct collector *c, struct strings files) {
    struct strings named = {0};
    vec_each (subject, &c->subject->files)
        vec_each (file, &files)
            if (c->subject->log && fs_same(c->fs, subject->path, *file))
                vec_push(c->arena, &named, *file);
    return named.count ? named : files;
}

/* --as-needed drops the framework's libraries from a file when they define none of its symbols. */
static const struct record *framework_used_by(const struct survey *survey, const char *path) {
    const struct collector *c = survey->collector;
    const struct record *linked = python_framework_of(c, path);
    const struct elf_file *file = elf_open(c->loader->files, path);
    if (linked || !file)
        return linked;
    table_each (row, c->tables, "frameworks")
        if (gpu_package_named(survey->packages, record_text(*row, "package")) &&
            python_uses_symbols(file, record_list(*row, "symbols")))
            return *row;
    return NULL;
}

static void note_nothing_to_load(const struct collector *c,
                                 const struct python_distribution *distribution) {
    const char *what = str_format(c->arena, "the import of %s", distribution->name);
    struct python_files recorded = python_recorded_files(distribution, ".so");
    bool has_extensions = false;
    vec_each (file, &recorded)
        has_extensions |= str_ends(file->path, ".so") && !str_contains(file->path, ".libs/");
    if (has_extensions)
        facts_unjudged(c->facts, what,
                       "none of its compiled parts is here and for this Python and its frameworks");
    else
        facts_not_checked(c->facts, what, "it has no compiled part, and Python code is not run");
}

static void review_unlisted(struct survey *survey, const struct python_distribution *distribution,
                            bool is_asked_for) {
    enum { MOST_TRIED = 64 };
    const struct collector *c = survey->collector;
    const struct python_installed *installed = survey->packages->installed;
    struct strings files = prefer_named(c, python_extensions_of(c, distribution, MOST_TRIED));
    if (!files.count && strings_contain(&c->subject->distributions, distribution->name))
        note_nothing_to_load(c, distribution);
    bool is_chosen = is_asked_for || map_get(&survey->unlisted.for_gpu, distribution->name);
    if (!files.count || (!is_chosen && unlisted_has_variants(&files)))
        return;
    const struct record *framework = NULL;
    vec_each (file, &files)
        if (!framework)
            framework = framework_used_by(survey, *file);
    const struct review *base = review_named(survey, record_text(framework, "package"));
    if (base ? str_equal(base->fact->imports, "no") : !is_chosen)
        return;
    struct gpu_package package = {.name = distribution->name,
                                  .version = str_until(c->arena, distribution->version, "+"),
                                  .root = distribution->entry->dir,
                                  .path = path_dir(c->arena, files.items[0]),
                                  .base = base ? base->package : NULL,
                                  .distribution = distribution,
                                  .installed = installed};
    struct review review = {.collector = c,
                            .package = &package,
                            .base = base,
                            .installer = installer_of(c, installed, distribution),
                            .explains_files = true,
                            .suppliers = suppliers_of(c, installed, distribution),
                            .is_incidental = !is_chosen || !unlisted_is_for_gpu(c, distribution)};
    bool is_part = !is_asked_for && map_get(&survey->unlisted.parts, distribution->name);
    unlisted_review(&review, &package, &files,
                    (struct unlisted_role){.is_asked_for = is_asked_for, .is_part = is_part});
}

/* For `explain`, which lists the libraries of each target. */
static void show_entries(const struct review *review) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    struct strings files = gpu_package_files(c, package, record_list(package->row, "entries"));
    const struct hosting hosting = {.host = python_active(c)};
    vec_each (file, &files)
        if (!c->trial && target_try(c, *file, &hosting, NULL).loads)
            collect_target(c, *file, &hosting);
}

static const struct gpu_package *package_of(const struct survey *survey,
                                            const struct python_distribution *distribution) {
    vec_each (package, survey->packages)
        if ((*package)->distribution == distribution)
            return *package;
    return NULL;
}

static void note_owner(struct survey *survey, const char *module_name) {
    struct arena *arena = survey->collector->arena;
    const struct python_installed *installed = survey->packages->installed;
    if (!installed->path)
        return;
    struct python_module module = python_find_module(installed->path, module_name);
    const struct python_distribution *owner = python_module_owner(installed, &module);
    if (owner)
        strings_add_unique(arena, &survey->logged, owner->name);
}

/* A distribution need not be called as its module is: mmcv-full installs mmcv. */
static void find_logged(struct survey *survey, const struct log_failure *failure) {
    struct arena *arena = survey->collector->arena;
    strings_extend(arena, &survey->logged, &failure->importing);
    const char *site = failure->file ? python_site_of(arena, failure->file) : NULL;
    if (site)
        note_owner(survey, str_until(arena, failure->file + strlen(site) + 1, "/."));
    if (failure->importing.count) {
        const char *innermost = failure->importing.items[failure->importing.count - 1];
        note_owner(survey, str_replace(arena, innermost, "-", "_"));
    }
}

static bool is_named(const struct survey *survey, const struct python_distribution *distribution) {
    return strings_contain(&survey->collector->subject->distributions, distribution->name) ||
           strings_contain(&survey->logged, distribution->name);
}

/* Reading every RECORD would be slow, so the metadata picks those that are worth a look. */
static bool may_extend_framework(const struct survey *survey,
                                 const struct python_distribution *distribution) {
    const struct python_installed *installed = survey->packages->installed;
    bool has_framework = false;
    table_each (row, survey->collector->tables, "frameworks") {
        const char *name = record_text(*row, "package");
        if (!gpu_package_named(survey->packages, name))
            continue;
        has_framework = true;
        if (python_requirement_on(installed, distribution, name))
            return true;
    }
    return has_framework && python_editable_location(distribution);
}

static bool holds_subject_file(const struct collector *c, const struct gpu_package *package) {
    if (!c->subject->files.count)
        return false;
    struct strings files = gpu_package_code(c, package);
    struct strings entries = gpu_package_files(c, package, record_list(package->row, "entries"));
    strings_extend(c->arena, &files, &entries);
    vec_each (named, &c->subject->files)
        vec_each (file, &files)
            if (fs_same(c->fs, named->path, *file))
                return true;
    return false;
}

static bool is_asked_about(const struct survey *survey,
                           const struct python_distribution *distribution) {
    const struct collector *c = survey->collector;
    if (survey->site)
        return fs_same(c->fs, distribution->entry->dir, survey->site);
    return c->subject->is_machine || is_named(survey, distribution);
}

static void review_distributions(struct survey *survey) {
    const struct collector *c = survey->collector;
    const struct python_installed *installed = survey->packages->installed;
    vec_each (package, survey->packages)
        if (is_asked_about(survey, (*package)->distribution) || holds_subject_file(c, *package))
            review_package(survey, *package);
    vec_each (each, &installed->all) {
        if ((*each)->shadowed_by || !is_asked_about(survey, *each))
            continue;
        const struct gpu_package *package = package_of(survey, *each);
        bool has_old_abi = review_abis(c, installed, *each);
        if (package) {
            const struct review *review = review_package(survey, package);
            if (has_old_abi && str_equal(review->fact->imports, "yes"))
                review->fact->imports = "unknown";
            if (strings_contain(&c->subject->distributions, (*each)->name))
                show_entries(review);
        } else if (!survey->site &&
                   (is_named(survey, *each) || map_get(&survey->unlisted.for_gpu, (*each)->name) ||
                    may_extend_framework(survey, *each))) {
            review_unlisted(survey, *each, is_named(survey, *each));
        }
    }
    facts_cover(c->facts, TOPIC_frameworks);
}

static void add_python(const struct collector *c) {
    static const char *const reasons[] = {
        [PYTHON_NAMED] = "named",
        [PYTHON_ON_PATH] = "PATH",
        [PYTHON_BY_PYENV_SHIM] = "pyenv",
        [PYTHON_BY_VIRTUAL_ENV] = "VIRTUAL_ENV",
        [PYTHON_BY_CONDA_PREFIX] = "CONDA_PREFIX",
        [PYTHON_OF_PROJECT] = "project",
        [PYTHON_OF_SITE] = "site",
    };
    const struct python_interpreter *python = python_view(c)->interpreter;
    if (!python)
        return;
    const struct subject *subject = c->subject;
    bool builds = subject->log || facts_first(c->facts, KIND_build_file);
    vec_each (feature, &subject->required)
        builds |= !str_equal(*feature, "gpu");
    FACT_ADD(c->facts, judged_python, .path = python->path, .version = python->version,
             .prefix = python->prefix, .environment = python_kind_name(python->kind),
             .chosen_by = reasons[python->reason], .may_build = builds);
}

/* The shell passes over a dangling link, so another Python answers and the packages seem gone. */
static void add_dead_environment(const struct collector *c) {
    const char *prefix = env_get_nonempty(c->env, "VIRTUAL_ENV");
    if (!prefix || c->subject->python || !fs_first(c->fs, prefix, STRINGS("pyvenv.cfg")))
        return;
    const char *python = path_join(c->arena, prefix, "bin/python");
    const char *target = fs_link(c->fs, python);
    if (!target || fs_stat(c->fs, python)->error != ENOENT)
        return;
    const char *next = fs_link(c->fs, path_join(c->arena, path_dir(c->arena, python), target));
    FACT_ADD(c->facts, dead_environment, .prefix = prefix,
             .target = *target != '/' && next ? next : target);
}

static bool names_python_file(const struct collector *c) {
    vec_each (file, &c->subject->files)
        if (python_site_of(c->arena, file->path))
            return true;
    return false;
}

void collect_frameworks(const struct collector *c) {
    const struct subject *subject = c->subject;
    if (!subject->is_machine && !subject->distributions.count && !names_python_file(c))
        return;
    source_require(c, SOURCE_architectures);
    source_require(c, SOURCE_python_conflicts);
    add_python(c);
    add_dead_environment(c);
    struct survey survey = {c, gpu_packages_at(c, NULL), .reviews.arena = c->arena};
    if (subject->log)
        find_logged(&survey, &subject->log->failure);
    survey.unlisted = unlisted_choose(c, survey.packages);
    review_distributions(&survey);
    if (!subject->is_machine)
        return;
    struct gpu_packages applications = gpu_applications(c);
    vec_each (application, &applications)
        review_package(&survey, chosen_back_end(c, *application));
}

void frameworks_examine_site(const struct collector *c, const char *site) {
    struct survey survey = {c, gpu_packages_at(c, site), site, .reviews.arena = c->arena};
    review_distributions(&survey);
}
