#include "sources/gpu_code/code.h"

#include "base/version.h"
#include "formats/elf/identify.h"
#include "sources/gpu_code/kpack_search.h"
#include "sources/gpu_code/reading.h"
#include "sources/loading/causes/causes.h"
#include "sources/loading/target.h"
#include "sources/registry.h"

typedef VEC(struct fact_device_verdict *) verdict_list;

const struct device_code *code_of_file(const struct collector *c, const char *path) {
    return code_read_file(c, path, false).code;
}

bool code_has_vendor(const struct device_code *code, const char *vendor) {
    vec_each (module, &code->modules)
        if (module_has_vendor(*module, vendor))
            return true;
    return code->kpack.name && str_equal(vendor, "amd");
}

/* A file whose kpack archives are all missing has GPU code but no modules. */
static bool has_code(const struct device_code *code) {
    return code->modules.count || code->kpack.name;
}

static struct coded_file read_with_kpacks(const struct collector *c, const char *path,
                                          bool is_target, const struct judged_list *gpus) {
    struct coded_file file = code_read_file(c, path, is_target);
    if (file.code->kpack.name)
        file.code = kpack_search(c, path, file.code, gpus);
    return file;
}

void code_add_vendors(const struct scope *scope, struct strings *vendors) {
    const struct collector *c = scope->collector;
    const struct device_code *code = code_glance_at(c, scope->name);
    struct strings gpu_libraries = {0};
    for (size_t i = 0; scope->process && i < scope->process->objects.count; i++) {
        const char *name = path_base(scope->process->objects.items[i]->name);
        if (table_match(c->tables, "gpu_vendors", "used_through", name))
            vec_push(c->arena, &gpu_libraries, name);
    }
    table_each (row, c->tables, "gpu_vendors") {
        const char *vendor = record_text(*row, "vendor");
        bool used = code_has_vendor(code, vendor);
        vec_each (name, &gpu_libraries)
            used |= strings_match(record_list(*row, "used_through"), *name);
        if (used)
            strings_add_unique(c->arena, vendors, vendor);
    }
}

struct strings code_list_targets(struct arena *arena, const struct device_code *code) {
    struct strings final = {0}, portable = {0};
    struct map seen = {.arena = arena};
    vec_each (module, &code->modules)
        vec_each (image, &(*module)->images)
            if (map_mark(&seen, image->target))
                vec_push(arena, image->kind == IMAGE_PTX ? &portable : &final, image->target);
    versions_sort(&final);
    versions_sort(&portable);
    vec_each (target, &portable)
        vec_push(arena, &final, *target);
    return final;
}

/* The CUDA major that the file was built with, by its runtime library or its code, or NULL. */
static const char *add_runtime_use(const struct scope *scope, const struct coded_file *file) {
    const struct collector *c = scope->collector;
    struct fact_cuda_runtime_use use = {.scope = scope->name, .file = file->path};
    if (file->code->least_cuda) {
        use.major = str_format(c->arena, "%u", file->code->least_cuda);
        use.sign = "the format of its cubins";
    }
    vec_each (needed, &file->elf->dependencies) {
        const char *version = str_starts(needed->name, "libcudart")
                                  ? version_find(c->arena, strstr(needed->name, ".so."))
                                  : NULL;
        if (version) {
            use.major = version_prefix(c->arena, version, 1);
            use.sign = str_format(c->arena, "it needs %s", needed->name);
        }
    }
    if (use.major)
        facts_add(c->facts, KIND_cuda_runtime_use, &use);
    return use.major;
}

static bool would_run_overridden(const struct collector *c, const struct module *module,
                                 const struct judged *judged) {
    struct judged_gpu overridden = {
        .vendor = judged->gpu.vendor, .target = judged->safe_target, .in_tables = true};
    return judged->safe_target &&
           judge_module(module, &overridden, tables_know_image, c->tables).fit >= FIT_JIT;
}

/* `with_fit` counts a file's modules by how they fit the GPU. */
static const char *overall_result(const int64_t with_fit[], int64_t modules) {
    if (with_fit[FIT_NONE] == modules)
        return "none";
    if (with_fit[FIT_UNKNOWN])
        return "unknown";
    if (with_fit[FIT_NONE])
        return "partial";
    return with_fit[FIT_JIT] ? "jit" : "native";
}

