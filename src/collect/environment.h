/* The variables of the env_variables table: their entries, typing slips and near-miss names. */
#pragma once

#include "collect/collector.h"

void collect_environment(const struct collector *collector);
