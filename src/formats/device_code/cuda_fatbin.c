/* CUDA fat binaries: a run of containers, one for each translation unit, each a run of entries. */
#include "formats/device_code/reader.h"

#include <sys/param.h>

static const uint64_t CONTAINER_MAGIC = 0xba55ed50;
enum { CONTAINER_HEADER = 16, HEADER_SIZE_AT = 6, ENTRIES_SIZE_AT = 8 };
enum {
    ENTRY_HEADER = 48,
    ENTRY_SIZE_AT = 4,
    PAYLOAD_SIZE_AT = 8,
    MINOR_AT = 24,
    MAJOR_AT = 26,
    SM_AT = 28,
    FLAGS_AT = 40
};
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8, FLAG_EXACT = 0x100000, FLAG_FAMILY = 0x200000 };
enum { LARGEST_EMPTY_CUBIN = 8192 };

struct container {
    struct images images;
    uint64_t address, largest_entry;
    bool is_link_result, is_empty;
};

typedef VEC(struct container) container_list;

/* The part of a section that was read last. Each header would cost a read of its own, but small
 * entries come in runs, so after a short step the next few come along. */
struct window {
    struct extent section;
    uint64_t start, last_asked;
    size_t size;
    unsigned char bytes[8192];
};

/* Up to `size` bytes, which last until the next call. */
static struct bytes window_read(struct window *window, uint64_t at, size_t size) {
    enum { USUAL_READ = 256, SHORT_STEP = 2048, STEPS_AHEAD = 6 };
    uint64_t step = at - window->last_asked;
    window->last_asked = at;
    if (at < window->start || !range_fits(at - window->start, size, window->size)) {
        size_t wanted = USUAL_READ + (step < SHORT_STEP ? step * STEPS_AHEAD : 0);
        window->start = at;
        window->size =
            extent_read(window->section, at, window->bytes, MIN(wanted, sizeof window->bytes)).size;
    }
    size_t skipped = at - window->start;
    return (struct bytes){window->bytes + skipped, MIN(size, window->size - skipped)};
}

static struct image name_image(struct arena *arena, unsigned kind, unsigned sm, uint64_t flags,
                               unsigned major, unsigned minor) {
    struct image image = {.kind = IMAGE_OTHER};
    const char *prefix = "lto";
    if (kind == KIND_PTX) {
        image.kind = IMAGE_PTX;
        image.isa = str_format(arena, "%u.%u", major, minor);
        prefix = "compute";
    } else if (kind == KIND_CUBIN) {
        image.kind = IMAGE_CUBIN;
        prefix = "sm";
    }
    const char *suffix = "";
    if (flags & FLAG_EXACT)
        suffix = "a";
    else if (flags & FLAG_FAMILY)
        suffix = "f";
    image.target = str_format(arena, "%s_%u%s", prefix, sm, suffix);
    return image;
}

static bool add_entry(struct code_reader *reader, struct bytes entry, struct images *images) {
    /* CUDA 12 wrote cubin format 8 only for Blackwell; CUDA 13 writes it for everything. */
    enum { NEW_CUBIN_FORMAT = 8, FIRST_BLACKWELL = 100 };
    unsigned kind = (unsigned)bytes_number(entry, 0, 2),
             sm = (unsigned)bytes_number(entry, SM_AT, 4);
    unsigned minor = (unsigned)bytes_number(entry, MINOR_AT, 2),
             major = (unsigned)bytes_number(entry, MAJOR_AT, 2);
    uint64_t flags = bytes_number(entry, FLAGS_AT, 8);
    if (kind != KIND_PTX && kind != KIND_CUBIN && kind != KIND_LTO)
        return true;
    if (kind == KIND_CUBIN && major == 1 && minor == NEW_CUBIN_FORMAT && sm < FIRST_BLACKWELL)
        reader->code->least_cuda = 13;
    /* Thousands of entries share a few names, and formatting them took a quarter of the time. */
    uint64_t key = (uint64_t)sm << 32 | (flags & (FLAG_EXACT | FLAG_FAMILY)) | kind,
             version = (uint64_t)major << 16 | minor;
    struct named_image *named = &reader->recent[(sm * 3 + kind) % COUNT_OF(reader->recent)];
    if (named->key != key || named->version != version)
        *named = (struct named_image){key, version,
                                      name_image(reader->scratch, kind, sm, flags, major, minor)};
    return code_add_image(reader, images, named->image);
}

