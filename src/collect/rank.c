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

/* The place of a CPU in a list such as 0-15,64-79, or -1. */
static int64_t place_in(const char *list, int64_t cpu) {
    int64_t before = 0;
    for (char *end = NULL; list && *list; list = *end == ',' ? end + 1 : NULL) {
        int64_t first = strtol(list, &end, 10),
                last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (cpu >= first && cpu <= last)
            return before + cpu - first;
        before += last - first + 1;
    }
    return -1;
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

static void list_visible(const struct collector *c, const struct units *units, const char *mask,
                         struct fact_job_rank *rank) {
    struct strings entries = str_words(c->arena, mask, ", ");
    vec_each (entry, &entries) {
        vec_each (unit, units)
            if (str_equal(unit->mask, *entry) ||
                str_starts(unit->mask, str_format(c->arena, "%s.", *entry)) ||
                (strlen(*entry) > 4 && str_starts(unit->gpu->uuid, *entry)))
                strings_add_unique(c->arena, &rank->devices, unit->name);
        if (!units->count)
            vec_push(c->arena, &rank->devices, str_format(c->arena, "device %s", *entry));
    }
    for (size_t i = 0; !mask && i < units->count; i++)
        vec_push(c->arena, &rank->devices, units->items[i].name);
}

/* Which of the ranks that share these near units this one is. Launchers fill one socket and then
 * the next, or deal ranks out in turn; the socket that it is on, and its CPUs there, tell which. */
static size_t turn_among(const struct fact_job_rank *rank, size_t domain, size_t domains,
                         size_t by_cpus) {
    size_t local = (size_t)rank->local_rank;
    size_t each = rank->local_size > 0 ? ((size_t)rank->local_size + domains - 1) / domains : 0;
    bool filled = each && local / each == domain, dealt = local % domains == domain;
    if (dealt && (!filled || by_cpus == local / domains) && (each || by_cpus == local / domains))
        return local / domains;
    return filled ? local % each : local;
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
        if (place_in(unit->gpu->cpus, first) < 0 || place_in(unit->gpu->cpus, last) < 0)
            continue;
        domain = is_new && !near.count ? domains.count - 1 : domain;
        vec_push(c->arena, &near, *unit);
    }
    bool by_locality = near.count && near.count < units->count;
    const struct unit *chosen = &units->items[(size_t)rank->local_rank % units->count];
    if (by_locality)
        chosen =
            &near.items[turn_among(rank, domain, domains.count,
                                   (size_t)place_in(near.items[0].gpu->cpus, first) / cpus->count) %
                        near.count];
    rank->mask = chosen->mask;
    rank->reason =
        by_locality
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
    const char *vendor = chief_vendor(c->facts), *mask = NULL;
    struct strings cpus = self_cpus(c->arena);
    struct units units = vendor ? list_units(c, vendor) : (struct units){0};
    table_each (row, c->tables, "gpu_vendors") {
        const struct strings *variables = record_list(*row, "masks");
        if (vendor && !str_equal(record_text(*row, "vendor"), vendor))
            continue;
        vec_each (variable, variables) {
            if (!mask && (env_get_nonempty(c->env, *variable) || (vendor && !rank->variable)))
                rank->variable = *variable;
            mask = mask ? mask : env_get_nonempty(c->env, *variable);
        }
    }
    rank->cpus = fold_cpus(c->arena, &cpus);
    rank->units = (int64_t)units.count;
    rank->masked = mask != NULL;
    list_visible(c, &units, mask, rank);
    if (units.count)
        choose(c, &units, &cpus, rank);
}
