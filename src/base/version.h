/* The one ordering of version strings. */
#pragma once

#include "base/str.h"

/* Compares runs of digits as numbers and the rest as bytes. A missing ".0" changes nothing, so
 * 12.4 equals 12.4.0, and GLIBCXX_3.4.9 is below GLIBCXX_3.4.30. */
int version_compare(const char *a, const char *b);
void versions_sort(struct strings *versions);
/* The first `parts` dot-separated parts: "12.4" for "12.4.131" and 2. */
const char *version_prefix(struct arena *arena, const char *version, size_t parts);
/* The first run of digits and dots in `text`, or NULL. */
const char *version_find(struct arena *arena, const char *text);
