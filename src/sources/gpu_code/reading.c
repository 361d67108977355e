#include "sources/gpu_code/reading.h"

#include "formats/elf/identify.h"
#include "sources/gpu_code/code.h"
#include "sources/registry.h"

struct pending_code {
    struct coded_file file;
    struct offload_hints hints;
};

struct code_ahead {
    VEC(struct pending_code) pending;
    struct fs_errand *errand;
    const struct device_code *glance;
};

bool code_registers_gcc_images(const struct elf_file *elf) {
    return elf_imports(elf, "GOMP_offload_register_ver") ||
           elf_imports(elf, "GOMP_offload_register");
}

struct offload_hints code_offload_hints(const struct elf_file *elf) {
    bool openmp = elf_needs(elf, "lib*omp*");
    return (struct offload_hints){openmp && elf_imports(elf, "__tgt_register_lib"),
                                  openmp && code_registers_gcc_images(elf),
                                  elf_needs(elf, "libomp.*") || elf_needs(elf, "libiomp*")};
}

static bool may_hold_code(const struct elf_file *elf) {
    return elf && !elf->damage && (elf_has_magic(elf) || elf_is_archive(elf));
}

static const char *key_of(const struct collector *c, const struct elf_file *elf) {
    return str_format(c->arena, "%zu", elf->serial);
}

struct coded_file code_read_file(const struct collector *c, const char *path, bool is_target) {
    static const struct device_code none;
    struct coded_file file = {path, elf_open(c->loader->files, path), &none, is_target};
    if (!may_hold_code(file.elf))
        return file;
    code_await_reading(c);
    const char *key = key_of(c, file.elf);
    file.code = map_get(c->device_code, key);
    if (!file.code) {
        file.code =
            device_code_read(c->device_code->arena, c->fs, path, code_offload_hints(file.elf));
        map_put(c->device_code, key, file.code);
    }
    return file;
}

static bool is_reading(const struct code_ahead *ahead) {
    return ahead && ahead->errand;
}

const struct device_code *code_glance_at(const struct collector *c, const char *path) {
    struct code_ahead *ahead = c->examination->code_ahead;
    const struct elf_file *elf = elf_open(c->loader->files, path);
    /* With several files, the glances would repeat most of the errand's work. */
    if (!is_reading(ahead) || ahead->pending.count > 1 || ahead->pending.items->file.elf != elf)
        return code_read_file(c, path, true).code;
    if (!ahead->glance)
        ahead->glance = device_code_glance(c->arena, c->fs, path, ahead->pending.items->hints);
    return ahead->glance;
}

static void read_pending(struct fs *fs, struct arena *arena, size_t index, void *all) {
    struct pending_code *pending = (struct pending_code *)all + index;
    pending->file.code = device_code_read(arena, fs, pending->file.path, pending->hints);
}

/* A vendor's library has thousands of images, each a read of its own. They take as long as the
 * model of its load and the survey of the machine, so they run beside those. */
void collect_code_ahead(const struct collector *c) {
    enum { WORTH_A_THREAD = 16 << 20 };
    struct code_ahead *ahead = ARENA_NEW(c->arena, struct code_ahead);
    struct map queued = {.arena = c->arena};
    uint64_t size = 0;
    vec_each (file, &c->subject->files) {
        const struct elf_file *elf = elf_open(c->loader->files, file->path);
        if (!may_hold_code(elf) || map_get(c->device_code, key_of(c, elf)) ||
            !map_mark(&queued, key_of(c, elf)))
            continue;
        size += elf->size;
        vec_push(c->arena, &ahead->pending,
                 (struct pending_code){{.path = file->path, .elf = elf}, code_offload_hints(elf)});
    }
    if (size >= WORTH_A_THREAD)
        ahead->errand =
            fs_start_errand(c->fs, ahead->pending.count, read_pending, ahead->pending.items);
    c->examination->code_ahead = ahead;
}

void code_await_reading(const struct collector *c) {
    struct code_ahead *ahead = c->examination->code_ahead;
    if (!is_reading(ahead))
        return;
    fs_await_errand(ahead->errand);
    ahead->errand = NULL;
    vec_each (pending, &ahead->pending)
        map_put(c->device_code, key_of(c, pending->file.elf), pending->file.code);
}

void collect_code_read(const struct collector *c) {
    code_await_reading(c);
}
