/* The build files of a source or build directory. Nothing that they name is run. */
#pragma once

#include "collect/toolchain/toolchain.h"

bool project_is_at(struct fs *fs, const char *dir);
/* Needs the compilers' answers, and adds to what the toolchain is then examined for. */
void collect_project(struct toolchain *toolchain, const char *dir);
/* Without a project: the GPU packages that CMake would find by the environment. */
void collect_findable_packages(const struct collector *collector);
