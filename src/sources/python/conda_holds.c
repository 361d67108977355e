#include "sources/python/conda_holds.h"

#include "models/python/conda.h"

static void add_holds(const struct collector *c, const struct conda_packages *installed,
                      const struct record *platform, struct strings *holds) {
    const char *builds = record_text(platform, "conda_gpu_builds");
    vec_each (package, installed)
        if (builds && str_glob(package->build, builds))
            vec_push(c->arena, holds, str_format(c->arena, "%s=*=%s", package->name, builds));
}

struct strings conda_gpu_holds(const struct collector *c, const char *prefix) {
    struct conda_packages installed = conda_packages(c->fs, c->arena, prefix);
    struct strings holds = {0};
    table_each (platform, c->tables, "package_platforms")
        add_holds(c, &installed, *platform, &holds);
    return holds;
}

static bool chooses_gpu_build(const struct strings *wanted, const char *builds) {
    vec_each (spec, wanted) {
        const char *last = strrchr(*spec, '=');
        if (last && builds && str_glob(last + 1, builds))
            return true;
    }
    return false;
}

struct strings conda_holds_for(const struct collector *c, const char *prefix,
                               const struct strings *wanted) {
    struct conda_packages installed = conda_packages(c->fs, c->arena, prefix);
    struct strings named = {0};
    vec_each (spec, wanted)
        vec_push(c->arena, &named, conda_spec_name(c->arena, *spec));
    struct strings holds = {0};
    table_each (platform, c->tables, "package_platforms") {
        struct strings all = {0};
        add_holds(c, &installed, *platform, &all);
        const char *runtime_spec = record_text(*platform, "conda_runtime");
        const struct conda_package *runtime =
            runtime_spec ? conda_find(&installed, conda_spec_name(c->arena, runtime_spec)) : NULL;
        if (all.count && runtime &&
            !chooses_gpu_build(wanted, record_text(*platform, "conda_gpu_builds")))
            vec_push(c->arena, &all,
                     str_format(c->arena, "%s=%s", runtime->name, runtime->version));
        vec_each (hold, &all)
            if (!strings_contain(&named, conda_spec_name(c->arena, *hold)))
                vec_push(c->arena, &holds, *hold);
    }
    return holds;
}
