/* ROCm's compiler, its device libraries, and scripts that expect an older layout. */
#include "collect/toolchain/parts.h"

/* hipcc only adds flags, and starts other programs to find the GPUs, so its clang is asked. */
void hip_find(struct toolchain *toolchain) {
    const struct collector *c = toolchain->collector;
    const char *dir = env_get_nonempty(c->env, "HIP_CLANG_PATH");
    const char *clang = dir ? path_join(c->arena, dir, "clang++")
                            : fs_first(c->fs, toolchain_root(toolchain, "rocm"),
                                       STRINGS("llvm/bin/clang++", "lib/llvm/bin/clang++"));
    toolchain->hip = compiler_find(toolchain, "HIP", "HIPCXX", STRINGS(clang, "hipcc"));
    compiler_describe(toolchain, toolchain->hip, "c++", NULL);
}

static void lack_device_libraries(const struct toolchain *toolchain, const char *root,
                                  const char *user, const char *complaint) {
    const struct collector *c = toolchain->collector;
    const char *named = env_get_nonempty(c->env, "HIP_DEVICE_LIB_PATH");
    const char *found =
        fs_first(c->fs, root,
                 STRINGS("amdgcn/bitcode/ocml.bc", "lib/llvm/amdgcn/bitcode/ocml.bc",
                         "llvm/amdgcn/bitcode/ocml.bc", "lib*/amdgcn/bitcode/ocml.bc",
                         "lib/*/amdgcn/bitcode/ocml.bc", "lib/bitcode/ocml.bc",
                         "lib/llvm/lib/clang/*/lib/amdgcn/bitcode/ocml.bc"));
    FACT_ADD(c->facts, missing_part, .feature = "hip", .part = "rocm-device-libs", .user = user,
             .complaint = complaint,
             .looked = named  ? str_format(c->arena, "%s (HIP_DEVICE_LIB_PATH)", named)
                       : root ? path_join(c->arena, root, "amdgcn/bitcode")
                              : NULL,
             .demanded = toolchain_requires(toolchain, "hip"), .elsewhere = found,
             .variable = "HIP_DEVICE_LIB_PATH", .value = found ? path_dir(c->arena, found) : NULL);
    toolchain_lacks(toolchain, "hip", "ROCm's device libraries are not found");
}

/* For a compiler that could not be asked. */
static void look_for_device_libraries(const struct toolchain *toolchain, const char *root) {
    const struct collector *c = toolchain->collector;
    const char *named = env_get_nonempty(c->env, "HIP_DEVICE_LIB_PATH");
    bool found =
        named ? fs_exists(c->fs, path_join(c->arena, named, "ocml.bc"))
              : fs_first(c->fs, root,
                         STRINGS("amdgcn/bitcode/ocml.bc", "lib/*-gnu/amdgcn/bitcode/ocml.bc",
                                 "lib*/clang/*/lib/amdgcn/bitcode/ocml.bc",
                                 "*llvm/lib/clang/*/lib/amdgcn/bitcode/ocml.bc",
                                 "lib/llvm*/lib/clang/*/*/amdgcn/bitcode/ocml.bc")) != NULL;
    bool for_building =
        toolchain->hip || fs_first(c->fs, root, STRINGS("lib/llvm/amdgcn/bitcode/ocml.bc"));
    if (!found && (named || (root && for_building && !str_equal(root, "/usr"))))
        lack_device_libraries(toolchain, root,
                              toolchain->hip ? toolchain->hip->fact->path : "ROCm's clang", NULL);
}

static void read_plan(const struct toolchain *toolchain, const char *root, const struct run *run,
                      const struct wanted_arch *wanted) {
    const struct collector *c = toolchain->collector;
    const struct fact_compiler *hip = toolchain->hip->fact;
    struct strings errors = output_errors(c->arena, run_output(run));
    if (!run_ended(run))
        toolchain_lacks(toolchain, "hip", "its compiler gave no answer");
    vec_each (error, &errors) {
        if (wanted && str_contains(*error, wanted->arch))
            architectures_refuse(toolchain, wanted,
                                 (struct fact_unknown_architecture){.feature = "hip",
                                                                    .compiler = hip->path,
                                                                    .version = hip->version});
        else if (str_contains(*error, "device library"))
            lack_device_libraries(toolchain, root, hip->path, *error);
        else
            toolchain_lacks(toolchain, "hip", *error);
        return;
    }
}

