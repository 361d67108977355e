#include "formats/device_code/reader.h"

static const char BUNDLE_SECTION[] = "__CLANG_OFFLOAD_BUNDLE__";

const char *image_vendor(const struct image *image) {
    static const char *const vendors[] = {"nvidia", "nvidia", "amd", "amd", "intel", "intel", NULL};
    return vendors[image->kind];
}

bool code_fail(struct code_reader *reader, const char *what) {
    if (!reader->code->problem)
        reader->code->problem = str_format(reader->arena, "%s: %s", reader->place, what);
    return false;
}

bool code_step(struct code_reader *reader) {
    return ++reader->steps <= MOST_STEPS || code_fail(reader, "it has more than a million headers");
}

bool code_add_image(struct code_reader *reader, struct images *images, struct image image) {
    vec_each (known, images)
        if (str_equal(known->target, image.target) && known->has_spirv == image.has_spirv &&
            (known->isa == image.isa || str_equal(known->isa, image.isa)))
            return true;
    if (images->count == MOST_IMAGES)
        return code_fail(reader, "one module has more than 1024 targets");
    vec_push(reader->scratch, images, image);
    return true;
}

void code_add_module(struct code_reader *reader, const char *model, const struct images *images) {
    if (!images->count)
        return;
    struct buffer *signature = &reader->signature;
    signature->arena = reader->scratch;
    signature->length = 0;
    buffer_add(signature, model);
    vec_each (image, images) {
        buffer_add_char(signature, ' ');
        buffer_add(signature, image->target);
        buffer_add(signature, image->isa ? image->isa : "");
        buffer_add(signature, image->has_spirv ? "+spirv" : "");
    }
    struct module *module = map_get(&reader->modules, buffer_text(signature));
    if (!module && reader->modules.count == MOST_DISTINCT_MODULES) {
        code_fail(reader, "it has more than 20000 different sets of targets");
        return;
    }
    if (!module) {
        module = ARENA_NEW(reader->arena, struct module);
        module->model = model;
        vec_each (image, images)
            vec_push(reader->arena, &module->images,
                     (struct image){image->kind, str_copy(reader->arena, image->target),
                                    str_copy(reader->arena, image->isa), image->has_spirv});
        map_put(&reader->modules, buffer_text(signature), module);
        vec_push(reader->arena, &reader->code->modules, module);
    }
    module->copies++;
}

uint64_t code_skip_padding(struct extent extent, uint64_t offset) {
    unsigned char storage[8192];
    for (;;) {
        struct bytes chunk = extent_read(extent, offset, storage, sizeof storage);
        if (!chunk.size)
            return extent.size;
        for (size_t i = 0; i < chunk.size; i++)
            if (storage[i])
                return offset + i;
        offset += chunk.size;
    }
}

uint64_t code_find(struct extent extent, uint64_t offset, const char *magic, size_t length) {
    unsigned char storage[16384];
    for (;;) {
        struct bytes chunk = extent_read(extent, offset, storage, sizeof storage);
        if (chunk.size < length)
            return extent.size;
        struct bytes hit = bytes_find(chunk, magic, length);
        if (hit.data)
            return offset + (uint64_t)(hit.data - storage);
        offset += chunk.size - length + 1;
    }
}

bool image_from_id(struct arena *arena, const char *id, struct image *image) {
    const char *gfx = strstr(id, "gfx"), *sm = strstr(id, "sm_");
    if (gfx)
        *image = (struct image){.kind = IMAGE_AMDGPU, .target = str_copy(arena, gfx)};
    else if (sm)
        *image = (struct image){.kind = IMAGE_CUBIN, .target = str_copy(arena, sm)};
    else if (strstr(id, "spir") && strstr(id, "amd"))
        *image = (struct image){.kind = IMAGE_AMD_SPIRV, .target = "amdgcnspirv"};
    else if (strstr(id, "spir") && !strstr(id, "spir64_"))
        *image = (struct image){.kind = IMAGE_SPIRV, .target = "spirv"};
    else if (strstr(id, "x86_64"))
        *image = (struct image){.kind = IMAGE_OTHER, .target = "x86_64"};
    else if (strstr(id, "aarch64"))
        *image = (struct image){.kind = IMAGE_OTHER, .target = "aarch64"};
    else
        *image = (struct image){.kind = IMAGE_OTHER, .target = str_copy(arena, id)};
    return !str_starts(id, "host-");
}

/* SYCL's new offload driver names the section by the target alone. */
static const char *bundle_id(struct arena *arena, const struct elf_section *section) {
    return strings_contain(STRINGS("spir64", "spir64_gen"), section->name)
               ? str_format(arena, "sycl-%s", section->name)
               : str_after(section->name, BUNDLE_SECTION);
}

/* Object files, and everything that SYCL builds, have one section for each target. */
static void read_bundle_sections(struct code_reader *reader, const struct elf_unit *unit,
                                 const char *model, struct images *images) {
    vec_each (section, &unit->sections) {
        const char *id = bundle_id(reader->scratch, section);
        struct image image;
        if (!str_starts(id, model))
            continue;
        reader->place = section->name;
        if (section->cut)
            code_fail(reader, "the file ends inside it");
        else if (str_contains(id, "spir64_gen") || str_contains(id, "intel_gpu"))
            read_intel_images(reader, unit, section, images);
        else if (image_from_id(reader->scratch, id, &image))
            code_add_image(reader, images, image);
    }
}

static void read_unit(const struct elf_unit *unit, void *context) {
    static const char *const containers[] = {".nv_fatbin", "__nv_relfatbin", ".hip_fatbin",
                                             ".llvm.offloading"};
    static const char *const models[] = {"hip", "sycl", "openmp"};
    struct code_reader *reader = context;
    /* Beside a reference, .hip_fatbin holds only what zeroing its whole pages has left. */
    const struct elf_section *reference = elf_find_section(unit, ".rocm_kpack_ref");
    vec_each (section, &unit->sections) {
        reader->place = section->name;
        for (size_t i = 0; i < COUNT_OF(containers); i++)
            if (section->cut && str_equal(section->name, containers[i]))
                code_fail(reader, "the file ends inside it");
        if (section == reference)
            read_kpack_reference(reader, section->contents);
        if (!reference && str_equal(section->name, ".hip_fatbin"))
            read_hip_bundles(reader, section->contents);
    }
    read_cuda_fatbins(reader, unit);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        struct images images = {0};
        read_bundle_sections(reader, unit, models[i], &images);
        if (str_equal(models[i], "openmp"))
            read_openmp(reader, unit, &images);
        code_add_module(reader, models[i], &images);
    }
}

static const struct device_code *read_file(struct arena *arena, struct fs *fs, const char *path,
                                           struct offload_hints hints, bool is_glance) {
    struct arena *scratch = arena_new();
    struct code_reader reader = {.arena = arena,
                                 .scratch = scratch,
                                 .code = ARENA_NEW(arena, struct device_code),
                                 .hints = hints,
                                 .is_glance = is_glance,
                                 .modules.arena = scratch};
    reader.code->unseen = elf_visit_units(fs, arena, path, read_unit, &reader);
    arena_free(scratch);
    return reader.code;
}

const struct device_code *device_code_read(struct arena *arena, struct fs *fs, const char *path,
                                           struct offload_hints hints) {
    return read_file(arena, fs, path, hints, false);
}

const struct device_code *device_code_glance(struct arena *arena, struct fs *fs, const char *path,
                                             struct offload_hints hints) {
    return read_file(arena, fs, path, hints, true);
}
