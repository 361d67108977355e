/* Loads symbol versions. Like ld.so it follows the links and ignores the counts. */
#include "formats/elf/reader.h"
#include "formats/elf/symbols.h"

enum { MOST_VERSIONS = 0x8000, INDEX_MASK = 0x7fff };

/* The records are small and adjacent, so one read usually serves them all. */
struct window {
    struct elf_reader *reader;
    uint64_t start;
    size_t size;
    unsigned char bytes[4096];
};

static bool fetch(struct window *window, uint64_t address, void *out, size_t length) {
    if (!range_fits(address - window->start, length, window->size)) {
        uint64_t span = image_span(&window->reader->image, address);
        window->start = address;
        window->size = span < sizeof window->bytes ? span : sizeof window->bytes;
        image_read(&window->reader->image, address, window->bytes, window->size);
    }
    return bytes_read((struct bytes){window->bytes, window->size}, address - window->start, out,
                      length);
}

static bool has_room(struct elf_reader *reader, size_t count) {
    if (count == MOST_VERSIONS)
        reader->limit = "has more than the limit of 32,768 symbol versions";
    return count < MOST_VERSIONS;
}

static bool read_needs_of_file(struct window *window, uint64_t address, const char *library) {
    struct elf_reader *reader = window->reader;
    for (Elf64_Vernaux need; has_room(reader, reader->file->needed_versions.count);
         address += need.vna_next) {
        const char *name = fetch(window, address, &need, sizeof need)
                               ? reader_string(reader, need.vna_name)
                               : NULL;
        if (!name)
            break;
        vec_push(reader->arena, &reader->file->needed_versions,
                 (struct elf_version){.name = name,
                                      .file = library,
                                      .hash = need.vna_hash,
                                      .index = need.vna_other & INDEX_MASK,
                                      .weak = need.vna_flags & VER_FLG_WEAK,
                                      .hidden = need.vna_other > INDEX_MASK});
        if (!need.vna_next)
            return true;
    }
    return false;
}

static bool read_needs(struct window *window, uint64_t address) {
    struct elf_reader *reader = window->reader;
    for (Elf64_Verneed need; fetch(window, address, &need, sizeof need); address += need.vn_next) {
        if (!reader->file->needed_versions.count && need.vn_version != VER_NEED_CURRENT)
            return reader_fail(reader, DAMAGE_REJECTED,
                               "its list of needed versions has an unknown format");
        const char *library = reader_string(reader, need.vn_file);
        if (!library || !read_needs_of_file(window, address + need.vn_aux, library))
            break;
        if (!need.vn_next)
            return true;
    }
    return reader_unreadable(reader, "list of needed versions");
}

static bool read_definitions(struct window *window, uint64_t address) {
    struct elf_reader *reader = window->reader;
    for (Elf64_Verdef definition; has_room(reader, reader->file->defined_versions.count) &&
                                  fetch(window, address, &definition, sizeof definition);
         address += definition.vd_next) {
        Elf64_Verdaux first;
        bool base = definition.vd_flags & VER_FLG_BASE;
        const char *name = fetch(window, address + definition.vd_aux, &first, sizeof first)
                               ? reader_string(reader, first.vda_name)
                               : NULL;
        if (!name && !base)
            break;
        vec_push(reader->arena, &reader->file->defined_versions,
                 (struct elf_version){.name = name ? name : "",
                                      .hash = definition.vd_hash,
                                      .index = definition.vd_ndx & INDEX_MASK,
                                      .base = base});
        if (!definition.vd_next)
            return true;
    }
    return reader_unreadable(reader, "list of defined versions");
}

static void index_version(struct elf_reader *reader, const struct elf_version *version) {
    struct elf_file *file = reader->file;
    while (file->version_by_index.count <= version->index)
        vec_push(reader->arena, &file->version_by_index, NULL);
    /* The base version only names the file; no symbol can be asked for by it. */
    if (!version->base)
        file->version_by_index.items[version->index] = version;
}

bool read_versions(struct elf_reader *reader) {
    struct elf_file *file = reader->file;
    struct window window = {.reader = reader};
    uint64_t address;
    if ((reader_tag(reader, DT_VERNEED, &address) && !read_needs(&window, address)) ||
        (reader_tag(reader, DT_VERDEF, &address) && !read_definitions(&window, address)))
        return false;
    vec_each (version, &file->needed_versions) {
        index_version(reader, version);
        file->needs_glibc_private |= str_equal(version->name, "GLIBC_PRIVATE");
    }
    vec_each (version, &file->defined_versions)
        index_version(reader, version);
    if (file->version_by_index.count <= 1)
        return true;
    if (reader_tag(reader, DT_VERSYM, &address))
        file->symbol_versions = reader_load(reader, address, elf_symbol_count(file) * 2);
    if (!file->symbol_versions.data)
        return reader_unreadable(reader, "table of symbol versions");
    vec_each (reference, &file->references)
        if ((bytes_number(file->symbol_versions, (uint64_t)reference->symbol * 2, 2) &
             INDEX_MASK) >= file->version_by_index.count)
            return reader_fail(reader, DAMAGE_CRASH,
                               "a symbol has a version that it does not list");
    return true;
}
