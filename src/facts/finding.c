#include "facts/finding.h"

const char *const SEVERITY_NAMES[] = {"note", "warning", "error", NULL};
const char *const CONFIDENCE_NAMES[] = {"certain", "likely", "possible", NULL};
const char *const ACTION_OP_NAMES[] = {"set",          "unset",       "path_remove",
                                       "path_prepend", "path_append", NULL};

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
