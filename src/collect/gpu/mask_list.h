/* Comma-separated device lists. CUDA, ROCr and HIP each read them in their own way. */
#pragma once

#include "base/str.h"

enum mask_dialect { DIALECT_CUDA, DIALECT_ROCR, DIALECT_HIP };

struct mask_devices {
    size_t count;       /* SIZE_MAX when unknown */
    const char **uuids; /* NULL, or one for each device, NULL where unknown */
};

struct mask_reading {
    VEC(size_t) chosen;       /* SIZE_MAX for an entry that cannot be told from here */
    const char *flaw, *token; /* as in the device_mask fact; NULL without one */
};

struct mask_reading mask_read(struct arena *arena, enum mask_dialect dialect, const char *value,
                              struct mask_devices devices);
/* The list that a malformed value was probably meant as: "0,1,2" for "[0-2]". NULL if unclear. */
const char *mask_guess(struct arena *arena, const char *value);
