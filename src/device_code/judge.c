#include "device_code/judge.h"

#include "base/version.h"

struct sm {
    unsigned long number;
    char suffix;
};

static struct sm parse_sm(const char *target) {
    char *end;
    unsigned long number = strtoul(target + strcspn(target, "0123456789"), &end, 10);
    return (struct sm){number, *end};
}

/* A cubin runs within its major from its minor on, PTX on everything later, an `a` target on that
 * GPU alone, and an `f` target within its family. */
static bool covers(const struct image *image, struct sm gpu) {
    struct sm code = parse_sm(image->target);
    if (code.suffix == 'a')
        return code.number == gpu.number;
    bool same_major = code.number / 10 == gpu.number / 10;
    return code.number <= gpu.number &&
           (same_major || (image->kind == IMAGE_PTX && code.suffix != 'f'));
}

static struct judgement judge_nvidia(const struct image *image, const struct judged_gpu *gpu) {
    if (!covers(image, parse_sm(gpu->target)))
        return (struct judgement){FIT_NONE, NULL, NULL};
    if (image->kind == IMAGE_CUBIN)
        return (struct judgement){gpu->jit_forced ? FIT_NONE : FIT_NATIVE, "jit-forced", image};
    if (image->isa && gpu->newest_ptx && version_compare(image->isa, gpu->newest_ptx) > 0)
        return (struct judgement){gpu->driver_may_know_more ? FIT_UNKNOWN : FIT_NONE, "ptx-too-new",
                                  image};
    return (struct judgement){gpu->jit_disabled ? FIT_NONE : FIT_JIT, "jit-disabled", image};
}

/* Code that does not name a feature suits both of its modes. */
static bool features_agree(const char *code, const struct judged_gpu *gpu) {
    for (const char *feature = strchr(code, ':'); feature; feature = strchr(feature + 1, ':')) {
        size_t length = strcspn(feature + 1, ":");
        const char *has = length ? memmem(gpu->target, strlen(gpu->target), feature, length) : NULL;
        if (has ? has[length] != feature[length] : gpu->features_known)
            return false;
    }
    return true;
}

static bool names_processor(const char *target, const char *processor) {
    size_t length = strcspn(target, ":");
    return processor && length == strcspn(processor, ":") &&
           strncmp(target, processor, length) == 0;
}

static struct judgement judge_amd(const struct image *image, const struct judged_gpu *gpu,
                                  bool known) {
    if (names_processor(image->target, gpu->target) || names_processor(image->target, gpu->generic))
        return (struct judgement){features_agree(image->target, gpu) ? FIT_NATIVE : FIT_NONE,
                                  "features", image};
    bool undecided = str_contains(image->target, "-generic") ? !known || !gpu->in_tables
                                                             : !str_starts(image->target, "gfx");
    return (struct judgement){undecided ? FIT_UNKNOWN : FIT_NONE, NULL, NULL};
}

static struct judgement judge_image(const struct image *image, const struct judged_gpu *gpu,
                                    bool known) {
    switch (image->kind) {
    case IMAGE_CUBIN:
    case IMAGE_PTX:
        return judge_nvidia(image, gpu);
    case IMAGE_AMDGPU:
        return judge_amd(image, gpu, known);
    case IMAGE_INTEL:
        if (strings_match(gpu->names, image->target))
            return (struct judgement){FIT_NATIVE, NULL, image};
        return (struct judgement){known && gpu->in_tables ? FIT_NONE : FIT_UNKNOWN, NULL, NULL};
    default:
        return (struct judgement){FIT_JIT, NULL, image};
    }
}

struct judgement judge_module(const struct module *module, const struct judged_gpu *gpu,
                              bool (*is_known)(const struct image *, const void *),
                              const void *context) {
    struct judgement best = {FIT_NONE, NULL, NULL};
    vec_each (image, &module->images) {
        if (!str_equal(image_vendor(image), gpu->vendor))
            continue;
        struct judgement one =
            judge_image(image, gpu, image->kind > IMAGE_PTX && is_known(image, context));
        if (one.fit > best.fit || (one.fit == best.fit && !best.reason))
            best = one;
    }
    best.reason = best.fit >= FIT_JIT ? NULL : best.reason ? best.reason : "no-code";
    return best;
}

bool module_has_vendor(const struct module *module, const char *vendor) {
    vec_each (image, &module->images)
        if (str_equal(image_vendor(image), vendor))
            return true;
    return false;
}

bool module_is_specialised(const struct module *module) {
    vec_each (image, &module->images)
        if (image->kind != IMAGE_OTHER &&
            (image->kind > IMAGE_PTX || !parse_sm(image->target).suffix))
            return false;
    return true;
}
