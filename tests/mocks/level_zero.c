/* A Level Zero loader and driver in one, with two cards of two tiles each. */
#include "fault.h"

#include <level_zero/ze_api.h>

#include <level_zero/loader/ze_loader.h>

static char handles[4];

static uint32_t tiles_per_device(void) {
    const char *mode = getenv("ZE_FLAT_DEVICE_HIERARCHY");
    return mode && strcmp(mode, "COMPOSITE") == 0 ? 2 : 1;
}

ze_result_t zeInit(ze_init_flags_t flags) {
    MAY_MISBEHAVE();
    return flags == ZE_INIT_FLAG_GPU_ONLY ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ENUMERATION;
}

ze_result_t zelLoaderGetVersions(size_t *count, zel_component_version_t *versions) {
    *count = 1;
    if (versions)
        *versions = (zel_component_version_t){"loader", ZE_API_VERSION_CURRENT, {1, 17, 6}};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
    *count = 1;
    if (drivers)
        *drivers = (ze_driver_handle_t)handles;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t driver, ze_driver_properties_t *properties) {
    properties->driverVersion = 0x01030000 + 27642;
    return driver && properties->stype == ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES
               ? ZE_RESULT_SUCCESS
               : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
    MAY_MISBEHAVE();
    *count = 4 / tiles_per_device();
    for (size_t i = 0; driver && devices && i < *count; i++)
        devices[i] = (ze_device_handle_t)&handles[i * tiles_per_device()];
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *properties) {
    if (!device || properties->stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    *properties = (ze_device_properties_t){.type = ZE_DEVICE_TYPE_GPU,
                                           .vendorId = 0x8086,
                                           .deviceId = 0x0bd5,
                                           .name = "Intel(R) Data Center GPU Max 1550"};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t device, uint32_t *count,
                                  ze_device_handle_t *tiles) {
    *count = tiles_per_device() == 2 ? 2 : 0;
    return device && !tiles ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                        ze_device_memory_properties_t *memories) {
    (void)device;
    *count = 1;
    memories->totalSize = (uint64_t)tiles_per_device() << 36;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t device, ze_pci_ext_properties_t *pci) {
    pci->address = (ze_pci_address_ext_t){.bus = 0x3a + (uint32_t)((char *)device - handles) / 2};
    return ZE_RESULT_SUCCESS;
}