/* A translation unit without kernels still gets a cubin, for nvcc's default architecture: cuFFT has
 * only that. It is told by its size, 0.9 to 1.4 KiB, where the smallest kernel makes 2 KiB. */
static bool is_empty_cubin(struct window *window, uint64_t at, struct bytes entry) {
    enum { SMALLEST = 512, LARGEST = 1800, PLAIN_SIZE_AT = 56, FLAGS_COMPRESSED = 0xa000 };
    uint64_t size = bytes_number(entry, PAYLOAD_SIZE_AT, 8);
    uint64_t payload_at = at + bytes_number(entry, ENTRY_SIZE_AT, 4);
    if (bytes_number(entry, 0, 2) != KIND_CUBIN || size > LARGEST)
        return false;
    if (bytes_number(entry, FLAGS_AT, 8) & FLAGS_COMPRESSED)
        size = bytes_number(window_read(window, at + PLAIN_SIZE_AT, 8), 0, 8);
    else if (!bytes_start(window_read(window, payload_at, 8), "\177ELF"))
        return false;
    return size >= SMALLEST && size <= LARGEST;
}

static bool read_entries(struct code_reader *reader, struct window *window, uint64_t start,
                         uint64_t end, struct container *container) {
    for (uint64_t at = start; at < end;) {
        struct bytes entry = window_read(window, at, ENTRY_HEADER);
        uint64_t header = bytes_number(entry, ENTRY_SIZE_AT, 4);
        uint64_t payload = bytes_number(entry, PAYLOAD_SIZE_AT, 8);
        if (header < ENTRY_HEADER || !range_fits(at, header, end) ||
            !range_fits(at + header, payload, end))
            return code_fail(reader, "an entry does not fit its container");
        if (!code_step(reader) || !add_entry(reader, entry, &container->images))
            return false;
        container->is_empty |= at == start && is_empty_cubin(window, at, entry);
        container->largest_entry = MAX(payload, container->largest_entry);
        at += header + payload;
    }
    return true;
}

static bool same_images(const struct images *a, const struct images *b) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->items[i].target != b->items[i].target || a->items[i].isa != b->items[i].isa)
            return false;
    return true;
}

/* Neighbours mostly have the same images, and then share them. The list has no room to spare, so
 * adding to it makes a copy. */
static struct images keep_images(struct arena *arena, const struct images *images,
                                 const container_list *earlier) {
    const struct container *last = earlier->count ? &earlier->items[earlier->count - 1] : NULL;
    if (last && same_images(&last->images, images))
        return last->images;
    return (struct images){arena_copy(arena, images->items, images->count * sizeof *images->items),
                           images->count, images->count};
}

static bool surely_has_kernels(const struct container *container) {
    if (container->is_empty || container->largest_entry <= LARGEST_EMPTY_CUBIN)
        return false;
    vec_each (image, &container->images)
        if (image_vendor(image))
            return true;
    return false;
}

