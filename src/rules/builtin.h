/* Defined in the file that src/embed generates from rules/. */
#pragma once

#include <stddef.h>

struct builtin_file {
    const char *name, *bare, *with_examples;
};

extern const struct builtin_file BUILTIN_FILES[];
extern const size_t BUILTIN_FILE_COUNT;
