#include "formats/elf/texts.h"

#include "base/map.h"
#include "formats/elf/sections.h"

enum { LONGEST_TEXT = 256, CHUNK = 64 << 10, MOST_SEARCHED = 32 << 20, MOST_TEXTS = 4096 };

struct search {
    struct arena *arena;
    const struct strings *starts;
    bool keeps_openings;
    struct strings found;
    struct map seen;
};

static size_t printable_length(struct bytes bytes) {
    size_t length = 0;
    while (length < bytes.size && length < LONGEST_TEXT && bytes.data[length] >= ' ' &&
           bytes.data[length] <= '~')
        length++;
    return length;
}

static void keep(struct search *search, const char *text) {
    if (map_mark(&search->seen, text))
        vec_push(search->arena, &search->found, text);
}

static void search_chunk(struct search *search, struct bytes chunk, const char *start) {
    struct bytes hit = bytes_find(chunk, start, strlen(start));
    while (hit.data && search->found.count < MOST_TEXTS) {
        size_t length = printable_length(hit);
        const char *text = (const char *)hit.data;
        bool is_whole = length < hit.size && length < LONGEST_TEXT && !text[length];
        if (is_whole || (search->keeps_openings && length == LONGEST_TEXT))
            keep(search, str_slice(search->arena, text, length));
        hit = bytes_find(bytes_from(hit, length ? length : 1), start, strlen(start));
    }
}

static void search_unit(const struct elf_unit *unit, void *context) {
    struct search *search = context;
    const struct elf_section *section = elf_find_section(unit, ".rodata");
    if (!section)
        return;
    /* The chunks overlap, so that each text lies whole in one of them. */
    unsigned char storage[CHUNK + LONGEST_TEXT];
    for (uint64_t at = 0; at < section->contents.size && at < MOST_SEARCHED; at += CHUNK) {
        struct bytes chunk = extent_read(section->contents, at, storage, sizeof storage);
        vec_each (start, search->starts)
            search_chunk(search, chunk, *start);
    }
}

struct strings elf_find_texts(struct fs *fs, struct arena *arena, const char *path,
                              const struct strings *starts) {
    struct search search = {.arena = arena, .starts = starts, .seen.arena = arena};
    elf_visit_units(fs, arena, path, search_unit, &search);
    return search.found;
}

const char *elf_text_after(struct fs *fs, struct arena *arena, const char *path,
                           const char *start) {
    struct search search = {
        .arena = arena, .starts = STRINGS(start), .keeps_openings = true, .seen.arena = arena};
    elf_visit_units(fs, arena, path, search_unit, &search);
    return search.found.count ? str_after(search.found.items[0], start) : NULL;
}
