#include "accel-doctor/probe.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <string.h>

enum { MOST_AGENTS = 256, TEXT_SIZE = 256 };

/* The iterations only gather handles, so that each later call can be announced on its own. */
struct handles {
    uint64_t items[MOST_AGENTS];
    size_t count;
};

static hsa_status_t keep(struct handles *handles, uint64_t handle) {
    if (handles->count < MOST_AGENTS)
        handles->items[handles->count++] = handle;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t keep_agent(hsa_agent_t agent, void *handles) {
    return keep(handles, agent.handle);
}

static hsa_status_t keep_isa(hsa_isa_t isa, void *handles) {
    return keep(handles, isa.handle);
}

static hsa_status_t keep_pool(hsa_amd_memory_pool_t pool, void *handles) {
    return keep(handles, pool.handle);
}

static int amd_info(const struct accel_probe_host *host, hsa_agent_t agent,
                    hsa_amd_agent_info_t attribute, void *value) {
    return ACCEL_TRY(host, hsa_agent_get_info, agent, (hsa_agent_info_t)attribute, value);
}

/* The first ISA is the exact one, as in amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-. */
static const char *read_target(const struct accel_probe_host *host, hsa_agent_t agent,
                               char name[TEXT_SIZE]) {
    struct handles isas = {.count = 0};
    uint32_t length = 0;
    if (!ACCEL_TRY(host, hsa_agent_iterate_isas, agent, keep_isa, &isas) || !isas.count)
        return NULL;
    hsa_isa_t isa = {isas.items[0]};
    if (!ACCEL_TRY(host, hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME_LENGTH, &length) ||
        length >= TEXT_SIZE - 1 ||
        !ACCEL_TRY(host, hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME, name))
        return NULL;
    return strstr(name, "gfx");
}

static size_t largest_pool(const struct accel_probe_host *host, hsa_agent_t agent) {
    struct handles pools = {.count = 0};
    size_t largest = 0, size = 0;
    if (ACCEL_TRY(host, hsa_amd_agent_iterate_memory_pools, agent, keep_pool, &pools))
        for (size_t i = 0; i < pools.count; i++)
            if (ACCEL_TRY(host, hsa_amd_memory_pool_get_info,
                          (hsa_amd_memory_pool_t){pools.items[i]}, HSA_AMD_MEMORY_POOL_INFO_SIZE,
                          &size) &&
                size > largest)
                largest = size;
    return largest;
}

static void describe_gpu(const struct accel_probe_host *host, hsa_agent_t agent, int index) {
    char processor[TEXT_SIZE] = "", product[TEXT_SIZE] = "", uuid[TEXT_SIZE] = "",
         isa[TEXT_SIZE] = "";
    uint32_t location = 0, domain = 0;
    if (!ACCEL_CALL(host, hsa_agent_get_info, agent, HSA_AGENT_INFO_NAME, processor))
        return;
    int has_location = amd_info(host, agent, HSA_AMD_AGENT_INFO_BDFID, &location);
    amd_info(host, agent, HSA_AMD_AGENT_INFO_DOMAIN, &domain);
    amd_info(host, agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, product);
    amd_info(host, agent, HSA_AMD_AGENT_INFO_UUID, uuid);
    const char *target = read_target(host, agent, isa);
    size_t memory = largest_pool(host, agent);

    host->begin("runtime_device");
    host->number("index", index);
    host->text("name", "%s", *product ? product : processor);
    host->text("target", "%s", target ? target : processor);
    host->number("memory_mib", (int64_t)(memory >> 20));
    if (*uuid)
        host->text("uuid", "%s", uuid);
    if (has_location)
        host->text("address", "%04x:%02x:%02x.%x", domain, location >> 8 & 0xff,
                   location >> 3 & 0x1f, location & 7);
    host->end();
}

static void run(const struct accel_probe_host *host) {
    struct handles agents = {.count = 0};
    uint16_t major = 0, minor = 0;
    if (!host->open_library() || !ACCEL_CALL(host, hsa_init, ))
        return;
    if (ACCEL_TRY(host, hsa_system_get_info, HSA_SYSTEM_INFO_VERSION_MAJOR, &major) &&
        ACCEL_TRY(host, hsa_system_get_info, HSA_SYSTEM_INFO_VERSION_MINOR, &minor)) {
        host->begin("runtime_version");
        host->text("component", "api");
        host->text("version", "%u.%u", major, minor);
        host->end();
    }
    if (!ACCEL_CALL(host, hsa_iterate_agents, keep_agent, &agents))
        return;
    int index = 0;
    for (size_t i = 0; i < agents.count; i++) {
        hsa_agent_t agent = {agents.items[i]};
        hsa_device_type_t type;
        if (ACCEL_CALL(host, hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type) &&
            type == HSA_DEVICE_TYPE_GPU)
            describe_gpu(host, agent, index++);
    }
}

const struct accel_probe accel_probe = {ACCEL_PROBE_ABI, run};
