/* Packages that serve only some GPUs and say so outside their ELF files. */
#pragma once

#include "collect/gpu/judged.h"

/* Those beside the libraries of the library and target facts. */
void collect_loaded_gpu_packages(const struct collector *collector, const struct judged_list *gpus);
/* Those that a build in this environment would find. */
void collect_installed_gpu_packages(const struct collector *collector,
                                    const struct judged_list *gpus);
