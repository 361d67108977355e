#include "facts/finding.h"

const char *const SEVERITY_NAMES[] = {"note", "warning", "error", NULL};
const char *const CONFIDENCE_NAMES[] = {"certain", "likely", "possible", NULL};
const char *const ACTION_OP_NAMES[] = {"set",          "unset",       "path_remove",
                                       "path_prepend", "path_append", NULL};

/* By insertion, which keeps equals in order and has at most one finding to move. */
void diagnosis_rank(struct diagnosis *diagnosis) {
    struct finding *findings = diagnosis->findings.items;
    for (size_t i = 1; i < diagnosis->findings.count; i++) {
        for (size_t at = i; at && findings[at].severity > findings[at - 1].severity; at--) {
            struct finding moved = findings[at];
            findings[at] = findings[at - 1];
            findings[at - 1] = moved;
        }
    }
}

size_t diagnosis_count(const struct diagnosis *diagnosis, enum severity severity) {
    size_t count = 0;
    vec_each (finding, &diagnosis->findings)
        count += finding->severity == severity;
    return count;
}

const struct finding *diagnosis_find(const struct diagnosis *diagnosis, const char *identity) {
    vec_each (finding, &diagnosis->findings)
        if (str_equal(finding->identity, identity))
            return finding;
    return NULL;
}
