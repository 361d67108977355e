/* Relocations, not undefined symbols, are what ld.so looks up. */
#include "formats/elf/reader.h"

enum { NO_EFFECT = -1, NO_SYMBOL = -2, UNSUPPORTED = -3 };
enum { SMALLEST_PAGE = 4096 };

struct walk {
    struct elf_reader *reader;
    bool writes_text;
    uint64_t most_symbols, sound_page;
    uint8_t *uses_seen; /* a bit for each use, by symbol */
    size_t uses_capacity;
};

static int x86_64_use(uint32_t type) {
    switch (type) {
    case R_X86_64_NONE:
        return NO_EFFECT;
    case R_X86_64_RELATIVE:
    case R_X86_64_RELATIVE64:
    case R_X86_64_IRELATIVE:
        return NO_SYMBOL;
    case R_X86_64_64:
    case R_X86_64_32:
    case R_X86_64_PC32:
    case R_X86_64_GLOB_DAT:
    case R_X86_64_SIZE32:
    case R_X86_64_SIZE64:
        return USE_ADDRESS;
    case R_X86_64_JUMP_SLOT:
        return USE_CALL;
    case R_X86_64_COPY:
        return USE_COPY;
    case R_X86_64_DTPMOD64:
    case R_X86_64_DTPOFF64:
        return USE_TLS;
    case R_X86_64_TPOFF64:
        return USE_TLS_STATIC;
    case R_X86_64_TLSDESC:
        return USE_TLS_DESCRIPTOR;
    default:
        return UNSUPPORTED;
    }
}

static int aarch64_use(uint32_t type) {
    switch (type) {
    case R_AARCH64_NONE:
        return NO_EFFECT;
    case R_AARCH64_RELATIVE:
    case R_AARCH64_IRELATIVE:
        return NO_SYMBOL;
    case R_AARCH64_ABS64:
    case R_AARCH64_ABS32:
    case R_AARCH64_GLOB_DAT:
        return USE_ADDRESS;
    case R_AARCH64_JUMP_SLOT:
        return USE_CALL;
    case R_AARCH64_COPY:
        return USE_COPY;
    case R_AARCH64_TLS_DTPMOD:
    case R_AARCH64_TLS_DTPREL:
        return USE_TLS;
    case R_AARCH64_TLS_TPREL:
        return USE_TLS_STATIC;
    case R_AARCH64_TLSDESC:
        return USE_TLS_DESCRIPTOR;
    default:
        return UNSUPPORTED;
    }
}

static void record(struct walk *walk, uint32_t symbol, enum elf_use use) {
    struct elf_reader *reader = walk->reader;
    if (symbol >= walk->uses_capacity) {
        size_t capacity = 2 * (size_t)symbol + 1024;
        uint8_t *grown = arena_alloc(reader->arena, capacity);
        if (walk->uses_seen)
            memcpy(grown, walk->uses_seen, walk->uses_capacity);
        walk->uses_seen = grown;
        walk->uses_capacity = capacity;
    }
    if (walk->uses_seen[symbol] >> use & 1)
        return;
    walk->uses_seen[symbol] |= (uint8_t)(1U << use);
    vec_push(reader->arena, &reader->file->references, (struct elf_reference){symbol, use});
    if (symbol >= reader->symbols_used)
        reader->symbols_used = (uint64_t)symbol + 1;
}

/* Relocations come in runs, and what holds for an address holds for its page. */
static bool check_destination(struct walk *walk, uint64_t address) {
    struct elf_reader *reader = walk->reader;
    if (address / SMALLEST_PAGE == walk->sound_page)
        return true;
    if (!image_span(&reader->image, address))
        return reader_unreadable(reader, "relocated data");
    if (!walk->writes_text && !(image_permissions(&reader->image, address) & PF_W))
        return reader_fail(reader, DAMAGE_CRASH, "a relocation writes to read-only memory");
    walk->sound_page = address / SMALLEST_PAGE;
    return true;
}

