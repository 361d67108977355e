#include "formats/elf/symbols.h"

#include <endian.h>

enum { VERSION_INDEX = 0x7fff, VERSION_HIDDEN = 0x8000, FIRST_LATER_VERSION = 3 };

static unsigned version_word(const struct elf_file *file, size_t index) {
    return (unsigned)bytes_number(file->symbol_versions, index * 2, 2);
}

const struct elf_version *elf_symbol_version(const struct elf_file *file, size_t index) {
    size_t slot = version_word(file, index) & VERSION_INDEX;
    const struct elf_version *version =
        slot < file->version_by_index.count ? file->version_by_index.items[slot] : NULL;
    return version && version->hash ? version : NULL;
}

bool elf_symbol_is_private(const Elf64_Sym *symbol) {
    unsigned visibility = ELF64_ST_VISIBILITY(symbol->st_other);
    return ELF64_ST_BIND(symbol->st_info) == STB_LOCAL || visibility == STV_HIDDEN ||
           visibility == STV_INTERNAL;
}

/* Eight steps of `hash * 33 + byte`, by summing neighbours in the lanes of one word. */
static uint32_t hash_word(uint32_t hash, uint64_t word) {
    const uint64_t bytes = 0x00ff00ff00ff00ff, halves = 0x0000ffff0000ffff;
    const uint32_t squared = 33 * 33, fourth_power = squared * squared;
    uint64_t pairs = (word & bytes) * 33 + (word >> 8 & bytes);
    uint64_t quads = (pairs & halves) * squared + (pairs >> 16 & halves);
    return hash * (fourth_power * fourth_power) + (uint32_t)quads * fourth_power +
           (uint32_t)(quads >> 32);
}

/* C++ names run to hundreds of bytes, and a framework has a hundred thousand of them. */
static uint32_t gnu_hash(const char *name) {
    uint32_t hash = 5381;
    uint64_t word;
    for (size_t left = strlen(name); left >= sizeof word; left -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = hash_word(hash, le64toh(word));
        name += sizeof word;
    }
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

struct elf_query elf_query_name(const char *name) {
    return (struct elf_query){.name = name, .gnu_hash = gnu_hash(name), .needs_body = true};
}

struct elf_query elf_query_reference(const struct elf_file *file,
                                     const struct elf_reference *reference) {
    struct elf_query query =
        elf_query_name(elf_symbol_name(file, elf_symbol(file, reference->symbol)));
    query.version = elf_symbol_version(file, reference->symbol);
    query.needs_body = reference->use != USE_ADDRESS && reference->use != USE_COPY;
    return query;
}

uint32_t elf_sysv_hash(const char *name) {
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ ((hash & 0xf0000000) >> 24)) & 0x0fffffff;
    }
    return hash;
}

static bool same_version(const struct elf_version *a, const struct elf_version *b) {
    return a->hash == b->hash && strcmp(a->name, b->name) == 0;
}

/* The walk along one hash chain. An unversioned reference prefers the oldest version, and settles
 * for a later one only if that is the single default. */
struct chain_walk {
    const struct elf_file *file;
    const struct elf_query *query;
    const Elf64_Sym *match, *later_default;
    unsigned later_defaults;
};

static bool is_definition(const Elf64_Sym *symbol, bool needs_body) {
    const unsigned kinds = 1U << STT_NOTYPE | 1U << STT_OBJECT | 1U << STT_FUNC | 1U << STT_COMMON |
                           1U << STT_TLS | 1U << STT_GNU_IFUNC;
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (!symbol->st_value && symbol->st_shndx != SHN_ABS && type != STT_TLS)
        return false;
    return kinds >> type & 1 && !(needs_body && symbol->st_shndx == SHN_UNDEF);
}

