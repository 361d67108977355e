#include "report/report.h"

struct strings report_checked(struct arena *arena, const struct facts *facts) {
    struct strings labels = {0};
    for (enum source_id source = 0; source < SOURCE_COUNT; source++)
        if (facts->coverage[source] == COVERAGE_COMPLETE)
            strings_add_unique(arena, &labels, schema_source_label(source));
    return labels;
}