static container_list read_section(struct code_reader *reader, const struct elf_section *section,
                                   bool up_to_kernels) {
    container_list containers = {0};
    if (!section)
        return containers;
    struct window window = {.section = section->contents};
    struct images images = {0};
    reader->place = section->name;
    for (uint64_t at = 0; at < section->contents.size && code_step(reader);) {
        struct bytes header = window_read(&window, at, CONTAINER_HEADER);
        if (header.size && !header.data[0]) {
            at = code_skip_padding(section->contents, at);
            continue;
        }
        uint64_t skip = bytes_number(header, HEADER_SIZE_AT, 2);
        uint64_t size = bytes_number(header, ENTRIES_SIZE_AT, 8);
        if (bytes_number(header, 0, 4) != CONTAINER_MAGIC || skip < CONTAINER_HEADER ||
            !range_fits(at + skip, size, section->contents.size)) {
            code_fail(reader, "a container is corrupt or cut short");
            break;
        }
        struct container container = {.images = {images.items, 0, images.capacity},
                                      .address = section->address + at};
        if (!read_entries(reader, &window, at + skip, at + skip + size, &container))
            break;
        images = container.images;
        container.images = keep_images(reader->scratch, &images, &containers);
        vec_push(reader->scratch, &containers, container);
        if (up_to_kernels && surely_has_kernels(&container))
            break;
        at += skip + size;
    }
    return containers;
}

static const char *cubin_set(struct arena *arena, const struct images *images) {
    struct strings targets = {0};
    vec_each (image, images)
        if (image->kind == IMAGE_CUBIN)
            vec_push(arena, &targets, image->target);
    strings_sort(&targets);
    return strings_join(arena, &targets, " ");
}

/* Each container has a wrapper, and version 2 marks the result of a device link. Some linkers leave
 * the wrapper's pointer to a relocation; wrappers and containers then pair up in order. */
static void mark_link_results(struct code_reader *reader, const struct elf_unit *unit,
                              const container_list *linked) {
    enum {
        WRAPPER_SIZE = 24,
        VERSION_AT = 4,
        POINTER_AT = 8,
        LINK_VERSION = 2,
        MOST_LINK_RESULTS = 1024
    };
    const struct elf_section *section = elf_find_section(unit, ".nvFatBinSegment");
    struct bytes wrappers =
        section ? extent_load(section->contents, reader->scratch, (size_t)MOST_STEPS * WRAPPER_SIZE)
                : (struct bytes){0};
    size_t count = wrappers.size / WRAPPER_SIZE, marked = 0;
    for (size_t i = 0; i < count && marked < MOST_LINK_RESULTS; i++) {
        uint64_t pointer = bytes_number(wrappers, i * WRAPPER_SIZE + POINTER_AT, 8);
        if (bytes_number(wrappers, i * WRAPPER_SIZE + VERSION_AT, 4) != LINK_VERSION)
            continue;
        marked++;
        vec_each (container, linked)
            container->is_link_result |=
                pointer ? container->address == pointer
                        : count == linked->count && container == linked->items + i;
    }
}

/* After a device link the PTX is only in __nv_relfatbin, and the driver does use it. That section
 * can also hold the device runtime, which has other cubins than the code that was linked. nvcc
 * links even when nothing is relocatable, and leaves a cubin without kernels that says nothing. */
void read_cuda_fatbins(struct code_reader *reader, const struct elf_unit *unit) {
    container_list linked =
        read_section(reader, elf_find_section(unit, ".nv_fatbin"), reader->is_glance);
    /* Any of these may be what a link result without kernels of its own stands for. */
    container_list relocatable = read_section(reader, elf_find_section(unit, "__nv_relfatbin"),
                                              reader->is_glance && !linked.count);
    mark_link_results(reader, unit, &linked);
    struct map by_cubins = {.arena = reader->scratch};
    vec_each (container, &relocatable) {
        const char *cubins = cubin_set(reader->scratch, &container->images);
        if (!linked.count)
            code_add_module(reader, "cuda", &container->images);
        else if (container->images.count && !map_get(&by_cubins, cubins))
            map_put(&by_cubins, cubins, &container->images);
    }
    vec_each (container, &linked) {
        const struct images *source =
            by_cubins.count ? map_get(&by_cubins, cubin_set(reader->scratch, &container->images))
                            : NULL;
        if (source)
            vec_each (image, source)
                if (image->kind == IMAGE_PTX)
                    code_add_image(reader, &container->images, *image);
        bool says_nothing =
            container->is_empty ||
            (container->is_link_result && container->largest_entry <= LARGEST_EMPTY_CUBIN);
        if (source || !says_nothing)
            code_add_module(reader, "cuda", &container->images);
    }
}