static bool visit(struct walk *walk, const Elf64_Rela *relocation) {
    struct elf_reader *reader = walk->reader;
    uint32_t type = ELF64_R_TYPE(relocation->r_info),
             symbol = (uint32_t)ELF64_R_SYM(relocation->r_info);
    int use = reader->file->header.e_machine == EM_X86_64 ? x86_64_use(type) : aarch64_use(type);
    if (use == NO_EFFECT)
        return true;
    if (use == UNSUPPORTED)
        return reader_fail(
            reader, DAMAGE_REJECTED,
            str_format(reader->arena, "it has a relocation of unknown type %#x", type));
    if (!check_destination(walk, relocation->r_offset))
        return false;
    if (use == NO_SYMBOL)
        return true;
    if (symbol >= walk->most_symbols)
        return reader_unreadable(reader, "symbol table");
    record(walk, symbol, (enum elf_use)use);
    return true;
}

/* Linkers sort them by symbol, and every C++ class refers to the same few. */
static bool tells_nothing_new(const Elf64_Rela *last, const Elf64_Rela *next) {
    return next->r_info == last->r_info &&
           next->r_offset / SMALLEST_PAGE == last->r_offset / SMALLEST_PAGE;
}

static bool walk_table(struct walk *walk, uint64_t address, uint64_t size, uint64_t skipped) {
    struct elf_reader *reader = walk->reader;
    if (size > image_span(&reader->image, address) || size > reader->file->size)
        return reader_unreadable(reader, "relocation table");
    Elf64_Rela batch[2048];
    for (uint64_t at = skipped, total = size / sizeof *batch; at < total; at += COUNT_OF(batch)) {
        size_t count = total - at < COUNT_OF(batch) ? total - at : COUNT_OF(batch);
        if (!image_read(&reader->image, address + at * sizeof *batch, batch, count * sizeof *batch))
            return reader_unreadable(reader, "relocation table");
        for (size_t i = 0; i < count; i++)
            if (!(i && tells_nothing_new(&batch[i - 1], &batch[i])) && !visit(walk, &batch[i]))
                return false;
    }
    return true;
}

/* ld.so applies the first DT_RELACOUNT relocations blindly, and asserts their type. */
static bool check_relative_count(struct elf_reader *reader, uint64_t count) {
    uint64_t address = 0, size = 0;
    Elf64_Rela last;
    if (!count || !reader_tag(reader, DT_RELA, &address) || !reader_tag(reader, DT_RELASZ, &size) ||
        !size)
        return true;
    bool relative =
        count <= size / sizeof last &&
        image_read(&reader->image, address + (count - 1) * sizeof last, &last, sizeof last) &&
        (ELF64_R_TYPE(last.r_info) == R_X86_64_RELATIVE ||
         ELF64_R_TYPE(last.r_info) == R_AARCH64_RELATIVE);
    return relative || reader_unreadable(reader, "run of relative relocations");
}

bool read_relocations(struct elf_reader *reader) {
    enum { CHEAP_TO_CHECK = 256 };
    unsigned machine = reader->file->header.e_machine;
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return true;
    uint64_t flags = 0, address = 0, size = 0, relative = 0;
    reader_tag(reader, DT_FLAGS, &flags);
    struct walk walk = {.reader = reader,
                        .sound_page = UINT64_MAX,
                        .writes_text = flags & DF_TEXTREL || reader_tag(reader, DT_TEXTREL, NULL),
                        .most_symbols = reader->file->size / sizeof(Elf64_Sym)};
    /* The leading relative relocations name no symbol and can run to megabytes. They are worth
     * reading only when they may point past the end of a cut file. */
    reader_tag(reader, DT_RELACOUNT, &relative);
    if (!check_relative_count(reader, relative))
        return false;
    if (relative < CHEAP_TO_CHECK || image_needed_size(&reader->image) > reader->file->size)
        relative = 0;
    if (reader_tag(reader, DT_RELA, &address) && address &&
        !(reader_tag(reader, DT_RELASZ, &size) ? walk_table(&walk, address, size, relative)
                                               : reader_unreadable(reader, "relocation table")))
        return false;
    if (!reader_tag(reader, DT_PLTREL, NULL))
        return true;
    return reader_tag(reader, DT_JMPREL, &address) && reader_tag(reader, DT_PLTRELSZ, &size)
               ? walk_table(&walk, address, size, 0)
               : reader_unreadable(reader, "table of PLT relocations");
}
