/* The GPU code inside a host file. Only headers are read, whatever the size of the file. */
#pragma once

#include "sys/fs.h"

enum image_kind {
    IMAGE_CUBIN,
    IMAGE_PTX,
    IMAGE_AMDGPU,
    IMAGE_AMD_SPIRV,
    IMAGE_INTEL, /* ahead of time */
    IMAGE_SPIRV,
    IMAGE_OTHER, /* link-time IR, or offload to the host */
};

struct image {
    enum image_kind kind;
    const char *target; /* sm_90a, compute_80, gfx90a:xnack+, spirv, pvc */
    const char *isa;    /* of PTX, as in 8.4; NULL when unknown */
    bool has_spirv;     /* an Intel image that the driver could rebuild for another GPU */
};

struct images {
    struct image *items;
    size_t count, capacity;
};

/* One translation unit's alternatives, of which the runtime picks one. */
struct module {
    const char *model; /* cuda, hip, openmp or sycl */
    struct images images;
    size_t copies; /* modules with the same images are kept once */
};

/* Where the GPU code of a file has been moved to; see kpack.h. */
struct kpack_reference {
    const char *name;     /* of the file in the archives; NULL when it refers to none */
    struct strings paths; /* of the archives, absolute or from the file's directory */
};

struct device_code {
    VEC(struct module *) modules;
    struct kpack_reference kpack;
    const char *problem;     /* why some of it could not be read, or NULL */
    const char *unseen;      /* why the sections that would hold it could not be listed, or NULL */
    unsigned least_cuda;     /* the CUDA major that its cubin format shows, or 0 */
    bool has_target_regions; /* clang outlined OpenMP target regions, with or without images */
};

/* What the file's dynamic symbols say to look for. Without them, data sections are not searched. */
struct offload_hints {
    bool registers_clang_images, registers_gcc_images, uses_clang_openmp;
};

/* Reads a library, program, object file or static archive. */
const struct device_code *device_code_read(struct arena *arena, struct fs *fs, const char *path,
                                           struct offload_hints hints);
/* Enough to tell whose GPUs it is for: of a CUDA fat binary, only up to the first kernels. */
const struct device_code *device_code_glance(struct arena *arena, struct fs *fs, const char *path,
                                             struct offload_hints hints);

/* nvidia, amd or intel; NULL for IMAGE_OTHER. */
const char *image_vendor(const struct image *image);
