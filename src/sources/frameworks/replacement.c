/* The nearest build of a framework that would use the GPUs and the driver. */
#include "base/pep440.h"
#include "base/version.h"
#include "models/python/conda.h"
#include "sources/frameworks/review.h"
#include "sources/gpu_code/judged.h"
#include "sources/python/releases.h"

struct search {
    const struct review *review;
    const char *vendor;
    struct strings companions; /* those that are installed, and so change with it */
    const char *held_by;
    const char *major; /* the CUDA that the build must have, or NULL */
};

static bool has_wheel_for(const struct record *build, const struct python_installed *installed) {
    if (!installed->path || !release_is_for(build, installed))
        return release_is_for(build, installed);
    const struct python_interpreter *python = installed->path->python;
    const char *oldest = record_text(build, "oldest_python");
    const char *newest = record_text(build, "newest_python");
    return oldest && newest && version_compare(python->short_version, oldest) >= 0 &&
           version_compare(python->short_version, newest) <= 0;
}

static bool suits(struct search *search, const struct record *build) {
    const struct collector *c = search->review->collector;
    const struct gpu_package *package = search->review->package;
    const char *version = record_text(build, "version");
    const char *runtime = record_text(build, "runtime");
    if (!version || !str_equal(record_text(build, "vendor"), search->vendor) ||
        build == release_installed(c, package) || !has_wheel_for(build, package->installed))
        return false;
    const char *major = runtime ? version_prefix(c->arena, runtime, 1) : NULL;
    if (!driver_runs(c, search->vendor, major) ||
        (search->major && !str_equal(major, search->major)))
        return false;
    if (!record_flag(platform_of(c, search->vendor), "any_target") &&
        !targets_suit_gpus(c, record_list(build, "targets"), search->vendor))
        return false;
    vec_each (companion, &search->companions)
        if (!release_companion(c, package, version, *companion))
            return false;
    const struct python_distribution *objector =
        installed_objector(package->installed, package->name, version, &search->companions);
    if (objector)
        search->held_by = objector->name;
    return !objector;
}

/* The same release, else the next later one, else the next earlier. Of one release's builds, that
 * of the default index, else the first. */
static bool is_nearer(const struct record *build, const struct record *best,
                      const char *installed) {
    const char *version = record_text(build, "version");
    int order = pep440_compare(version, record_text(best, "version"));
    if (order == 0)
        return record_flag(build, "default");
    bool best_is_earlier = pep440_compare(record_text(best, "version"), installed) < 0;
    if (best_is_earlier)
        return order > 0;
    return order < 0 && pep440_compare(version, installed) >= 0;
}

static const struct record *nearest_build(struct search *search, bool only_default) {
    const struct gpu_package *package = search->review->package;
    const struct record *best = NULL;
    table_each (build, search->review->collector->tables, record_text(package->row, "builds")) {
        /* The default build of the installed release takes a label, and so the other index. */
        if (only_default && (!record_flag(*build, "default") ||
                             str_equal(record_text(*build, "version"), package->version)))
            continue;
        if (suits(search, *build) && (!best || is_nearer(*build, best, package->version)))
            best = *build;
    }
    return best;
}

static const char *describe(const struct search *search, const struct record *build) {
    const struct collector *c = search->review->collector;
    return str_format(c->arena, "%s %s for %s", search->review->package->name,
                      record_text(build, "version"),
                      gpu_build_name(c, search->vendor, record_text(build, "runtime")));
}

/* The newest release is not known here, so any upper bound may refuse it. */
bool is_held_back(const struct gpu_package *package, const struct strings *moving,
                  struct fact_framework_replacement *fact) {
    const struct python_distribution *objector =
        installed_objector(package->installed, package->name, "9999", moving);
    if (objector)
        fact->capped_by = objector->name;
    return objector != NULL;
}

/* The table starts at some release, and has nothing for a Python from before or after its time. */
static void choose_latest_build(const struct search *search,
                                struct fact_framework_replacement *fact) {
    const struct review *review = search->review;
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    const struct python_sys_path *path = package->installed->path;
    const struct record *usual = NULL;
    table_each (build, c->tables, record_text(package->row, "builds")) {
        if (str_equal(record_text(*build, "vendor"), search->vendor) &&
            has_wheel_for(*build, package->installed))
            return;
        if (!usual && record_flag(*build, "default") && !record_text(*build, "machine"))
            usual = *build;
    }
    if (!path || !str_equal(package->vendor, "none") ||
        !release_is_for(usual, package->installed) ||
        !str_equal(record_text(usual, "vendor"), search->vendor))
        return;
    struct strings words = {0};
    vec_push(c->arena, &words, package->name);
    strings_extend(c->arena, &words, &search->companions);
    if (is_held_back(package, &words, fact))
        return;
    /* Ruling out the installed build makes the installer replace it, and move nothing else. */
    vec_each (word, &words) {
        const struct python_distribution *present = python_distribution(package->installed, *word);
        if (present && (present == package->distribution || strchr(present->version, '+')))
            *word = str_format(c->arena, "%s!=%s", *word, present->version);
    }
    fact->latest_command = installer_install(&review->installer, &words);
}

static struct search new_search(const struct review *review, const char *vendor) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    struct search search = {.review = review, .vendor = vendor};
    vec_each (each, &package->installed->all) {
        const char *name = (*each)->name;
        /* What the framework requires, it brings along. */
        if (release_has_companion(c, package, name) &&
            !python_requirement_on(package->installed, package->distribution, name))
            strings_add_unique(c->arena, &search.companions, name);
    }
    return search;
}

