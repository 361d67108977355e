/* Gives each rank of a node a GPU or tile of its own, near the CPUs that it is bound to. */
#include "collect/node.h"
#include "sys/self.h"

/* A GPU, or one tile of it. */
struct unit {
    const struct fact_gpu *gpu;
    const char *name, *mask;
};

struct units {
    struct unit *items;
    size_t count, capacity;
};

/* Whether a CPU is in a list such as 0-15,64-79. */
static bool is_among(const char *list, int64_t cpu) {
    for (char *end = NULL; list && *list; list = *end == ',' ? end + 1 : NULL) {
        int64_t first = strtol(list, &end, 10),
                last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (cpu >= first && cpu <= last)
            return true;
    }
    return false;
}

static const char *fold_cpus(struct arena *arena, const struct strings *cpus) {
    struct strings ranges = {0};
    for (size_t start = 0, last; start < cpus->count; start = last + 1) {
        for (last = start; last + 1 < cpus->count && strtol(cpus->items[last + 1], NULL, 10) ==
                                                         strtol(cpus->items[last], NULL, 10) + 1;)
            last++;
        vec_push(arena, &ranges,
                 last == start ? cpus->items[start]
                               : str_format(arena, "%s-%s", cpus->items[start], cpus->items[last]));
    }
    return ranges.count ? strings_join(arena, &ranges, ",") : NULL;
}

static const char *chief_vendor(const struct facts *facts) {
    const char *vendor = NULL;
    facts_each (gpus, gpu_vendor, facts)
        vendor = !vendor && gpus->wanted ? gpus->vendor : vendor;
    facts_each (gpu, gpu, facts)
        vendor = vendor ? vendor : gpu->vendor;
    return vendor;
}

/* Under a mask a runtime shows only what is left, so the tiles of a card are taken from the table.
 */
static struct units list_units(const struct collector *c, const char *vendor) {
    struct units units = {0};
    int64_t card = 0, tiles = 0;
    const char *hierarchy = env_get_nonempty(c->env, "ZE_FLAT_DEVICE_HIERARCHY");
    facts_each (gpu, gpu, c->facts) {
        int64_t usual = record_number(
            gpu->arch ? table_lookup(c->tables, "gpu_architectures", "arch", gpu->arch) : NULL,
            "tiles");
        bool was_asked = gpu->tiles && !env_get_nonempty(c->env, "ZE_AFFINITY_MASK");
        tiles = str_equal(gpu->vendor, vendor) && !tiles ? (was_asked ? gpu->tiles : usual) : tiles;
        hierarchy = hierarchy ? hierarchy : gpu->hierarchy;
    }
    facts_each (gpu, gpu, c->facts) {
        if (!str_equal(gpu->vendor, vendor) || (gpu->lost_at && !str_equal(gpu->lost_at, "mask")))
            continue;
        const char *address =
            gpu->address ? gpu->address : str_format(c->arena, "GPU %jd", (intmax_t)card);
        for (int64_t tile = 0; tile < (tiles > 1 ? tiles : 1) && tile < 16; tile++)
            vec_push(c->arena, &units,
                     (struct unit){
                         gpu,
                         tiles > 1 ? str_format(c->arena, "%s tile %jd", address, (intmax_t)tile)
                                   : address,
                         tiles > 1 && str_equal(hierarchy, "COMPOSITE")
                             ? str_format(c->arena, "%jd.%jd", (intmax_t)card, (intmax_t)tile)
                             : str_format(c->arena, "%zu", units.count)});
        card++;
    }
    return units;
}

static const char SELECTOR[] = "ONEAPI_DEVICE_SELECTOR";

/* The devices in the selector's first term for a backend that numbers this node's GPUs. */
static struct strings selector_entries(struct arena *arena, const char *value) {
    struct strings terms = str_words(arena, str_lower(arena, value), ";"), entries = {0};
    /* What is left after discarding by number is not worked out. */
    if (str_glob(value, "*!*[0-9]*"))
        return entries;
    each_of (backend, "level_zero:", "*:", "opencl:")
        vec_each (term, &terms)
            if (!entries.count && str_starts(*term, backend))
                entries =
                    str_words(arena, str_replace(arena, str_after(*term, backend), ".*", ""), ",");
    return entries;
}

static struct strings mask_entries(struct arena *arena, const struct fact_device_mask *mask) {
    if (str_equal(mask->variable, SELECTOR))
        return selector_entries(arena, mask->value);
    struct strings entries = str_words(arena, mask->value, ", ");
    /* Intel's driver skips a bad entry; the others stop there. */
    if (mask->flaw && !str_equal(mask->vendor, "intel") && (size_t)mask->left < entries.count)
        entries.count = (size_t)mask->left;
    return entries;
}

/* A selector such as level_zero:gpu chooses a backend, and leaves every GPU. */
static bool is_mask_for(struct arena *arena, const struct fact_device_mask *mask,
                        const char *vendor) {
    if (!str_equal(mask->variable, SELECTOR))
        return mask->vendor && (!vendor || str_equal(mask->vendor, vendor));
    struct strings entries = selector_entries(arena, mask->value);
    return (!vendor || str_equal(vendor, "intel")) && !strings_contain(&entries, "gpu") &&
           !strings_contain(&entries, "*");
}

