/* Decides at which layer each GPU drops out, and sums that up for each vendor. */
#include "collect/gpu/survey.h"

enum layer { LAYER_BUS, LAYER_DRIVER, LAYER_NODE, LAYER_LIBRARY, LAYER_MASK, LAYER_NONE };
static const char *const LAYER_NAMES[] = {"bus",          "kernel driver", "device node",
                                          "user library", "mask",          NULL};

/* A device that has fallen off the bus reads as all ones. So does a virtual function's id. */
static bool fell_off_bus(const struct survey *survey, const struct gpu *gpu) {
    const struct collector *c = survey->collector;
    if (!gpu->on_bus)
        return survey->bus_readable && str_equal(gpu->fact->vendor, "nvidia") && gpu->fact->node;
    const char *dir = path_join(c->arena, "/sys/bus/pci/devices", gpu->fact->address);
    int descriptor = fs_exists(c->fs, path_join(c->arena, dir, "physfn"))
                         ? -1
                         : fs_open(c->fs, path_join(c->arena, dir, "config"));
    uint16_t vendor = 0;
    if (descriptor >= 0) {
        fs_read_at(descriptor, 0, &vendor, sizeof vendor);
        fs_close(descriptor);
    }
    return vendor == UINT16_MAX;
}

/* What keeps the vendor's library from listing anything, short of finding no device. */
static const char *library_problem(const struct survey *survey, const char *runtime) {
    const struct collector *c = survey->collector;
    const struct record *row = table_lookup(c->tables, "driver_libraries", "runtime", runtime);
    const struct fact_driver_library *library = survey_library(survey, record_text(row, "name"));
    if (library->name && !library->path)
        return str_format(c->arena, "%s is not found", library->name);
    if (library->stub)
        return str_format(c->arena, "%s is the toolkit's stub", library->name);
    const struct strings *drivers = record_list(row, "opens_one_of");
    bool has_driver = !drivers->count || !library->name;
    vec_each (name, drivers)
        has_driver |= survey_library(survey, *name)->path != NULL;
    if (!has_driver)
        return str_format(c->arena, "%s is not found", drivers->items[0]);
    facts_each (fault, runtime_fault, c->facts)
        if (str_equal(fault->runtime, runtime) && !str_equal(fault->fault, "fork"))
            return str_format(c->arena, "%s does not answer", fault->call);
    facts_each (opened, runtime_library, c->facts)
        if (str_equal(opened->runtime, runtime) && opened->error)
            return str_format(c->arena, "%s cannot be loaded", opened->name);
    facts_each (error, runtime_error, c->facts)
        if (str_equal(error->runtime, runtime) &&
            !strings_contain(record_list(row, "no_device_codes"),
                             str_format(c->arena, "%jd", (intmax_t)error->code)))
            return str_format(c->arena, error->code > 999 ? "%s returns %#jx" : "%s returns %ju",
                              error->call, (uintmax_t)error->code);
    return NULL;
}

static const char *mask_in_force(const struct survey *survey, const char *vendor) {
    facts_each (mask, device_mask, survey->collector->facts)
        if (str_equal(mask->vendor, vendor))
            return mask->variable;
    return NULL;
}

static enum layer find_layer(const struct survey *survey, const struct gpu *gpu,
                             const char **detail) {
    const struct fact_gpu *fact = gpu->fact;
    const char *runtime = record_text(survey_vendor(survey, fact->vendor), "runtime");
    if (gpu->listed)
        return (*detail = gpu->hidden_by) ? LAYER_MASK : LAYER_NONE;
    if (fell_off_bus(survey, gpu)) {
        *detail = "it does not answer on the PCI bus";
        return LAYER_BUS;
    }
    if (!survey_has_driver(survey, gpu)) {
        *detail = fact->kernel_driver ? str_format(survey->collector->arena, "it is bound to %s",
                                                   fact->kernel_driver)
                                      : "none is bound to it";
        return LAYER_DRIVER;
    }
    if ((*detail = gpu->node_problem))
        return LAYER_NODE;
    if ((*detail = library_problem(survey, runtime)))
        return LAYER_LIBRARY;
    bool answered = strings_contain(&survey->answered, runtime);
    if ((*detail =
             gpu->hidden_by || !answered ? gpu->hidden_by : mask_in_force(survey, fact->vendor)))
        return LAYER_MASK;
    *detail = answered ? "the runtime does not list it" : NULL;
    return answered ? LAYER_LIBRARY : LAYER_NONE;
}

static bool has_toolkit(const struct survey *survey, const struct record *vendor) {
    facts_each (toolkit, toolkit, survey->collector->facts)
        if (strings_contain(record_list(vendor, "toolkits"), toolkit->id))
            return true;
    return false;
}

static void summarize(const struct survey *survey, const struct record *row) {
    const struct collector *c = survey->collector;
    struct fact_gpu_vendor summary = {.vendor = record_text(row, "vendor")};
    bool nvidia = str_equal(summary.vendor, "nvidia");
    enum layer furthest = LAYER_BUS;
    vec_each (item, &survey->gpus) {
        const struct gpu *gpu = *item;
        if (!str_equal(gpu->fact->vendor, summary.vendor))
            continue;
        enum layer layer = find_layer(survey, gpu, &gpu->fact->detail);
        gpu->fact->lost_at = LAYER_NAMES[layer];
        gpu->fact->status = layer != LAYER_NONE ? "lost" : gpu->listed ? "usable" : "unchecked";
        furthest = layer > furthest ? layer : furthest;
        summary.total++;
        summary.usable += layer == LAYER_NONE && gpu->listed;
        summary.wanted |= gpu->for_computing || !gpu->on_bus;
    }
    const struct record *runtime =
        table_lookup(c->tables, "driver_libraries", "runtime", record_text(row, "runtime"));
    bool alone_with_runtime = (size_t)summary.total == survey->gpus.count &&
                              survey_library(survey, record_text(runtime, "name"))->path;
    summary.wanted |=
        nvidia || has_toolkit(survey, row) || alone_with_runtime || survey->vendors_in_use;
    summary.lost_at = summary.total ? LAYER_NAMES[furthest] : NULL;
    if ((summary.total || (nvidia && survey->nvidia_module)) &&
        strings_contain(&survey->vendors, summary.vendor))
        facts_add(c->facts, KIND_gpu_vendor, &summary);
}

void survey_status(struct survey *survey) {
    table_each (row, survey->collector->tables, "gpu_vendors")
        summarize(survey, *row);
}