static void consider(struct chain_walk *walk, uint32_t index) {
    const struct elf_file *file = walk->file;
    const struct elf_version *wanted = walk->query->version;
    const Elf64_Sym *symbol = elf_symbol(file, index);
    if (!symbol || !is_definition(symbol, walk->query->needs_body))
        return;
    const char *name = elf_symbol_name(file, symbol);
    if (name != walk->query->name && strcmp(name, walk->query->name) != 0)
        return;
    unsigned word = version_word(file, index);
    const struct elf_version *has = elf_symbol_version(file, index);
    if (wanted && file->symbol_versions.data) {
        if (has ? same_version(has, wanted) : !wanted->hidden && !(word & VERSION_HIDDEN))
            walk->match = symbol;
    } else if ((word & VERSION_INDEX) < FIRST_LATER_VERSION) {
        walk->match = symbol;
    } else if (!(word & VERSION_HIDDEN) && !walk->later_defaults++) {
        walk->later_default = symbol;
    }
}

static bool passes_bloom_filter(const struct elf_hash_table *table, uint32_t hash) {
    uint64_t word = bytes_number(table->bloom, (hash / 64 & (table->bloom.size / 8 - 1)) * 8, 8);
    return word >> hash % 64 & word >> (hash >> table->bloom_shift) % 64 & 1;
}

static void walk_index(struct chain_walk *walk, const struct symbol_index *index) {
    const struct symbol_slot *cursor = NULL;
    while (!walk->match) {
        uint32_t symbol = symbol_index_next(index, walk->query->gnu_hash, &cursor);
        if (!symbol)
            break;
        consider(walk, symbol);
    }
}

static void walk_gnu_chain(struct chain_walk *walk, const struct elf_hash_table *table) {
    uint32_t hash = walk->query->gnu_hash;
    uint32_t index =
        (uint32_t)bytes_number(table->buckets, (uint64_t)(hash % table->bucket_count) * 4, 4);
    for (uint32_t link = 0; index && !walk->match && !(link & 1); index++) {
        if (!bytes_read(table->chains, (uint64_t)(index - table->first_symbol) * 4, &link, 4))
            return;
        if ((link ^ hash) >> 1 == 0)
            consider(walk, index);
    }
}

static void walk_sysv_chain(struct chain_walk *walk, const struct elf_hash_table *table) {
    uint64_t bucket = elf_sysv_hash(walk->query->name) % table->bucket_count;
    uint64_t index = bytes_number(table->buckets, bucket * 4, 4);
    /* A damaged chain can be a cycle. */
    for (size_t steps = table->chains.size / 4; index && !walk->match && steps; steps--) {
        consider(walk, (uint32_t)index);
        index = bytes_number(table->chains, index * 4, 4);
    }
}

const Elf64_Sym *elf_lookup(const struct elf_file *file, const struct elf_query *query) {
    if (!file->hash.bucket_count ||
        (file->hash.gnu && !passes_bloom_filter(&file->hash, query->gnu_hash)))
        return NULL;
    struct chain_walk walk = {.file = file, .query = query};
    if (file->index.slots)
        walk_index(&walk, &file->index);
    else if (file->hash.gnu)
        walk_gnu_chain(&walk, &file->hash);
    else
        walk_sysv_chain(&walk, &file->hash);
    const Elf64_Sym *symbol = walk.match;
    if (!symbol && walk.later_defaults == 1)
        symbol = walk.later_default;
    if (!symbol || elf_symbol_is_private(symbol))
        return NULL;
    unsigned binding = ELF64_ST_BIND(symbol->st_info);
    return binding == STB_GLOBAL || binding == STB_WEAK || binding == STB_GNU_UNIQUE ? symbol
                                                                                     : NULL;
}

bool elf_exports(const struct elf_file *file, const char *name) {
    struct elf_query query = elf_query_name(name);
    return elf_lookup(file, &query) != NULL;
}

bool elf_imports(const struct elf_file *file, const char *name) {
    vec_each (reference, &file->references) {
        const Elf64_Sym *symbol = elf_symbol(file, reference->symbol);
        if (symbol && symbol->st_shndx == SHN_UNDEF && symbol->st_name < file->strings.size &&
            file->strings.data[symbol->st_name] == (unsigned char)*name &&
            str_equal(elf_symbol_name(file, symbol), name))
            return true;
    }
    return false;
}

bool elf_defines_version(const struct elf_file *file, const struct elf_version *wanted) {
    vec_each (version, &file->defined_versions)
        if (same_version(version, wanted))
            return true;
    return false;
}
