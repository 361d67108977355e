/* The GPU code in a target and its libraries, and the verdict on it for each GPU. */
#pragma once

#include "collect/gpu/judged.h"
#include "collect/process.h"

/* Adds the vendors whose code or libraries the target's process has. */
void code_add_vendors(const struct scope *scope, struct strings *vendors);
/* The target's own code is always listed; that of its libraries only with a GPU to judge for. */
void collect_device_code(const struct scope *scope, const struct judged_list *gpus);
