#include "snapshot/profile.h"

#include "base/buffer.h"
#include "base/map.h"

#include <ctype.h>

enum { GPU_COUNT_WEIGHT = 95, ERROR_WEIGHT = 98, WARNING_WEIGHT = 55 };

struct builder {
    struct arena *arena;
    const char *host, *job;
    bool is_rank; /* whose masks differ from the next rank's by design */
    struct profile profile;
};

/* UUIDs, and the names of temporary directories, hold long runs of hexadecimal digits. */
static const char *without_ids(struct arena *arena, const char *text) {
    struct buffer plain = {.arena = arena};
    while (*text) {
        bool is_gpu = str_starts(text, "GPU-") || str_starts(text, "MIG-");
        size_t run = strspn(text + (is_gpu ? 4 : 0), "0123456789abcdef-");
        bool is_uuid = run >= 36 && text[8] == '-' && text[13] == '-';
        size_t length = is_gpu && run ? run + 4 : run ? run : 1;
        if ((is_gpu && run) || is_uuid)
            buffer_add(&plain, "[uuid]");
        else
            buffer_append(&plain, text, length);
        text += length;
    }
    return buffer_text(&plain);
}

static const char *without_word(struct arena *arena, const char *text, const char *word,
                                const char *mask) {
    enum { SHORTEST = 3 };
    for (const char *at = text; word && strlen(word) >= SHORTEST && (at = strstr(at, word)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return str_replace(arena, text, word, mask);
    return text;
}

static const char *without_noise(const struct builder *builder, const char *text) {
    if (str_contains(text, "-") && strlen(text) > 5)
        text = without_ids(builder->arena, text);
    text = without_word(builder->arena, text, builder->host, "[host]");
    return strchr(text, '/') ? without_word(builder->arena, text, builder->job, "[job]") : text;
}

static void add(struct builder *builder, const char *what, const char *value, int64_t weight) {
    vec_push(builder->arena, &builder->profile,
             (struct trait){without_noise(builder, what), without_noise(builder, value), weight});
}

static const char *describe(struct arena *arena, const struct record *record,
                            const struct strings *names, const char *separator) {
    struct strings parts = {0};
    vec_each (name, names) {
        const struct field *field = shape_field(record->shape, *name);
        const char *text = field ? record_describe(arena, record, field) : NULL;
        if (text)
            vec_push(arena, &parts, text);
    }
    return parts.count ? strings_join(arena, &parts, separator) : NULL;
}

static void add_fact(struct builder *builder, const struct record *row, const struct record *fact,
                     struct map *taken) {
    struct arena *arena = builder->arena;
    const char *key = describe(arena, fact, record_list(row, "key"), " "),
               *label = record_text(row, "label");
    const char *value = describe(arena, fact, record_list(row, "fields"), ", ");
    const struct strings *only = record_list(row, "only");
    if (!value || (only->count && !(key && strings_match(only, key))))
        return;
    const char *what =
        str_trim(arena, str_format(arena, "%s %s", label ? label : "", key ? key : ""));
    /* A row for some keys comes before the row for the rest. */
    if (map_get(taken, what) != row && !map_mark(taken, what))
        return;
    map_put(taken, what, row);
    if (!builder->is_rank || !record_flag(row, "per_rank"))
        add(builder, what, value, record_number(row, "weight"));
}

static void add_gpu_counts(struct builder *builder, const struct facts *facts) {
    size_t lost = 0;
    facts_each (gpu, gpu, facts)
        lost += gpu->lost_at && !str_equal(gpu->lost_at, "mask");
    add(builder, "GPUs", str_format(builder->arena, "%zu", facts->of_kind[KIND_gpu].count),
        GPU_COUNT_WEIGHT);
    add(builder, "GPUs that cannot be used", str_format(builder->arena, "%zu", lost),
        GPU_COUNT_WEIGHT);
}

static int by_what(const void *a, const void *b) {
    const struct trait *left = a, *right = b;
    int order = strcmp(left->what, right->what);
    return order ? order : strcmp(left->value, right->value);
}

struct profile profile_of(struct arena *arena, const struct tables *tables,
                          const struct snapshot *snapshot) {
    const struct fact_node *node = facts_first(snapshot->facts, KIND_node);
    const struct fact_job_rank *rank = facts_first(snapshot->facts, KIND_job_rank);
    struct builder builder = {
        arena, node ? node->host : NULL, rank ? rank->job : NULL, rank != NULL, {0}};
    struct map taken = {.arena = arena};
    table_each (row, tables, "compared_facts") {
        const struct kind *kind =
            schema_require_kind(record_text(*row, "kind") ? record_text(*row, "kind") : "",
                                &(struct error){.arena = arena});
        for (size_t i = 0; kind && i < snapshot->facts->of_kind[kind->id].count; i++)
            add_fact(&builder, *row, snapshot->facts->of_kind[kind->id].items[i], &taken);
    }
    add_gpu_counts(&builder, snapshot->facts);
    vec_each (finding, &snapshot->findings)
        if (finding->severity != SEVERITY_NOTE)
            add(&builder,
                str_format(arena, "%s %s", SEVERITY_NAMES[finding->severity], finding->rule),
                finding->message,
                finding->severity == SEVERITY_ERROR ? ERROR_WEIGHT : WARNING_WEIGHT);
    vec_sort(&builder.profile, by_what);
    struct profile merged = {0};
    for (size_t start = 0, end; start < builder.profile.count; start = end) {
        struct trait trait = builder.profile.items[start];
        struct strings values = {0};
        for (end = start;
             end < builder.profile.count && str_equal(builder.profile.items[end].what, trait.what);
             end++)
            vec_push(arena, &values, builder.profile.items[end].value);
        trait.value = strings_join(arena, &values, "; ");
        vec_push(arena, &merged, trait);
    }
    return merged;
}

const char *profile_key(struct arena *arena, const struct profile *profile) {
    struct buffer key = {.arena = arena};
    vec_each (trait, profile) {
        each_of (part, trait->what, "\x01", trait->value, "\x02")
            buffer_add(&key, part);
    }
    return buffer_text(&key);
}
