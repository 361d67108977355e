/* The dynamic symbols of one file, and ld.so's test for a definition in it. */
#pragma once

#include "formats/elf/file.h"

/* A symbol being looked for. Its name is hashed once for a whole scope. */
struct elf_query {
    const char *name;
    const struct elf_version *version; /* NULL for an unversioned reference */
    uint32_t gnu_hash;
    bool needs_body; /* a non-PIE's PLT entry, which stands for an address, will not do */
};

uint32_t elf_sysv_hash(const char *name);
struct elf_query elf_query_name(const char *name);
struct elf_query elf_query_reference(const struct elf_file *file,
                                     const struct elf_reference *reference);

/* The definition that ld.so would take from this file, or NULL. */
const Elf64_Sym *elf_lookup(const struct elf_file *file, const struct elf_query *query);
bool elf_exports(const struct elf_file *file, const char *name);
bool elf_imports(const struct elf_file *file, const char *name);
bool elf_defines_version(const struct elf_file *file, const struct elf_version *wanted);

static inline size_t elf_symbol_count(const struct elf_file *file) {
    return file->symbols.size / sizeof(Elf64_Sym);
}

/* NULL when out of range. */
static inline const Elf64_Sym *elf_symbol(const struct elf_file *file, size_t index) {
    size_t size = sizeof(Elf64_Sym);
    return (const void *)bytes_slice(file->symbols, index * size, size).data;
}

/* Empty when the name cannot be read. */
static inline const char *elf_symbol_name(const struct elf_file *file, const Elf64_Sym *symbol) {
    const char *name = bytes_string(file->strings, symbol->st_name);
    return name ? name : "";
}

/* The version that the symbol has or asks for, or NULL. */
const struct elf_version *elf_symbol_version(const struct elf_file *file, size_t index);
/* Local binding or visibility: it is neither offered to other files nor looked up in them. */
bool elf_symbol_is_private(const Elf64_Sym *symbol);
