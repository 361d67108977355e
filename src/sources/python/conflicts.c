#include "sources/python/conflicts.h"

#include "base/pep440.h"
#include "base/version.h"
#include "formats/elf/texts.h"
#include "models/python/discovery.h"
#include "models/python/requirement.h"
#include "sources/python/extensions.h"
#include "sources/python/labels.h"
#include "sources/python/remedies.h"
#include "sources/registry.h"

struct audit {
    const struct collector *collector;
    const struct python_installed *installed;
    struct python_marker_values markers;
    const struct gpu_packages *known;
};

/* Whether any release of the installed one's minor would do. Patch releases keep their ABI. */
static bool accepts_minor(struct arena *arena, const char *installed, const char *specifier) {
    enum { MOST_PATCHES = 10 };
    const char *minor = version_prefix(arena, installed, 2);
    for (int patch = 0; patch < MOST_PATCHES; patch++)
        if (pep440_satisfies(str_format(arena, "%s.%d", minor, patch), specifier))
            return true;
    return false;
}

static bool is_fatal(const struct audit *audit, const struct python_distribution *package,
                     const struct python_distribution *other, const char *specifier) {
    const struct collector *c = audit->collector;
    const struct record *row = table_match(c->tables, "python_packages", "names", package->name);
    if (strings_contain(record_list(row, "enforces"), other->name))
        return true;
    return str_equal(record_text(row, "same_platform_as"), other->name) &&
           str_starts(specifier, "==") && !accepts_minor(c->arena, other->version, specifier);
}

static const char *outside_by(const struct python_distribution *package,
                              const struct python_distribution *other) {
    if (package->entry == other->entry)
        return NULL;
    enum python_origin origin = package->entry->origin;
    bool is_outside = origin == PYTHON_FROM_PYTHONPATH || origin == PYTHON_FROM_USER_SITE;
    return is_outside ? python_origin_name(origin) : NULL;
}

/* Returns the mismatch, or NULL when they agree. */
static struct fact_python_mismatch *require(const struct audit *audit,
                                            const struct python_distribution *package,
                                            const char *partner, const char *specifier,
                                            const char *source) {
    const struct python_distribution *other = python_distribution(audit->installed, partner);
    if (!other || !pep440_is_version(other->version) || !pep440_is_specifier(specifier) ||
        pep440_satisfies(other->version, specifier))
        return NULL;
    return FACT_ADD(audit->collector->facts, python_mismatch, .site = package->entry->dir,
                    .package = package->name, .version = package->version, .partner = partner,
                    .installed = other->version, .wanted = specifier, .source = source,
                    .fatal = is_fatal(audit, package, other, specifier),
                    .outside = outside_by(package, other));
}

static void check_requirements(const struct audit *audit, const struct python_distribution *package,
                               const struct record *row) {
    const struct collector *c = audit->collector;
    const char *metadata = path_join(c->arena, package->info, "METADATA");
    if (fs_exists(c->fs, metadata) && fs_file_problem(c->fs, metadata))
        facts_unjudged(c->facts, metadata, "it cannot be read");
    struct python_requirements requirements = python_requirements(package, &audit->markers, NULL);
    vec_each (requirement, &requirements)
        if (strings_match(record_list(row, "partners"), requirement->name))
            require(audit, package, requirement->name, requirement->specifier, metadata);
}

static void check_unstated_needs(const struct audit *audit,
                                 const struct python_distribution *package) {
    const struct collector *c = audit->collector;
    table_each (row, c->tables, "companion_needs") {
        const char *partner = record_text(*row, "needs");
        if (!partner || !str_equal(record_text(*row, "package"), package->name) ||
            !pep440_satisfies(package->version, record_text(*row, "versions")))
            continue;
        const char *stated = python_requirement_on(audit->installed, package, partner);
        if (!stated || !*stated)
            require(audit, package, partner, record_text(*row, "specifier"), "its documentation");
    }
}

/* One extension that states its floor speaks for the whole wheel. */
static const char *stated_floor(const struct collector *c,
                                const struct python_distribution *package, const char *floor_text) {
    enum { MOST_FILES = 4 };
    struct strings files = python_extensions_of(c, package, MOST_FILES);
    vec_each (file, &files) {
        const char *rest = elf_text_after(c->fs, c->arena, *file, floor_text);
        if (rest)
            return version_find(c->arena, rest);
    }
    return NULL;
}

/* Many packages work below the NumPy that their metadata asks for. So that only picks the files to
 * read, and the floor that is compiled into them decides. */
static void check_compiled_floors(const struct audit *audit,
                                  const struct python_distribution *package) {
    const struct collector *c = audit->collector;
    table_each (abi, c->tables, "package_abis") {
        const char *name = record_text(*abi, "package");
        const char *floor_text = record_text(*abi, "floor_text");
        const struct python_distribution *other =
            name && floor_text ? python_distribution(audit->installed, name) : NULL;
        const char *asked = other ? python_requirement_on(audit->installed, package, name) : NULL;
        if (!asked || pep440_satisfies(other->version, asked))
            continue;
        const char *floor = stated_floor(c, package, floor_text);
        struct fact_python_mismatch *mismatch =
            floor
                ? require(audit, package, name, str_format(c->arena, ">=%s", floor), package->info)
                : NULL;
        if (mismatch)
            mismatch->fatal = true;
    }
}

