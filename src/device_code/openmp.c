/* OpenMP offload images: LLVM's offload binaries, and the bare images of older clangs and of GCC.
 */
#include "device_code/bare_image.h"

static const char MAGIC[] = "\x10\xff\x10\xad";
enum { HEADER_SIZE = 32, VERSION_AT = 4, SIZE_AT = 8, ENTRY_AT = 16 };
enum {
    ENTRY_SIZE = 40,
    STRINGS_AT = 8,
    STRING_COUNT_AT = 16,
    IMAGE_KIND_PTX = 5,
    MOST_STRINGS = 64
};

static const char *read_string(struct arena *arena, struct extent binary, uint64_t offset) {
    char text[LONGEST_TARGET] = "";
    extent_read(binary, offset, text, sizeof text - 1);
    return str_copy(arena, text);
}

static bool read_entry(struct code_reader *reader, struct extent binary, uint64_t offset,
                       struct images *images) {
    unsigned char entry_storage[ENTRY_SIZE], pair_storage[16];
    struct bytes entry = extent_read(binary, offset, entry_storage, sizeof entry_storage);
    uint64_t strings = bytes_number(entry, STRINGS_AT, 8),
             count = bytes_number(entry, STRING_COUNT_AT, 8);
    if (entry.size < ENTRY_SIZE || count > MOST_STRINGS ||
        !range_fits(strings, count * 16, binary.size))
        return code_fail(reader, "an entry does not fit its offload binary");
    const char *triple = "", *arch = "";
    for (uint64_t i = 0; i < count && code_step(reader); i++) {
        struct bytes pair = extent_read(binary, strings + i * 16, pair_storage, 16);
        const char *key = read_string(reader->scratch, binary, bytes_number(pair, 0, 8));
        if (str_equal(key, "triple") || str_equal(key, "arch"))
            *(*key == 't' ? &triple : &arch) =
                read_string(reader->scratch, binary, bytes_number(pair, 8, 8));
    }
    struct image image;
    if (!*triple)
        return code_fail(reader, "an offload binary names no target");
    image_from_id(reader->scratch, str_format(reader->scratch, "%s-%s", triple, arch), &image);
    if (image.kind == IMAGE_CUBIN && bytes_number(entry, 0, 2) == IMAGE_KIND_PTX)
        image =
            (struct image){.kind = IMAGE_PTX,
                           .target = str_replace(reader->scratch, image.target, "sm_", "compute_")};
    return code_add_image(reader, images, image);
}

/* Returns the binary's size, or 0 with a problem. */
static uint64_t read_binary(struct code_reader *reader, struct extent rest, struct images *images) {
    unsigned char storage[HEADER_SIZE];
    struct bytes header = extent_read(rest, 0, storage, sizeof storage);
    uint64_t size = bytes_number(header, SIZE_AT, 8);
    if (!bytes_start(header, MAGIC) || size < HEADER_SIZE || size > rest.size)
        return code_fail(reader, "an offload binary is corrupt or cut short");
    if (bytes_number(header, VERSION_AT, 4) != 1)
        return code_fail(reader, "an offload binary has an unknown version");
    return read_entry(reader, extent_slice(rest, 0, size), bytes_number(header, ENTRY_AT, 8),
                      images)
               ? size
               : 0;
}

/* Without a target, clang still outlines the regions under this name. */
static bool has_outlined_regions(const struct elf_unit *unit) {
    static const char prefix[] = "__omp_offloading_";
    const struct elf_section *names = elf_find_section(unit, ".strtab");
    return names && code_find(names->contents, 0, prefix, sizeof prefix - 1) < names->contents.size;
}

void read_openmp(struct code_reader *reader, const struct elf_unit *unit, struct images *images) {
    vec_each (section, &unit->sections) {
        struct extent contents = section->contents;
        reader->place = section->name;
        if (!str_starts(section->name, ".llvm.offloading"))
            continue;
        for (uint64_t at = 0, size = 1;
             size && (at = code_skip_padding(contents, at)) < contents.size && code_step(reader);
             at += size)
            size = read_binary(reader, extent_slice(contents, at, contents.size - at), images);
    }
    bool bare = !images->count &&
                (reader->hints.registers_clang_images || reader->hints.registers_gcc_images);
    vec_each (section, &unit->sections) {
        reader->place = section->name;
        if (bare && (str_equal(section->name, ".rodata") || str_equal(section->name, ".data"))) {
            find_bare_elf_images(reader, section->contents, images);
            if (reader->hints.registers_gcc_images)
                find_bare_ptx(reader, section->contents, images);
        }
        /* GCC chooses an object file's targets only when it links. */
        if (str_starts(section->name, ".gnu.offload_lto_"))
            code_add_image(reader, images,
                           (struct image){.kind = IMAGE_OTHER, .target = "gcc-lto"});
    }
    reader->code->has_target_regions |=
        reader->hints.uses_clang_openmp && has_outlined_regions(unit);
}
