/* The judgement of one package, which the files of this folder share. */
#pragma once

#include "sources/loading/scope.h"
#include "sources/python/imports.h"
#include "sources/python/installer.h"
#include "sources/python/suppliers.h"

struct review {
    const struct collector *collector;
    const struct gpu_package *package;
    const struct review *base; /* that of the framework which it extends, or NULL */
    struct installer installer;
    bool explains_files;        /* false in a scan, which explains each file itself */
    struct ld_process *process; /* NULL when the loader is not modelled */
    struct strings imported;    /* the files that its import has loaded */
    struct fact_framework *fact;
    const char *obstacle; /* what keeps it from every GPU, as in framework_gpu; or NULL */
    bool is_unsure;       /* whether that holds depends on the program */
    bool bundles_runtime;
    const struct suppliers *suppliers; /* only of a package in no table */
    /* It is in no table, and its name does not say that it is for a GPU. It may be installed for
     * its use on the CPU, so `fact` is not recorded and it gets no verdict. */
    bool is_incidental;
};

/* hosts.c */
/* Its Python, or the application itself, just started. NULL when that loader is not modelled. */
struct ld_process *start_package(const struct collector *collector,
                                 const struct gpu_package *package);
/* The application with only the back end that it would take. */
const struct gpu_package *chosen_back_end(const struct collector *collector,
                                          const struct gpu_package *application);

/* loads.c: records why the loads of a stage fail, and returns whether any does. */
bool review_loads(struct review *review, const struct package_loads *loads, const char *stage);
bool comes_with_driver(const struct collector *collector, const char *library);
/* Whether a load fails for more than a library that comes with a driver. */
bool load_is_faulty(const struct collector *collector, const struct ld_load *load);
/* Returns whether it is built for another platform than its framework, by what both say. */
bool review_extension_build(const struct review *review);
/* Installs a later release, and keeps the framework. */
const char *review_upgrade_command(const struct review *review);

/* conda_repair.c */
struct conda_repair {
    struct strings
        providers; /* the names of the packages below; none when the records are silent */
    struct strings to_rewrite; /* installed packages that list the library, as match specs */
    struct strings to_install; /* or else the absent dependencies of the package that needs it */
};
struct conda_repair conda_repair_for(const struct review *review, const struct ld_object *missing);

/* compiling.c */
/* NULL unless it is an editable installation. */
const char *compile_editable_command(const struct review *review);
/* Fills in `command` for an extension that was compiled here, and else `source_command`. */
void offer_compiling(const struct review *review, struct fact_package_failure *fact);

/* opened.c: adds the parts that a library which auditwheel has renamed opens by their old names. */
void open_parts_of_renamed(const struct review *review, struct package_loads *loads);
/* Judges a package that is in no table by its files, and with `by_strings` by what they name.
 * Returns whether it imports, as in the framework fact. */
const char *review_extensions(struct review *review, const struct strings *files, bool by_strings);

/* unlisted.c */
/* Sets of names, chosen by metadata alone. */
struct unlisted_packages {
    struct map parts;   /* required by a package that is judged in their place */
    struct map for_gpu; /* the others that show a use of the GPU */
};
struct unlisted_packages unlisted_choose(const struct collector *collector,
                                         const struct gpu_packages *listed);
/* Whether its name or version says so, as those of faiss-gpu and 2.1+cu121 do. */
bool unlisted_is_for_gpu(const struct collector *collector,
                         const struct python_distribution *distribution);
/* So many libraries are mostly variants for several releases, of which it may need none. */
bool unlisted_has_variants(const struct strings *files);
struct unlisted_role {
    bool is_asked_for; /* by name, or by a log */
    bool is_part;      /* of another package, so only a failure to load is reported */
};
/* `package` is that of the review. It gets its build, which its loaded extensions show. */
void unlisted_review(struct review *review, struct gpu_package *package,
                     const struct strings *files, struct unlisted_role role);
/* Fills in the vendor and the runtime, from files with GPU code and else from the metadata. */
void unlisted_read_build(const struct collector *collector, struct gpu_package *package,
                         const struct strings *files);

/* needs.c: each returns whether a requirement is absent. */
/* Those that its row names. */
bool review_listed_needs(const struct review *review);
/* Those that its Python code imports at once. */
bool review_imported_needs(const struct review *review);
/* The rest, which it may do without. */
bool review_stated_needs(const struct review *review);
/* The absent requirements that may have a library, as an installer takes them: those for a GPU, and
 * those named after it. `library` may be NULL. */
struct strings absent_suppliers(const struct review *review, const char *library);

/* libraries.c: the libraries that the failed loads do not find. */
void review_missing_libraries(struct review *review, const struct package_loads *failed,
                              const char *stage);
/* The CUDA major that a library's name belongs to, or NULL. */
const char *library_cuda_major(const struct collector *collector, const char *name);
/* What a package, or else one of its `pinned_by`, asks of a wheel with any extra; or NULL. */
const char *specifier_for(struct arena *arena, const struct gpu_package *package,
                          const char *wheel);
const char *stage_purpose(const struct record *step, const char *stage);

/* verdicts.c */
bool has_gpu_of(const struct collector *collector, const char *vendor);
bool has_discrete_gpu(const struct collector *collector);
/* Whether the driver, as far as it is known, runs a build for that major. */
bool driver_runs(const struct collector *collector, const char *vendor, const char *major);
/* The vendor's row of package_platforms, or NULL. */
const struct record *platform_of(const struct collector *collector, const char *vendor);
/* How many kinds of GPU here its code does not rule out. It records nothing. */
size_t count_served_gpus(const struct collector *collector, const struct gpu_package *package);
/* Its fact, as yet without `imports` and `targets`. */
struct fact_framework describe_package(const struct collector *collector,
                                       const struct gpu_package *package);
void review_gpus(struct review *review);
/* Whether code for these targets runs on each of the vendor's GPUs. */
bool targets_suit_gpus(const struct collector *collector, const struct strings *targets,
                       const char *vendor);

/* replacement.c */
/* The nearest build for each other CUDA major that a toolkit in use has. */
void review_toolkit_builds(const struct review *review);
void review_replacement(const struct review *review, const char *vendor);
/* Whether a package outside `moving` has an upper bound on it, which `fact` then names. */
bool is_held_back(const struct gpu_package *package, const struct strings *moving,
                  struct fact_framework_replacement *fact);

/* wheels.c */
void choose_wheel(const struct review *review, const char *vendor,
                  struct fact_framework_replacement *fact);
/* For a release that no row knows, the package's newest one. */
void choose_latest_wheel(const struct review *review, const char *vendor,
                         struct fact_framework_replacement *fact);
/* Offers the build for a peer's CUDA major, if their wheels have overwritten each other. */
void review_alignment(const struct review *review, const struct gpu_packages *peers);
/* Installs the package's wheel for that runtime in place of the present one, or NULL. */
const char *switch_command(const struct review *review, const char *vendor, const char *runtime);

/* floors.c: returns whether a library is so old that the package refuses the GPU. */
bool review_floors(const struct review *review);

/* switches.c: returns whether a variable keeps it off the GPU. */
bool review_switches(const struct review *review);

/* tools.c: returns whether a tool is missing. */
bool review_tools(const struct review *review);

/* abis.c: returns whether the distribution is built for an interface that is gone. */
bool review_abis(const struct collector *collector, const struct python_installed *installed,
                 const struct python_distribution *distribution);