/* A build for the processor alone loads beside any other. */
static void check_platform(const struct audit *audit, const struct python_distribution *package,
                           const char *partner) {
    struct arena *arena = audit->collector->arena;
    const struct python_distribution *other =
        partner ? python_distribution(audit->installed, partner) : NULL;
    if (!other)
        return;
    struct build_label ours = label_of_version(audit->collector, package->version);
    struct build_label theirs = label_of_version(audit->collector, other->version);
    bool differ = !str_equal(ours.vendor, theirs.vendor) ||
                  (ours.major && theirs.major && !str_equal(ours.major, theirs.major));
    if (label_means_gpu(ours) && theirs.vendor && differ)
        require(audit, package, partner,
                str_format(arena, "==%s%s", str_until(arena, other->version, "+"),
                           strchr(package->version, '+')),
                package->info);
}

/* The size on disk tells whose copy it is. */
static void compare_files(const struct audit *audit, const struct python_distribution *a,
                          const struct python_distribution *b) {
    const struct collector *c = audit->collector;
    struct python_files ours = python_recorded_files(a, ".so"),
                        theirs = python_recorded_files(b, ".so");
    vec_each (one, &ours) {
        vec_each (other, &theirs) {
            if (!str_equal(one->path, other->path) || (one->size >= 0 && one->size == other->size))
                continue;
            const char *file = path_join(c->arena, a->entry->dir, one->path);
            bool first_won = one->size == (int64_t)fs_stat(c->fs, file)->size;
            FACT_ADD(c->facts, wheel_overlap, .site = a->entry->dir, .file = file,
                     .winner = first_won ? a->name : b->name,
                     .loser = first_won ? b->name : a->name);
        }
    }
}

static bool is_in_question(const struct collector *c, const struct python_distribution *package) {
    const struct strings *named = &c->subject->distributions;
    if (c->subject->is_machine || !named->count)
        return true;
    /* jax-cuda12-plugin is a part of jax, and its import needs ml-dtypes. */
    vec_each (name, named)
        if (str_equal(package->name, *name) ||
            str_starts(package->name, str_format(c->arena, "%s-", *name)) ||
            strings_contain(
                record_list(table_lookup(c->tables, "gpu_packages", "name", *name), "needs"),
                package->name))
            return true;
    return false;
}

static void audit_packages(const struct audit *audit) {
    const struct collector *c = audit->collector;
    size_t earlier_mismatches = c->facts->of_kind[KIND_python_mismatch].count;
    size_t earlier_overlaps = c->facts->of_kind[KIND_wheel_overlap].count;
    struct map by_family = {.arena = c->arena};
    vec_each (each, &audit->installed->all) {
        const struct python_distribution *package = *each;
        if (package->shadowed_by || !is_in_question(c, package))
            continue;
        check_unstated_needs(audit, package);
        check_compiled_floors(audit, package);
        const struct record *row =
            table_match(c->tables, "python_packages", "names", package->name);
        if (row)
            check_requirements(audit, package, row);
        check_platform(audit, package, record_text(row, "same_platform_as"));
        if (record_text(row, "same_version_as"))
            require(audit, package, record_text(row, "same_version_as"),
                    str_format(c->arena, "==%s", str_until(c->arena, package->version, "+")),
                    package->info);

        const char *family =
            str_format(c->arena, "%s/%s", package->entry->dir, label_family(c, package->name));
        const struct python_distribution *relative = map_get(&by_family, family);
        if (relative)
            compare_files(audit, relative, package);
        map_put(&by_family, family, package);
    }
    remedy_mismatches(c, audit->known, earlier_mismatches);
    remedy_overlaps(c, audit->known, earlier_overlaps);
    facts_cover(c->facts, TOPIC_packages);
}

void audit_python_site(const struct collector *c, const char *site) {
    const struct python_context *context = python_view(c)->context;
    const struct python_interpreter *interpreter = python_find_for_site(context, site);
    struct audit audit = {.collector = c,
                          .installed = python_installed_in(context, site),
                          .known = gpu_packages_at(c, site)};
    if (interpreter)
        audit.markers = python_marker_values(interpreter);
    audit_packages(&audit);
}

void collect_python_conflicts(const struct collector *c) {
    if (!c->subject->is_machine && !c->subject->distributions.count)
        return;
    source_require(c, SOURCE_python_packages);
    const struct python_interpreter *python = python_view(c)->interpreter;
    if (python)
        audit_packages(&(struct audit){c, python_packages(c), python_marker_values(python),
                                       gpu_packages_at(c, NULL)});
}