void review_toolkit_builds(const struct review *review) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    if (!package->distribution || review->installer.is_conda ||
        !record_text(package->row, "builds") || !str_equal(package->vendor, "nvidia"))
        return;
    struct strings majors = {0};
    facts_each (choice, cuda_choice, c->facts)
        if (choice->major && !str_equal(choice->major, package->major))
            strings_add_unique(c->arena, &majors, choice->major);
    vec_each (major, &majors) {
        struct search search = new_search(review, package->vendor);
        search.major = *major;
        const struct record *build = nearest_build(&search, false);
        if (build)
            FACT_ADD(c->facts, toolkit_build, .framework = package->name, .major = *major,
                     .build = describe(&search, build),
                     .command =
                         release_command(&review->installer, package, build, &search.companions));
    }
}

static void choose_from_table(const struct review *review, const char *vendor,
                              struct fact_framework_replacement *fact) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    struct search search = new_search(review, vendor);
    const struct records *builds = table_rows(c->tables, record_text(package->row, "builds"));
    const char *newest = builds->count ? record_text(builds->items[0], "version") : NULL;
    if (newest && pep440_compare(package->version, newest) > 0)
        fact->known_to = newest;
    const struct record *build = nearest_build(&search, false);
    if (!build) {
        fact->held_by = search.held_by;
        choose_latest_build(&search, fact);
        return;
    }
    fact->build = describe(&search, build);
    fact->command = release_command(&review->installer, package, build, &search.companions);
    const char *caveat = record_text(installer_way(&review->installer, "from-index"), "caveat");
    const char *index = record_text(package->row, "index");
    if (caveat && index && str_contains(fact->command, index))
        fact->build = str_format(c->arena, "%s; %s", fact->build, caveat);
    const struct record *plain = nearest_build(&search, true);
    if (plain && plain != build) {
        fact->default_build = describe(&search, plain);
        fact->default_command =
            release_command(&review->installer, package, plain, &search.companions);
    }
}

static const char *conda_text(const struct review *review, const struct record *platform,
                              const char *column, const char *version) {
    const struct collector *c = review->collector;
    const struct fact_cuda_driver *driver = facts_first(c->facts, KIND_cuda_driver);
    return template_fill(c->arena, record_text(platform, column),
                         STRINGS("name", record_text(review->package->row, "conda"), "version",
                                 version, "major", driver ? driver->major : NULL));
}

/* The metapackage has no files, so the package works as before if the next command fails. */
static const char *unpin_command(const struct review *review, const char *pin) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    struct conda_packages present = conda_packages(c->fs, c->arena, review->installer.prefix);
    if (!conda_find(&present, pin))
        return NULL;
    return installer_command(&review->installer, "unpin",
                             STRINGS(record_text(package->row, "conda")), pin);
}

/* conda's solver knows the driver, and takes a build that it runs. It does not know the GPU. */
static void choose_conda_build(const struct review *review, const char *vendor,
                               struct fact_framework_replacement *fact) {
    const struct collector *c = review->collector;
    const struct gpu_package *package = review->package;
    const struct record *platform = platform_of(c, vendor);
    bool is_cpu_build = str_equal(package->vendor, "none");
    if (!record_text(package->row, "conda") || !record_text(platform, "conda_build") ||
        (!is_cpu_build && driver_runs(c, package->vendor, package->major)))
        return;
    const char *any = conda_text(review, platform, "conda_build", "*");
    const char *runtime = conda_text(review, platform, "conda_runtime", NULL);
    struct strings specs = {0};
    vec_push(c->arena, &specs,
             is_cpu_build ? conda_text(review, platform, "conda_build", package->version) : any);
    if (!is_cpu_build && runtime)
        vec_push(c->arena, &specs, runtime);
    const char *unpin = unpin_command(review, conda_text(review, platform, "conda_cpu_pin", NULL));
    /* pixi solves for the machine that the manifest describes, and not for this one. */
    const struct fact_cuda_driver *driver = facts_first(c->facts, KIND_cuda_driver);
    const char *declare =
        driver && driver->major
            ? installer_command(&review->installer, "declare-cuda", NULL, driver->major)
            : NULL;
    const char *before = commands_join(c->arena, declare, unpin);
    const char *install = installer_install(&review->installer, &specs);
    fact->build = conda_text(review, platform, "conda_words", NULL);
    if (!install)
        return;
    fact->command = commands_join(c->arena, before, install);
    /* No table lists conda's builds, and a release may have none for this Python. */
    if (is_cpu_build)
        fact->latest_command =
            commands_join(c->arena, before, installer_install(&review->installer, STRINGS(any)));
}

void review_replacement(const struct review *review, const char *vendor) {
    const struct gpu_package *package = review->package;
    struct fact_framework_replacement fact = {.framework = package->name};
    if (review->installer.is_conda) {
        choose_conda_build(review, vendor, &fact);
    } else if (package->distribution) {
        if (record_text(package->row, "builds"))
            choose_from_table(review, vendor, &fact);
        else
            choose_wheel(review, vendor, &fact);
        if (!fact.command && str_equal(package->vendor, "none"))
            choose_latest_wheel(review, vendor, &fact);
    }
    facts_add(review->collector->facts, KIND_framework_replacement, &fact);
}