static const struct run *ask_plan(const struct toolchain *toolchain, const char *root,
                                  const char *arch) {
    const struct collector *c = toolchain->collector;
    struct strings more = words_of(c->arena, env_get(c->env, "HIPFLAGS"));
    strings_extend(c->arena, &more,
                   STRINGS("-###", "-x", "hip", str_format(c->arena, "--offload-arch=%s", arch),
                           "-c", "/dev/null"));
    if (root && !str_ends(toolchain->hip->fact->path, "hipcc"))
        vec_push(c->arena, &more, str_format(c->arena, "--rocm-path=%s", root));
    return compiler_ask(toolchain, &toolchain->hip->command, &more);
}

static void ask_compiler(const struct toolchain *toolchain, const char *root) {
    struct wanted_archs wanted = architectures_wanted(toolchain, "gfx", "hipcc");
    VEC(const struct run *) runs = {0};
    /* clang stops at the first architecture that it does not know, so each is a question. */
    vec_each (each, &wanted)
        vec_push(toolchain->collector->arena, &runs, ask_plan(toolchain, root, each->arch));
    const struct run *any = wanted.count ? NULL : ask_plan(toolchain, root, "gfx906");
    runner_wait(toolchain->collector);
    for (size_t i = 0; i < runs.count; i++)
        read_plan(toolchain, root, runs.items[i], &wanted.items[i]);
    if (any)
        read_plan(toolchain, root, any, NULL);
}

static void examine_layout(const struct toolchain *toolchain, const char *root) {
    const struct collector *c = toolchain->collector;
    const char *usual = record_text(table_lookup(c->tables, "toolkits", "id", "rocm"), "default");
    facts_each (toolkit, toolkit, c->facts)
        if (str_equal(toolkit->id, "rocm") && usual && str_starts(toolkit->root, usual) &&
            !env_get_nonempty(c->env, "ROCM_PATH") && !fs_exists(c->fs, usual))
            FACT_ADD(c->facts, rocm_layout, .root = toolkit->root, .entry = usual);
    /* Before ROCm 6 each component had a directory of its own: ROOT/hip/bin, ROOT/rocblas/lib. */
    facts_each (entry, path_entry, c->facts) {
        const char *path = path_trim(c->arena, entry->entry), *parent = path_dir(c->arena, path);
        if (root && str_equal(entry->state, "missing") &&
            strings_contain(STRINGS("bin", "lib", "include"), path_base(path)) &&
            !fs_exists(c->fs, parent) && fs_same(c->fs, path_dir(c->arena, parent), root) &&
            !str_contains(env_get(c->env, entry->variable),
                          path_join(c->arena, root, path_base(path))))
            FACT_ADD(c->facts, rocm_layout, .root = root, .variable = entry->variable,
                     .entry = entry->entry);
    }
}

void hip_examine(struct toolchain *toolchain) {
    const struct collector *c = toolchain->collector;
    const char *root = toolchain_root(toolchain, "rocm");
    examine_layout(toolchain, root);
    if (compiler_answered(toolchain->hip) && compiler_is(toolchain->hip, "clang")) {
        ask_compiler(toolchain, root);
    } else {
        look_for_device_libraries(toolchain, root);
        toolchain_lacks(toolchain, "hip",
                        toolchain->hip ? "its compiler gave no answer"
                                       : "no hipcc is on PATH, and no clang is in HIPCXX or ROCm");
    }
    const char *linker =
        toolchain->hip ? fs_first(c->fs, root, STRINGS("llvm/bin/lld", "lib/llvm/bin/lld")) : NULL;
    if (linker)
        toolchain_try_loading(toolchain, linker);
}
