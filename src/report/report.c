#include "report/report.h"

struct strings report_checked(struct arena *arena, const struct facts *facts) {
    struct strings labels = {0};
    for (enum source_id source = 0; source < SOURCE_COUNT; source++)
        if (facts->coverage[source] == COVERAGE_COMPLETE)
            strings_add_unique(arena, &labels, schema_source_label(source));
    return labels;
}

const char *report_summary(struct arena *arena, const struct diagnosis *diagnosis) {
    struct strings counts = {0}, parts = {0};
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        size_t count = diagnosis_count(diagnosis, (enum severity)severity);
        if (count)
            vec_push(arena, &counts,
                     str_format(arena, "%zu %s%s", count, SEVERITY_NAMES[severity],
                                count == 1 ? "" : "s"));
    }
    if (diagnosis_count(diagnosis, SEVERITY_NOTE) == diagnosis->findings.count)
        vec_push(arena, &parts,
                 diagnosis->in_baseline.count ? "No new problems found" : "No problems found");
    if (counts.count)
        vec_push(arena, &parts, strings_join(arena, &counts, ", "));
    if (diagnosis->in_baseline.count)
        vec_push(arena, &parts,
                 str_format(arena, "%zu in the baseline", diagnosis->in_baseline.count));
    if (diagnosis->suppressed.count)
        vec_push(arena, &parts, str_format(arena, "%zu suppressed", diagnosis->suppressed.count));
    return str_format(arena, "%s.", strings_join(arena, &parts, "; "));
}

struct strings report_details(struct arena *arena, const struct finding *finding) {
    struct strings lines = {0};
    strings_extend(arena, &lines, &finding->evidence);
    vec_each (fix, &finding->fixes) {
        struct strings commands = str_words(arena, fix->command, "\n");
        vec_push(
            arena, &lines,
            str_format(arena, "fix: %s%s", fix->description, fix->verified ? " (verified)" : ""));
        vec_each (command, &commands)
            vec_push(arena, &lines, str_format(arena, "  %s", *command));
    }
    return lines;
}
