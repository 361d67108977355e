/* The output formats. Each returns the whole text, so that it is written at once or not at all. */
#pragma once

#include "facts/facts.h"
#include "facts/finding.h"

struct report {
    const char *command;
    const struct facts *facts;
    const struct diagnosis *diagnosis;
};

struct text_style {
    bool color, tree;
    size_t columns;
};

const char *report_text(struct arena *arena, const struct report *report, struct text_style style);
const char *report_json(struct arena *arena, const struct report *report);

/* The labels of the sources that were collected completely. */
struct strings report_checked(struct arena *arena, const struct facts *facts);
