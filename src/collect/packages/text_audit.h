/* Audits the installed text files that name paths: .pc and .la files, and scripts. */
#pragma once

#include "collect/collector.h"

void audit_pkgconfig(const struct collector *collector, const char *path);
void audit_libtool(const struct collector *collector, const char *path);
/* A program in a bin directory that is a script, or Open MPI's wrapper under one of its names. */
void audit_command(const struct collector *collector, const char *path);
