#include "gate/baseline.h"

#include "base/path.h"
#include "gate/digest.h"

enum { BASELINE_VERSION = 1 };

static int longest_first(const void *a, const void *b) {
    size_t left = strlen(*(const char *const *)a), right = strlen(*(const char *const *)b);
    return (left < right) - (left > right);
}

const char *anchors_relative(struct arena *arena, const struct anchors *anchors, const char *text) {
    struct strings roots = {0};
    strings_extend(arena, &roots, &anchors->roots);
    vec_sort(&roots, longest_first);
    vec_each (root, &roots)
        text = path_replace(arena, text, *root, ".");
    return anchors->home ? path_replace(arena, text, anchors->home, "~") : text;
}

static const char *digest_text(struct arena *arena, const struct anchors *anchors,
                               const char *text) {
    return str_format(arena, "%016jx",
                      (uintmax_t)digest_of(anchors_relative(arena, anchors, text)));
}

static void fingerprint(struct arena *arena, const struct anchors *anchors,
                        struct finding *finding) {
    finding->fingerprint = digest_text(
        arena, anchors,
        str_format(arena, "%s\n%s", finding->rule, strings_join(arena, &finding->subjects, "\n")));
}

void fingerprint_findings(struct arena *arena, const struct anchors *anchors,
                          struct findings *findings) {
    vec_each (finding, findings)
        fingerprint(arena, anchors, finding);
}

static const char *reworded_for(struct arena *arena, const struct like_file *file,
                                const char *message) {
    const char *name = path_base(file->example), *at = strstr(message, name);
    return at ? str_format(arena, "%.*s%s%s", (int)(at - message), message, path_base(file->path),
                           at + strlen(name))
              : message;
}

/* Adds the finding, and the same of each file that it stands for: which of them is the example
 * depends on their names, and a baseline must not. */
static void add_instances(struct arena *arena, const struct anchors *anchors,
                          const struct finding *finding, struct findings *instances) {
    vec_push(arena, instances, *finding);
    vec_each (file, &finding->like_files) {
        struct finding like = {.rule = finding->rule,
                               .wording = finding->wording,
                               .message = reworded_for(arena, file, finding->message)};
        vec_each (subject, &finding->subjects)
            vec_push(arena, &like.subjects,
                     str_equal(*subject, file->example) ? file->path : *subject);
        vec_each (aspect, &finding->aspects)
            vec_push(arena, &like.aspects, reworded_for(arena, file, *aspect));
        fingerprint(arena, anchors, &like);
        vec_push(arena, instances, like);
    }
}

static bool read_entry(struct arena *arena, const cJSON *entry, struct map *known,
                       struct error *error) {
    const char *fingerprint = NULL;
    struct strings aspects = {0};
    if (!json_read_text(entry, "fingerprint", JSON_REQUIRED, &fingerprint, error) ||
        !json_read_texts(entry, "aspects", JSON_OPTIONAL, &aspects, error))
        return false;
    const char *wording = cJSON_GetStringValue(json_get(entry, "wording"));
    map_put(known, fingerprint, wording && aspects.count ? wording : "");
    vec_each (aspect, &aspects)
        map_mark(known, str_format(arena, "%s %s", fingerprint, *aspect));
    return true;
}

bool baseline_parse(struct arena *arena, struct bytes text, struct map *known,
                    struct error *error) {
    const cJSON *root = document_parse(arena, text, "baseline", BASELINE_VERSION, error), *entry;
    size_t position = 0;
    if (!root || !cJSON_IsArray(json_get(root, "findings")))
        return root ? error_set(error, "findings: expected an array") : false;
    cJSON_ArrayForEach (entry, json_get(root, "findings")) {
        if (!read_entry(arena, entry, known, error))
            return json_fail_at(error, "findings", position);
        position++;
    }
    return true;
}

/* One finding can gather several faults, and one more among them is new. They are told apart by
 * their messages, so only while the rule is worded as it was. */
static bool is_known(struct arena *arena, const struct anchors *anchors, const struct map *known,
                     const struct finding *finding) {
    const char *wording = map_get(known, finding->fingerprint);
    if (!str_equal(wording, digest_text(arena, anchors, finding->wording)))
        return wording != NULL;
    vec_each (aspect, &finding->aspects)
        if (!map_get(known, str_format(arena, "%s %s", finding->fingerprint,
                                       digest_text(arena, anchors, *aspect))))
            return false;
    return true;
}

void baseline_apply(struct arena *arena, const struct anchors *anchors, const struct map *known,
                    struct diagnosis *diagnosis) {
    struct findings fresh = {0};
    vec_each (finding, &diagnosis->findings) {
        struct findings instances = {0};
        struct strings new_files = {0};
        add_instances(arena, anchors, finding, &instances);
        for (size_t i = 1; i < instances.count; i++)
            if (!is_known(arena, anchors, known, &instances.items[i]))
                vec_push(arena, &new_files, finding->like_files.items[i - 1].path);
        bool was_known = is_known(arena, anchors, known, finding);
        if (was_known && new_files.count)
            vec_push(arena, &finding->evidence,
                     str_format(arena, "new: %s", strings_join(arena, &new_files, ", ")));
        struct findings *list = was_known && !new_files.count ? &diagnosis->in_baseline : &fresh;
        vec_push(arena, list, *finding);
    }
    diagnosis->findings = fresh;
}

static int by_rule(const void *a, const void *b) {
    const struct finding *left = a, *right = b;
    int order = strcmp(left->rule, right->rule);
    return order ? order : strcmp(left->fingerprint, right->fingerprint);
}

const char *baseline_print(struct arena *arena, const struct anchors *anchors,
                           const struct findings *findings,
                           const char *(*mask)(const void *context, const char *text),
                           const void *context) {
    cJSON *root = document_new(arena, "baseline", BASELINE_VERSION),
          *entries = json_add_array(root, "findings");
    struct findings sorted = {0};
    vec_each (finding, findings)
        add_instances(arena, anchors, finding, &sorted);
    vec_sort(&sorted, by_rule);
    vec_each (finding, &sorted) {
        cJSON *entry = json_add_object(entries, NULL);
        struct strings aspects = {0};
        vec_each (aspect, &finding->aspects)
            vec_push(arena, &aspects, digest_text(arena, anchors, *aspect));
        strings_sort(&aspects);
        json_add_text(arena, entry, "rule", finding->rule);
        json_add_text(arena, entry, "message",
                      mask(context, anchors_relative(arena, anchors, finding->message)));
        json_add_text(arena, entry, "fingerprint", finding->fingerprint);
        json_add_text(arena, entry, "wording", digest_text(arena, anchors, finding->wording));
        json_add_texts(arena, entry, "aspects", &aspects);
    }
    return json_print(arena, root);
}
