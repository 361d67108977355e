/* The strings among a file's constants, which show what it opens by name and how it was built. */
#pragma once

#include "sys/fs.h"

/* Each run of printable text in .rodata from one of `starts` to its NUL, once. Only the first
 * 32 MiB are searched, and a run of over 255 bytes is left out. */
struct strings elf_find_texts(struct fs *fs, struct arena *arena, const char *path,
                              const struct strings *starts);
/* What follows `start` in the first such text, which may be cut short. NULL without one. */
const char *elf_text_after(struct fs *fs, struct arena *arena, const char *path, const char *start);
