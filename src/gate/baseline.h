/* Fingerprints, and the file of findings that a project has accepted for now. */
#pragma once

#include "base/document.h"
#include "base/map.h"
#include "facts/finding.h"

/* Directories whose names differ from one checkout or user to the next. */
struct anchors {
    struct strings roots;
    const char *home;
};

/* The text with those directories replaced by "." and "~". */
const char *anchors_relative(struct arena *arena, const struct anchors *anchors, const char *text);
void fingerprint_findings(struct arena *arena, const struct anchors *anchors,
                          struct findings *findings);

/* The set of what a baseline holds. False with an error. */
bool baseline_parse(struct arena *arena, struct bytes text, struct map *known, struct error *error);
/* Moves aside the findings that hold nothing new. */
void baseline_apply(struct arena *arena, const struct anchors *anchors, const struct map *known,
                    struct diagnosis *diagnosis);
/* Each message goes through `mask`, since a baseline gets committed. */
const char *baseline_print(struct arena *arena, const struct anchors *anchors,
                           const struct findings *findings,
                           const char *(*mask)(const void *context, const char *text),
                           const void *context);
