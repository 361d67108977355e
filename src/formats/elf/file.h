/* What ld.so reads of an ELF file: program headers and the dynamic segment, never sections. Any
 * bytes at all give a result; what is wrong with them is part of it. */
#pragma once

#include "base/map.h"
#include "formats/elf/symbol_index.h"
#include "sys/fs.h"

#include <elf.h>

struct elf_dependency {
    const char *name;
    int64_t tag; /* DT_NEEDED, DT_FILTER or DT_AUXILIARY */
};

struct elf_version {
    const char *name;
    const char *file; /* the library that must define it; NULL for a definition */
    uint32_t hash;
    uint16_t index;
    bool weak, hidden, base;
};

/* How relocations use a symbol, which decides what may satisfy it and when. */
enum elf_use {
    USE_ADDRESS,
    USE_CALL, /* through the PLT: the only use that lazy binding defers */
    USE_COPY,
    USE_TLS,
    USE_TLS_STATIC,
    USE_TLS_DESCRIPTOR,
};

struct elf_reference {
    uint32_t symbol; /* 0 for the file's own thread-local block */
    enum elf_use use;
};

enum elf_damage {
    DAMAGE_NONE,
    DAMAGE_DEBUG_ONLY,
    DAMAGE_PAST_LIMIT, /* ours, not the file's: it was not read, and may well load */
    DAMAGE_REJECTED,   /* ld.so refuses the file with a message */
    DAMAGE_TRUNCATED,  /* and touched past its end: SIGBUS */
    DAMAGE_CRASH,      /* a wild pointer or a failed assertion */
};

struct elf_hash_table {
    bool gnu;
    uint32_t bucket_count, first_symbol, bloom_shift;
    struct bytes bloom, buckets, chains;
};

struct elf_file {
    size_t serial; /* counts the files in the cache */
    uint64_t size;
    struct bytes head; /* the first bytes, for telling what a file is */
    Elf64_Ehdr header;
    VEC(Elf64_Phdr) segments;
    enum elf_damage damage;
    const char *damage_detail;
    const char *blemish; /* damage that ld.so does not notice */

    const char *interpreter, *soname, *rpath, *runpath;
    VEC(struct elf_dependency) dependencies;
    uint64_t flags_1;
    bool dynamic, bind_now, symbolic, packed_relocations, executable_stack;
    bool needs_glibc_private; /* the version that only glibc's own libraries ask for */
    struct {
        uint64_t size, align, first_byte;
    } tls;
    uint32_t x86_isa_needed;
    const char *least_kernel; /* from the ABI tag */

    struct bytes strings, symbols, symbol_versions;
    struct elf_hash_table hash;
    struct symbol_index index;
    VEC(struct elf_version) needed_versions, defined_versions;
    VEC(const struct elf_version *) version_by_index;
    VEC(struct elf_reference) references; /* each use of each symbol once, in relocation order */
};

/* Parses each file once, by device and inode. */
struct elf_cache {
    struct arena *arena;
    struct fs *fs;
    struct map by_inode, by_path;
};

struct elf_cache *elf_cache_new(struct arena *arena, struct fs *fs);
/* NULL, with errno set, when `path` is not a readable regular file. */
const struct elf_file *elf_open(struct elf_cache *cache, const char *path);

/* Reads files that are about to be opened, several at a time. */
void elf_open_ahead(struct elf_cache *cache, const struct strings *paths);

bool elf_has_magic(const struct elf_file *file);
/* Whether the rest of the struct was read: a 64-bit little-endian file. */
bool elf_is_native_format(const struct elf_file *file);
/* A program rather than a library. Some libraries, libc among them, have an interpreter too. */
bool elf_is_program(const struct elf_file *file, const char *path);
bool elf_needs(const struct elf_file *file, const char *pattern);
/* The limit that kept it from being read ("has more than the limit of..."), or NULL. */
const char *elf_past_limit(const struct elf_file *file);
