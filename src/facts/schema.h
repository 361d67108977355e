/* The kinds of fact. They are declared once, in kinds/, and from that come a struct and an enum for
 * the collectors, the validation of rules, and the reference page. */
#pragma once

#include "facts/record.h"

enum source_id {
#define SOURCE(id, label) SOURCE_##id,
#include "facts/kinds/sources.def"
#undef SOURCE
    SOURCE_COUNT
};

enum kind_id {
#define FACT(name, source, meaning, ...) KIND_##name,
#include "facts/kinds/all.def"
#undef FACT
    KIND_COUNT
};

#define TEXT(name, meaning) const char *name;
#define NUMBER(name, meaning) int64_t name;
#define FLAG(name, meaning) bool name;
#define LIST(name, meaning) struct strings name;
#define FACT(name, source, meaning, ...)                                                           \
    struct fact_##name {                                                                           \
        struct record record;                                                                      \
        __VA_ARGS__                                                                                \
    };
#include "facts/kinds/all.def"
#undef FACT
#undef TEXT
#undef NUMBER
#undef FLAG
#undef LIST

struct kind {
    struct shape shape;
    enum kind_id id;
    enum source_id source;
    const char *meaning;
};

const struct kind *schema_kind(enum kind_id id);
/* By name, with an error that suggests the nearest. */
const struct kind *schema_require_kind(const char *name, struct error *error);
/* Its id, as snapshots store it. */
const char *schema_source_name(enum source_id id);
/* What the source covers, as a report names it. */
const char *schema_source_label(enum source_id id);
