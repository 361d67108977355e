/* Whether a build works here: its compilers, its files and the packages that it finds. */
#pragma once

#include "collect/toolchain/toolchain.h"

/* Finishes what toolchain_find began. `dirs` are source or build directories. */
void collect_build(struct toolchain *toolchain, const struct strings *dirs);
