#include "base/arena.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Under AddressSanitizer every allocation is a block of its own, so that overruns are caught. */
#ifdef ACCEL_DOCTOR_SANITIZE
enum { LARGEST_SHARED = 0 };
#else
enum { LARGEST_SHARED = 8 * 1024 };
#endif
enum { FIRST_BLOCK_SIZE = 16 * 1024, BLOCK_SIZE = 64 * 1024, HUGE_PAGE = 2 << 20 };

struct block {
    struct block *next;
    bool is_huge_page; /* and so not from malloc */
    max_align_t bytes[];
};

struct deferred {
    struct deferred *next;
    void (*release)(void *);
    void *resource;
};

struct arena {
    struct block *blocks;
    struct deferred *deferred;
    char *free_start;
    size_t free_size;
    size_t size; /* of all its blocks */
    bool will_be_large;
};

void *arena_require(void *allocation) {
    if (!allocation) {
        fputs("accel-doctor: out of memory\n", stderr);
        _Exit(2);
    }
    return allocation;
}

struct arena *arena_new(void) {
    return arena_require(calloc(1, sizeof(struct arena)));
}

void arena_free(struct arena *arena) {
    for (const struct deferred *item = arena->deferred; item; item = item->next)
        item->release(item->resource);
    while (arena->blocks) {
        struct block *next = arena->blocks->next;
        if (arena->blocks->is_huge_page)
            munmap(arena->blocks, HUGE_PAGE);
        else
            free(arena->blocks);
        arena->blocks = next;
    }
    free(arena);
}

/* Large tables are read at random, and cost far fewer faults and TLB misses on huge pages. */
static void prefer_huge_pages(char *start, size_t size) {
    size_t lead = -(uintptr_t)start % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        madvise(start + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static void *keep_block(struct arena *arena, struct block *block, size_t size) {
    block->next = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    return block->bytes;
}

static void *add_block(struct arena *arena, size_t size) {
    size_t total;
    if (__builtin_add_overflow(size, sizeof(struct block), &total))
        arena_require(NULL);
    struct block *block = arena_require(calloc(1, total));
    prefer_huge_pages((char *)block, total);
    return keep_block(arena, block, total);
}

/* An arena that has filled a huge page will likely fill more, and one fault is cheaper than 512. */
static bool is_large(const struct arena *arena) {
    return LARGEST_SHARED != 0 && (arena->will_be_large || arena->size >= HUGE_PAGE);
}

void arena_expect_megabytes(struct arena *arena) {
    arena->will_be_large = true;
}

/* Straight from the kernel, which has zeroed it; malloc's memory would be cleared a second time. */
static struct block *map_huge_page(void) {
    char *start = mmap(NULL, 2 * (size_t)HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        arena_require(NULL);
    size_t lead = -(uintptr_t)start % HUGE_PAGE;
    char *page = start + lead;
    if (lead)
        munmap(start, lead);
    munmap(page + HUGE_PAGE, HUGE_PAGE - lead);
    prefer_huge_pages(page, HUGE_PAGE);
    struct block *block = (struct block *)page;
    block->is_huge_page = true;
    return block;
}

static void add_shared_block(struct arena *arena) {
    if (!is_large(arena)) {
        /* Most arenas are scratch space for a few strings. */
        arena->free_size = arena->size < BLOCK_SIZE ? FIRST_BLOCK_SIZE : BLOCK_SIZE;
        arena->free_start = add_block(arena, arena->free_size);
        return;
    }
    arena->free_start = keep_block(arena, map_huge_page(), HUGE_PAGE);
    arena->free_size = HUGE_PAGE - sizeof(struct block);
}

void *arena_alloc(struct arena *arena, size_t size) {
    size_t largest_shared = is_large(arena) ? HUGE_PAGE / 4 : LARGEST_SHARED;
    if (size > largest_shared || largest_shared == 0)
        return add_block(arena, size);
    size_t padded = ((size ? size : 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (padded > arena->free_size)
        add_shared_block(arena);
    void *memory = arena->free_start;
    arena->free_start += padded;
    arena->free_size -= padded;
    return memory;
}

void *arena_array(struct arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        arena_require(NULL);
    return arena_alloc(arena, total);
}

void *arena_copy(struct arena *arena, const void *source, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, source, size) : copy;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *resource) {
    struct deferred *item = ARENA_NEW(arena, struct deferred);
    *item = (struct deferred){arena->deferred, release, resource};
    arena->deferred = item;
}