struct fact_device_verdict code_judge(const struct collector *c, const struct device_code *code,
                                      const struct judged *judged) {
    struct fact_device_verdict verdict = {
        .gpu = judged->fact->gpu, .label = judged->fact->label, .excuse = "specialised"};
    int64_t with_fit[FIT_NATIVE + 1] = {0};
    bool override_helps = true;
    vec_each (item, &code->modules) {
        const struct module *module = *item;
        if (!module_has_vendor(module, judged->gpu.vendor))
            continue;
        struct judgement judgement =
            judge_module(module, &judged->gpu, tables_know_image, c->tables);
        with_fit[judgement.fit] += (int64_t)module->copies;
        verdict.modules += (int64_t)module->copies;
        override_helps &= would_run_overridden(c, module, judged);
        bool unexpected = judgement.fit == FIT_NONE && !module_is_specialised(module);
        if (judgement.fit == FIT_NONE && (!verdict.reason || (unexpected && verdict.excuse))) {
            verdict.reason = judgement.reason;
            verdict.model = module->model;
            verdict.nearest = judgement.image ? judgement.image->target : NULL;
            verdict.ptx = judgement.image ? judgement.image->isa : NULL;
        }
        if (unexpected)
            verdict.excuse = NULL;
    }
    verdict.failing = with_fit[FIT_NONE];
    verdict.result = overall_result(with_fit, verdict.modules);
    if (!str_equal(verdict.result, "partial"))
        verdict.excuse = NULL;
    verdict.safe_override = verdict.failing && override_helps ? judged->fact->safe_override : NULL;
    return verdict;
}

const char *code_why_unknown(const struct collector *c, const struct device_code *code,
                             const struct judged *judged) {
    if (code->problem)
        return "part of its code is unreadable";
    vec_each (module, &code->modules) {
        struct judgement judgement =
            judge_module(*module, &judged->gpu, tables_know_image, c->tables);
        if (judgement.fit != FIT_UNKNOWN)
            continue;
        if (str_equal(judgement.reason, "ptx-too-new"))
            return str_format(c->arena, "its PTX and the driver are newer than %s",
                              table_cite(c->arena, c->tables, "cuda_releases"));
        if (str_equal(judgement.reason, "driver-unknown"))
            return "that depends on the driver, whose version is unknown; --cuda-driver gives it";
        if (str_equal(judgement.reason, "stepping"))
            return "it is built for an early stepping of that chip, and runs on no other";
        if (str_equal(judgement.reason, "spirv-inside"))
            return "it is built for another GPU, but holds SPIR-V that the driver may rebuild it from";
    }
    return str_format(c->arena, "its code or the GPU is newer than %s",
                      table_cite(c->arena, c->tables, "gpu_architectures"));
}

static bool is_vendor_library(const struct collector *c, const char *path) {
    return table_match(c->tables, "multi_architecture_libraries", "names", path_base(path)) != NULL;
}

