/* What the readers of the container formats share. Private to this directory. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "formats/device_code/device_code.h"
#include "formats/elf/sections.h"

/* Far above real files: cuBLASLt has 2,782 modules of at most a dozen images. */
enum {
    MOST_IMAGES = 1024,
    MOST_DISTINCT_MODULES = 20000,
    MOST_STEPS = 1000000,
    LONGEST_TARGET = 256
};

struct named_image {
    uint64_t key, version;
    struct image image;
};

struct code_reader {
    struct arena *arena, *scratch; /* of the result, and of the reading */
    struct device_code *code;
    struct offload_hints hints;
    bool is_glance;
    struct map modules;
    struct buffer signature; /* of the last module; kept for its memory */
    size_t steps;
    const char *place;              /* the section being read */
    struct named_image recent[128]; /* in `scratch` */
};

/* Records the first problem, and returns false. */
bool code_fail(struct code_reader *reader, const char *what);
/* Counts one header read against the limit. False, with a problem, past it. */
bool code_step(struct code_reader *reader);
bool code_add_image(struct code_reader *reader, struct images *images, struct image image);
void code_add_module(struct code_reader *reader, const char *model, const struct images *images);

/* The offset of the first byte from `offset` on that is not padding, or the extent's size. */
uint64_t code_skip_padding(struct extent extent, uint64_t offset);
/* The offset of the next `magic`, or the extent's size. */
uint64_t code_find(struct extent extent, uint64_t offset, const char *magic, size_t length);

/* The image that a triple or bundle id names. False for the host's own entry. */
bool image_from_id(struct arena *arena, const char *id, struct image *image);

void read_cuda_fatbins(struct code_reader *reader, const struct elf_unit *unit);
void read_hip_bundles(struct code_reader *reader, struct extent section);
void read_kpack_reference(struct code_reader *reader, struct extent section);
/* Adds OpenMP's images to `openmp`, and those of other models as modules. */
void read_offload_binaries(struct code_reader *reader, const struct elf_unit *unit,
                           struct images *openmp);
void read_openmp(struct code_reader *reader, const struct elf_unit *unit, struct images *images);
void read_intel_images(struct code_reader *reader, const struct elf_unit *unit,
                       const struct elf_section *section, struct images *images);
