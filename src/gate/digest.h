#pragma once

#include <stdint.h>

/* FNV-1a. Baselines store it, so it never changes. */
static inline uint64_t digest_of(const char *text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}