static void judge_for_gpus(const struct scope *scope, const struct coded_file *file,
                           const struct judged_list *gpus, verdict_list *verdicts) {
    const struct collector *c = scope->collector;
    const struct fact_cuda_driver *driver = facts_first(c->facts, KIND_cuda_driver);
    const char *major = add_runtime_use(scope, file);
    if (file->code->modules.count && gpus->count &&
        record_flag(
            table_match(c->tables, "multi_architecture_libraries", "names", path_base(file->path)),
            "kernels_elsewhere")) {
        facts_not_checked(c->facts,
                          str_format(c->arena, "the kernels of %s", path_base(file->path)),
                          "they are not in its fat binary");
        return;
    }
    bool has_gpu_code = false, meets_its_vendor = false;
    table_each (row, c->tables, "gpu_vendors")
        has_gpu_code |= code_has_vendor(file->code, record_text(*row, "vendor"));
    vec_each (judged, gpus)
        meets_its_vendor |= code_has_vendor(file->code, judged->gpu.vendor);
    vec_each (judged, gpus) {
        /* Another vendor's GPU counts only when the user asked about nothing else. */
        if (!code_has_vendor(file->code, judged->gpu.vendor) &&
            !(has_gpu_code && !meets_its_vendor && judged->fact->stated && file->is_target))
            continue;
        struct fact_device_verdict verdict = code_judge(c, file->code, judged);
        verdict.scope = scope->name;
        verdict.file = file->path;
        if (!verdict.modules)
            verdict.reason = "no-code";
        if (file->code->kpack.name && judged->fact->gfx && str_equal(verdict.result, "none") &&
            str_equal(verdict.reason, "no-code")) {
            verdict.reason = "no-kpack";
            kpack_search_record(c, file->path, file->code, judged);
        }
        if (judged->fact->sm && major && driver && !driver->at_least &&
            version_compare(major, driver->major) > 0) {
            verdict = (struct fact_device_verdict){.scope = scope->name,
                                                   .file = file->path,
                                                   .gpu = verdict.gpu,
                                                   .label = verdict.label,
                                                   .result = "none",
                                                   .reason = "runtime",
                                                   .modules = verdict.modules,
                                                   .failing = verdict.modules};
        }
        /* What could not be read may be the very code that fits. */
        if (file->code->problem && !str_equal(verdict.reason, "runtime"))
            verdict.result = "unknown";
        if (str_equal(verdict.result, "partial") && is_vendor_library(c, file->path))
            verdict.excuse = "by-design";
        if (str_equal(verdict.result, "unknown"))
            facts_unjudged(
                c->facts,
                str_format(c->arena, "whether %s runs on %s", path_base(file->path), verdict.label),
                code_why_unknown(c, file->code, judged));
        if (str_equal(verdict.result, "jit") && judged->fact->sm && !judged->gpu.newest_ptx)
            facts_not_checked(c->facts, "whether the driver can compile the PTX",
                              "its version is unknown; --cuda-driver gives it");
        if (!str_equal(verdict.result, "native") && !verdict.excuse)
            collect_owner(c, file->path);
        vec_push(c->arena, verdicts, facts_add(c->facts, KIND_device_verdict, &verdict));
    }
}

static bool runs(const struct fact_device_verdict *verdict) {
    return !str_equal(verdict->result, "none");
}

/* A framework links vendor libraries that it uses only on some GPUs, and a workstation's
 * integrated GPU is not the one that was meant. */
static void mark_harmless_failures(const struct scope *scope, const verdict_list *verdicts,
                                   bool stated) {
    vec_each (item, verdicts) {
        struct fact_device_verdict *verdict = *item;
        bool spare = !runs(verdict) && !str_equal(verdict->file, scope->name) &&
                     is_vendor_library(scope->collector, verdict->file);
        vec_each (other, verdicts) {
            if (runs(verdict) || !runs(*other))
                continue;
            if (!stated && str_equal((*other)->file, verdict->file))
                verdict->excuse = "other-gpu";
            else if (spare && str_equal((*other)->gpu, verdict->gpu))
                verdict->excuse = "spare-library";
        }
    }
}

static void add_offload(const struct scope *scope, const struct coded_file *file,
                        const struct judged_list *gpus) {
    const struct collector *c = scope->collector;
    if (!elf_needs(file->elf, "lib*omp*") && !file->code->modules.count &&
        !file->code->has_target_regions)
        return;
    bool gcc = elf_imports(file->elf, "GOMP_target_ext") || elf_imports(file->elf, "GOMP_target");
    struct fact_openmp_offload offload = {.scope = scope->name, .compiler = gcc ? "gcc" : "clang"};
    bool has_device = false;
    vec_each (module, &file->code->modules) {
        vec_each (image, &(*module)->images) {
            if (!str_equal((*module)->model, "openmp"))
                break;
            strings_add_unique(c->arena, &offload.targets, image->target);
            offload.idle_vendor = image_vendor(image);
            has_device |= !image_vendor(image);
            vec_each (judged, gpus)
                has_device |=
                    judged->fact->stated || str_equal(judged->gpu.vendor, image_vendor(image));
        }
    }
    if (has_device)
        offload.idle_vendor = NULL;
    /* It registers images that we did not recognise. */
    if (!offload.targets.count &&
        (code_registers_gcc_images(file->elf) || elf_imports(file->elf, "__tgt_register_lib")))
        facts_unjudged(c->facts,
                       str_format(c->arena, "the offload images of %s", path_base(file->path)),
                       "their format is not known");
    else if (offload.targets.count || gcc || file->code->has_target_regions)
        facts_add(c->facts, KIND_openmp_offload, &offload);
}

