/* Audits the installed text files that name paths: .pc and .la files, and scripts. */
#pragma once

#include "collect/collector.h"

void audit_pkgconfig(const struct collector *collector, const char *path);
/* The .pc file that pkg-config takes when it is given `dirs`. With `imported`, the project links a
 * CMake target made of it, whose include directories must exist. */
void audit_used_pkgconfig(const struct collector *collector, const struct strings *dirs,
                          const char *name, bool imported);
void audit_libtool(const struct collector *collector, const char *path);
/* A program in a bin directory that is a script, or Open MPI's wrapper under one of its names. */
void audit_command(const struct collector *collector, const char *path);