static struct units narrow(struct arena *arena, const struct units *units,
                           const struct strings *entries) {
    struct units left = {0};
    struct strings names = {0};
    vec_each (entry, entries)
        vec_each (unit, units)
            if ((str_equal(unit->mask, *entry) ||
                 str_starts(unit->mask, str_format(arena, "%s.", *entry)) ||
                 (strlen(*entry) > 4 && str_starts(unit->gpu->uuid, *entry))) &&
                strings_add_unique(arena, &names, unit->name))
                vec_push(arena, &left, *unit);
    return left;
}

/* A second mask counts through what the first has left. */
static void renumber(struct arena *arena, struct units *units) {
    size_t card = 0, tile = 0;
    for (size_t i = 0; i < units->count; i++, tile++) {
        struct unit *unit = &units->items[i];
        if (i && unit->gpu != unit[-1].gpu) {
            card++;
            tile = 0;
        }
        unit->mask = strchr(unit->mask, '.') ? str_format(arena, "%zu.%zu", card, tile)
                                             : str_format(arena, "%zu", i);
    }
}

/* What the masks leave, numbered as the last of them does, which becomes the rank's variable. */
static struct units apply_masks(const struct collector *c, const char *vendor, struct units units,
                                struct fact_job_rank *rank) {
    bool knows_units = units.count > 0;
    facts_each (mask, device_mask, c->facts) {
        if (!is_mask_for(c->arena, mask, vendor))
            continue;
        struct strings entries = mask_entries(c->arena, mask);
        /* Without units, only the first mask's numbers stand for the same devices in every rank. */
        for (size_t i = 0; !knows_units && !rank->masked && i < entries.count; i++)
            vec_push(c->arena, &rank->devices, str_format(c->arena, "device %s", entries.items[i]));
        if (rank->masked)
            renumber(c->arena, &units);
        units = narrow(c->arena, &units, &entries);
        rank->variable = mask->variable;
        rank->masked = true;
    }
    vec_each (unit, &units)
        vec_push(c->arena, &rank->devices, unit->name);
    return units;
}

/* Which of the `near` units of its socket a rank takes. It cannot see whether the launcher fills
 * one socket after another or deals ranks out in turn, so the answer must differ both among
 * neighbours and among ranks that are `domains` apart. The latter would repeat after the least
 * common multiple, so each such round is shifted by one. */
static size_t turn_among(size_t local, size_t near, size_t domain, size_t domains) {
    size_t round = near;
    while (domains && round % domains)
        round += near;
    return (local + local / round + near - domain % near) % near;
}

static void choose(const struct collector *c, const struct units *units, const struct strings *cpus,
                   struct fact_job_rank *rank) {
    struct strings domains = {0};
    struct units near = {0};
    int64_t first = cpus->count ? strtol(cpus->items[0], NULL, 10) : -1,
            last = cpus->count ? strtol(cpus->items[cpus->count - 1], NULL, 10) : -1;
    size_t domain = 0;
    vec_each (unit, units) {
        bool is_new = unit->gpu->cpus && strings_add_unique(c->arena, &domains, unit->gpu->cpus);
        if (!is_among(unit->gpu->cpus, first) || !is_among(unit->gpu->cpus, last))
            continue;
        domain = is_new && !near.count ? domains.count - 1 : domain;
        vec_push(c->arena, &near, *unit);
    }
    bool by_locality = near.count && near.count < units->count;
    const struct unit *chosen = &units->items[(size_t)rank->local_rank % units->count];
    if (by_locality)
        chosen =
            &near.items[turn_among((size_t)rank->local_rank, near.count, domain, domains.count)];
    rank->mask = str_equal(rank->variable, SELECTOR)
                     ? str_format(c->arena, "level_zero:%s", chosen->mask)
                     : chosen->mask;
    rank->reason =
        rank->masked && units->count == 1
            ? str_format(c->arena, "%s is all that its mask leaves", chosen->name)
        : by_locality
            ? str_format(c->arena, "%s is near its CPUs", chosen->name)
            : str_format(c->arena,
                         "%s is next in turn; its CPUs are no nearer to one GPU than to another",
                         chosen->name);
    if (str_equal(chosen->gpu->vendor, "nvidia") &&
        !str_equal(env_get(c->env, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID"))
        rank->reason = str_format(
            c->arena, "%s (with GPUs of several kinds, also set CUDA_DEVICE_ORDER=PCI_BUS_ID)",
            rank->reason);
}

void rank_choose_mask(const struct collector *c, struct fact_job_rank *rank) {
    const char *vendor = chief_vendor(c->facts);
    struct strings cpus = self_cpus(c->arena);
    struct units all = vendor ? list_units(c, vendor) : (struct units){0};
    const struct strings *variables =
        vendor ? record_list(table_lookup(c->tables, "gpu_vendors", "vendor", vendor), "masks")
               : NULL;
    rank->variable = variables && variables->count ? variables->items[0] : NULL;
    rank->cpus = fold_cpus(c->arena, &cpus);
    rank->units = (int64_t)all.count;
    /* A mask that is set may be all that keeps this job off the GPUs of another. */
    struct units visible = apply_masks(c, vendor, all, rank);
    if (visible.count)
        choose(c, &visible, &cpus, rank);
}
