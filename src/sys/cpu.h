/* What this machine's processor offers, in the terms that ld.so decides by. */
#pragma once

#include "base/str.h"

struct cpu {
    unsigned machine;        /* the ELF e_machine that it runs */
    bool intel;              /* only Intel processors get a platform name such as haswell */
    struct strings features; /* usable ones, by glibc's names: AVX2, AVX512F, ATOMICS */
    uint64_t page_size;
};

struct cpu cpu_detect(struct arena *arena);
