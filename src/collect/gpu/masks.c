/* Applies CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES to the GPUs. */
#include "collect/gpu/mask_list.h"
#include "collect/gpu/survey.h"

/* The devices that the next mask counts through. A NULL entry is one that cannot be told. */
struct selection {
    struct gpus gpus;
    bool known; /* false when the mask may be meant for another machine */
    const char *narrowed_by;
};

static struct mask_devices describe(struct arena *arena, const struct selection *selection) {
    if (!selection->known)
        return (struct mask_devices){.count = SIZE_MAX};
    const char **uuids = arena_array(arena, selection->gpus.count, sizeof *uuids);
    for (size_t i = 0; i < selection->gpus.count; i++)
        uuids[i] = selection->gpus.items[i] ? selection->gpus.items[i]->fact->uuid : NULL;
    return (struct mask_devices){selection->gpus.count, uuids};
}

static const char *explain_flaw(struct arena *arena, const struct mask_reading *reading,
                                const struct selection *from) {
    size_t count = from->gpus.count;
    if (!str_equal(reading->flaw, "no-such-device"))
        return NULL;
    if (str_contains(reading->token, "GPU-"))
        return "it is not the UUID of exactly one GPU here";
    return str_format(arena, "%s %zu GPU%s, numbered from 0",
                      from->narrowed_by ? str_format(arena, "%s leaves", from->narrowed_by)
                                        : "this process can reach",
                      count, count == 1 ? "" : "s");
}

static struct selection apply(const struct survey *survey, const char *variable, const char *vendor,
                              enum mask_dialect dialect, const struct selection *from) {
    const struct collector *c = survey->collector;
    const char *value = env_get(c->env, variable);
    struct mask_reading reading = mask_read(c->arena, dialect, value, describe(c->arena, from));
    FACT_ADD(c->facts, device_mask, .variable = variable, .value = value, .vendor = vendor,
             .left = (int64_t)reading.chosen.count, .flaw = reading.flaw, .token = reading.token,
             .detail = explain_flaw(c->arena, &reading, from),
             .meant = reading.flaw ? mask_guess(c->arena, value) : NULL);

    struct selection left = {.known = true, .narrowed_by = variable};
    bool certain = true;
    vec_each (index, &reading.chosen) {
        vec_push(c->arena, &left.gpus, *index < from->gpus.count ? from->gpus.items[*index] : NULL);
        certain &= left.gpus.items[left.gpus.count - 1] != NULL;
    }
    /* HSA applies the first two itself, so what a runtime lists needs only HIP's mask. */
    vec_each (gpu, &from->gpus) {
        bool kept = !*gpu || !certain || ((*gpu)->listed && dialect != DIALECT_HIP);
        vec_each (chosen, &left.gpus)
            kept |= *chosen == *gpu;
        if (!kept)
            (*gpu)->hidden_by = variable;
    }
    return left;
}

static struct selection reachable(const struct survey *survey, const char *vendor) {
    struct selection all = {.gpus = survey_reachable(survey, vendor)};
    /* A GPU that only a runtime shows may have siblings that the mask has hidden from it. */
    all.known = all.gpus.count > 0;
    vec_each (gpu, &all.gpus)
        all.known &= (*gpu)->fact->kernel_driver != NULL;
    return all;
}

static bool has_vendor(const struct survey *survey, const char *vendor) {
    vec_each (gpu, &survey->gpus)
        if (str_equal((*gpu)->fact->vendor, vendor))
            return true;
    return false;
}

/* A vendor whose mask is a plain list needs only its row in the table. */
static void apply_plain_masks(const struct survey *survey) {
    table_each (row, survey->collector->tables, "gpu_vendors") {
        const char *vendor = record_text(*row, "vendor");
        const struct strings *variables = record_list(*row, "masks");
        struct selection all = reachable(survey, vendor);
        if (record_flag(*row, "plain_mask") && variables->count &&
            env_get(survey->collector->env, variables->items[0]))
            apply(survey, variables->items[0], vendor, DIALECT_ROCR, &all);
    }
}

void survey_masks(struct survey *survey) {
    apply_plain_masks(survey);
    const struct env *env = survey->collector->env;
    struct selection nvidia = reachable(survey, "nvidia"), amd = reachable(survey, "amd");
    /* HIP reads CUDA's variable when its own is unset or empty. */
    bool cuda_is_for_hip = (has_vendor(survey, "amd") && !has_vendor(survey, "nvidia")) ||
                           !strings_contain(&survey->vendors, "nvidia");
    if (env_get(env, "CUDA_VISIBLE_DEVICES") && !cuda_is_for_hip)
        apply(survey, "CUDA_VISIBLE_DEVICES", "nvidia", DIALECT_CUDA, &nvidia);
    if (!strings_contain(&survey->vendors, "amd"))
        return;
    if (env_get(env, "ROCR_VISIBLE_DEVICES"))
        amd = apply(survey, "ROCR_VISIBLE_DEVICES", "amd", DIALECT_ROCR, &amd);
    /* Nothing is left for a second mask to get wrong. */
    if (amd.known && !amd.gpus.count)
        return;
    if (env_get_nonempty(env, "HIP_VISIBLE_DEVICES"))
        apply(survey, "HIP_VISIBLE_DEVICES", "amd", DIALECT_HIP, &amd);
    else if (env_get_nonempty(env, "CUDA_VISIBLE_DEVICES") && cuda_is_for_hip)
        apply(survey, "CUDA_VISIBLE_DEVICES", "amd", DIALECT_HIP, &amd);
}
