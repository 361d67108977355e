#include "accel-doctor/probe.h"

#include <level_zero/ze_api.h>

#include <level_zero/loader/ze_loader.h>
#include <string.h>

enum { MOST_DRIVERS = 16, MOST_DEVICES = 256, MOST_MEMORIES = 16, MOST_COMPONENTS = 16 };

static void report_loader_version(const struct accel_probe_host *host) {
    zel_component_version_t components[MOST_COMPONENTS] = {0};
    size_t count = 0;
    if (!ACCEL_TRY(host, zelLoaderGetVersions, &count, NULL) || count > MOST_COMPONENTS ||
        !ACCEL_TRY(host, zelLoaderGetVersions, &count, components))
        return;
    for (size_t i = 0; i < count && i < MOST_COMPONENTS; i++) {
        const zel_version_t *version = &components[i].component_lib_version;
        if (strncmp(components[i].component_name, "loader", ZEL_COMPONENT_STRING_SIZE) != 0)
            continue;
        host->begin("runtime_version");
        host->text("component", "loader");
        host->text("version", "%d.%d.%d", version->major, version->minor, version->patch);
        host->end();
    }
}

static uint64_t memory_size(const struct accel_probe_host *host, ze_device_handle_t device) {
    ze_device_memory_properties_t memories[MOST_MEMORIES] = {0};
    uint32_t count = MOST_MEMORIES;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        memories[i].stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
    if (ACCEL_TRY(host, zeDeviceGetMemoryProperties, device, &count, memories))
        for (uint32_t i = 0; i < count && i < MOST_MEMORIES; i++)
            total += memories[i].totalSize;
    return total;
}

static void describe_device(const struct accel_probe_host *host, ze_device_handle_t device,
                            int *index) {
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    uint32_t tiles = 0;
    if (!ACCEL_CALL(host, zeDeviceGetProperties, device, &properties) ||
        properties.type != ZE_DEVICE_TYPE_GPU)
        return;
    int has_tiles = ACCEL_TRY(host, zeDeviceGetSubDevices, device, &tiles, NULL);
    int has_pci = ACCEL_TRY(host, zeDevicePciGetPropertiesExt, device, &pci);
    uint64_t memory = memory_size(host, device);

    host->begin("runtime_device");
    host->number("index", (*index)++);
    host->text("name", "%.*s", ZE_MAX_DEVICE_NAME, properties.name);
    host->text("pci_id", "%04x:%04x", properties.vendorId, properties.deviceId);
    host->number("memory_mib", (int64_t)(memory >> 20));
    host->number("tiles", has_tiles ? tiles : 0);
    host->number("is_tile", (properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) != 0);
    if (has_pci)
        host->text("address", "%04x:%02x:%02x.%x", pci.address.domain, pci.address.bus,
                   pci.address.device, pci.address.function);
    host->end();
}

static void describe_driver(const struct accel_probe_host *host, ze_driver_handle_t driver,
                            int *index) {
    ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    ze_device_handle_t devices[MOST_DEVICES];
    uint32_t count = MOST_DEVICES;
    if (ACCEL_TRY(host, zeDriverGetProperties, driver, &properties)) {
        /* The specification calls the number opaque. Intel's driver ends it with its build. */
        uint32_t packed = properties.driverVersion;
        host->begin("runtime_version");
        host->text("component", "driver");
        host->text("version", "%u.%u.%u", packed >> 24, packed >> 16 & 0xff, packed & 0xffff);
        host->end();
    }
    if (ACCEL_CALL(host, zeDeviceGet, driver, &count, devices))
        for (uint32_t i = 0; i < count && i < MOST_DEVICES; i++)
            describe_device(host, devices[i], index);
}

static void run(const struct accel_probe_host *host) {
    ze_driver_handle_t drivers[MOST_DRIVERS];
    uint32_t count = 0;
    int index = 0;
    if (!host->open_library())
        return;
    int started = ACCEL_CALL(host, zeInit, ZE_INIT_FLAG_GPU_ONLY);
    report_loader_version(host);
    if (!started || !ACCEL_CALL(host, zeDriverGet, &count, NULL))
        return;
    count = count < MOST_DRIVERS ? count : MOST_DRIVERS;
    if (count && ACCEL_CALL(host, zeDriverGet, &count, drivers))
        for (uint32_t i = 0; i < count && i < MOST_DRIVERS; i++)
            describe_driver(host, drivers[i], &index);
}

const struct accel_probe accel_probe = {ACCEL_PROBE_ABI, run};