static void add_unread(const struct scope *scope, const struct coded_file *file,
                       const struct judged_list *gpus) {
    const struct collector *c = scope->collector;
    const char *problem = file->code->problem;
    if (!problem && elf_is_archive(file->elf))
        problem = file->code->unseen;
    if (!problem && !file->code->unseen)
        return;
    const char *what = str_format(c->arena, "GPU code in %s", path_base(file->path));
    if (problem)
        FACT_ADD(c->facts, unreadable_device_code, .scope = scope->name, .file = file->path,
                 .detail = problem);
    if (problem && file->is_target)
        facts_unread(c->facts, what, problem);
    else if (problem)
        facts_unjudged(c->facts, what, problem);
    /* A file without a section table is valid, and its code matters only with a GPU to judge for.
     */
    else if (file->is_target && gpus->count)
        facts_unjudged(c->facts, what, file->code->unseen);
    else if (file->is_target)
        facts_not_checked(c->facts, what, file->code->unseen);
}

static void collect_file(const struct scope *scope, const struct coded_file *file,
                         const struct judged_list *gpus, verdict_list *verdicts) {
    const struct collector *c = scope->collector;
    const struct device_code *code = file->code;
    if (!file->elf)
        return;
    add_unread(scope, file, gpus);
    if (has_code(code)) {
        struct fact_device_code *fact =
            FACT_ADD(c->facts, device_code, .scope = scope->name, .file = file->path,
                     .targets = code_list_targets(c->arena, code));
        if (code->kpack.name)
            vec_push(c->arena, &fact->models, "hip");
        vec_each (module, &code->modules) {
            strings_add_unique(c->arena, &fact->models, (*module)->model);
            fact->modules += (int64_t)(*module)->copies;
        }
    }
    judge_for_gpus(scope, file, gpus, verdicts);
    if (file->is_target)
        add_offload(scope, file, gpus);
}

/* The target's own code is always listed; that of its libraries only with a GPU to judge for. */
static void judge_scope(const struct scope *scope, const struct judged_list *gpus) {
    const struct collector *c = scope->collector;
    verdict_list verdicts = {0};
    struct coded_file target = read_with_kpacks(c, scope->name, true, gpus);
    facts_cover(c->facts, TOPIC_device_code);
    collect_file(scope, &target, gpus, &verdicts);
    if (!gpus->count && has_code(target.code))
        facts_not_checked(c->facts, "whether the GPU code runs",
                          "no GPU is visible; name one with --gpu-arch");
    if (!gpus->count)
        return;
    for (size_t i = 0; scope->process && i < scope->process->objects.count; i++) {
        const struct ld_object *object = scope->process->objects.items[i];
        if (object->state != LD_LOADED || !object->path || object->unloaded ||
            object->file == target.elf)
            continue;
        struct coded_file file = read_with_kpacks(c, scope_path(scope, object), false, gpus);
        collect_file(scope, &file, gpus, &verdicts);
    }
    mark_harmless_failures(scope, &verdicts, gpus->items[0].fact->stated);
}

void collect_device_code(const struct collector *c) {
    vec_each (scope, c->examination->scopes)
        judge_scope(scope, c->examination->gpus);
}

void collect_used_vendors(const struct collector *c) {
    if (c->subject->vendor)
        vec_push(c->arena, &c->examination->used_vendors, c->subject->vendor);
    /* A package may be built for the wrong vendor, so every vendor's GPUs are sought. */
    if (c->subject->distributions.count)
        table_each (row, c->tables, "gpu_vendors")
            vec_push(c->arena, &c->examination->used_vendors, record_text(*row, "vendor"));
    vec_each (scope, c->examination->scopes)
        code_add_vendors(scope, &c->examination->used_vendors);
}
