#include "snapshot/grouping.h"

#include "base/path.h"
#include "snapshot/hostlist.h"

enum { LIKELY_WEIGHT = 70, MOST_DETAILED = 200, MOST_IN_SUMMARY = 3, LONGEST_IN_SUMMARY = 40 };

struct change {
    const char *what, *before, *after;
    int64_t weight;
};

struct changes {
    struct change *items;
    size_t count, capacity;
};

struct grouping *grouping_new(struct arena *arena, const struct tables *tables) {
    struct grouping *grouping = ARENA_NEW(arena, struct grouping);
    grouping->arena = arena;
    grouping->tables = tables;
    grouping->groups_by_key = grouping->hosts = grouping->nodes_by_host =
        (struct map){.arena = arena};
    return grouping;
}

static const char *copy_text(const void *arena, const char *text) {
    return str_copy((struct arena *)arena, text);
}

static void add_rank(struct grouping *grouping, struct arena *scratch, const char *host,
                     struct fact_job_rank rank) {
    const char *key = str_format(scratch, "%s %s", host, rank.job ? rank.job : "");
    struct ranks *ranks = map_get(&grouping->nodes_by_host, key);
    if (!ranks) {
        map_put(&grouping->nodes_by_host, key, ranks = ARENA_NEW(grouping->arena, struct ranks));
        ranks->host = host;
        vec_push(grouping->arena, &grouping->nodes, ranks);
    }
    record_map_texts(grouping->arena, &rank.record, copy_text, grouping->arena);
    vec_push(grouping->arena, &ranks->all, rank);
}

void grouping_add(struct grouping *grouping, struct arena *scratch, const char *file,
                  const struct snapshot *snapshot) {
    struct arena *arena = grouping->arena;
    struct profile profile = profile_of(scratch, grouping->tables, snapshot);
    const char *key = profile_key(scratch, &profile);
    struct group *group = map_get(&grouping->groups_by_key, key);
    if (!group) {
        map_put(&grouping->groups_by_key, key, group = ARENA_NEW(arena, struct group));
        group->first = grouping->files.count;
        vec_each (trait, &profile)
            vec_push(arena, &group->profile,
                     (struct trait){str_copy(arena, trait->what), str_copy(arena, trait->value),
                                    trait->weight});
        vec_push(arena, &grouping->groups, group);
    }
    const struct fact_node *node = facts_first(snapshot->facts, KIND_node);
    const struct fact_job_rank *rank = facts_first(snapshot->facts, KIND_job_rank);
    const char *stem = str_replace(scratch, path_base(file), ".json", ""),
               *host = node ? node->host : NULL;
    /* A file goes by its own name when its host is masked, or has been seen on another day. */
    bool by_host = host && *host != '[' && (map_mark(&grouping->hosts, host) || rank);
    const char *name = str_copy(arena, by_host ? host : stem);
    vec_push(arena, &group->names, name);
    vec_push(arena, &grouping->files, file);
    if (rank && by_host)
        add_rank(grouping, scratch, name, *rank);
}

static int by_weight(const void *a, const void *b) {
    const struct change *left = a, *right = b;
    return left->weight != right->weight ? (left->weight < right->weight ? 1 : -1)
                                         : strcmp(left->what, right->what);
}

static struct changes compare(struct arena *arena, const struct profile *usual,
                              const struct profile *odd) {
    struct changes changes = {0};
    for (size_t i = 0, j = 0; i < usual->count || j < odd->count;) {
        int order = i == usual->count ? 1
                    : j == odd->count ? -1
                                      : strcmp(usual->items[i].what, odd->items[j].what);
        const struct trait *before = order <= 0 ? &usual->items[i++] : NULL,
                           *after = order >= 0 ? &odd->items[j++] : NULL;
        const struct trait *either = before ? before : after;
        if (either && (order || !str_equal(before->value, after->value)))
            vec_push(arena, &changes,
                     (struct change){either->what, before ? before->value : NULL,
                                     after ? after->value : NULL, either->weight});
    }
    vec_sort(&changes, by_weight);
    return changes;
}

static const char *only_in(struct arena *arena, const char *list, const char *other,
                           const char *verb) {
    struct strings entries = str_split(arena, list, ":"), others = str_split(arena, other, ":"),
                   extra = {0};
    struct map present = {.arena = arena};
    vec_each (entry, &others)
        map_mark(&present, *entry);
    vec_each (entry, &entries)
        if (!map_get(&present, *entry))
            vec_push(arena, &extra, **entry ? *entry : "an empty entry");
    return extra.count ? str_format(arena, "%s %s", verb, strings_join(arena, &extra, ", ")) : NULL;
}

static const char *describe(struct arena *arena, const struct change *change) {
    if (!change->before || !change->after)
        return change->after ? str_format(arena, "%s (new)", change->after)
                             : str_format(arena, "gone (was %s)", change->before);
    if (!str_ends(change->what, "PATH") ||
        (!strchr(change->before, ':') && !strchr(change->after, ':')))
        return str_format(arena, "%s (was %s)", change->after, change->before);
    const char *gains = only_in(arena, change->after, change->before, "gains"),
               *loses = only_in(arena, change->before, change->after, "loses");
    return gains && loses ? str_format(arena, "%s; %s", gains, loses)
           : gains || loses
               ? (gains ? gains : loses)
               : str_format(arena, "the same entries in another order: %s", change->after);
}

static const char *in_brief(struct arena *arena, const struct change *change) {
    if (!change->after)
        return str_format(arena, "no %s", change->what);
    if (str_starts(change->what, "GPUs"))
        return str_format(arena, "%s %s", change->after,
                          str_equal(change->after, "1")
                              ? str_replace(arena, change->what, "GPUs", "GPU")
                              : change->what);
    if (str_starts(change->what, "error ") || str_starts(change->what, "warning "))
        return str_format(arena, "the %s", change->what);
    return strlen(change->after) <= LONGEST_IN_SUMMARY
               ? str_format(arena, "%s %s", change->what, change->after)
               : str_format(arena, "%s %s", change->before ? "another" : "a new", change->what);
}

/* Names the likely culprits, and each new value once: a driver's version is in several facts. */
static const char *summarise(struct arena *arena, const struct changes *changes) {
    struct strings parts = {0}, values = {0};
    bool has_likely = changes->count && changes->items[0].weight >= LIKELY_WEIGHT;
    vec_each (change, changes)
        if (parts.count < MOST_IN_SUMMARY && (!has_likely || change->weight >= LIKELY_WEIGHT) &&
            (!change->after || strings_add_unique(arena, &values, change->after)))
            vec_push(arena, &parts, in_brief(arena, change));
    const char *last = parts.count > 1 ? parts.items[--parts.count] : NULL;
    return str_format(arena, "%s%s%s", strings_join(arena, &parts, ", "), last ? " and " : "",
                      last ? last : "");
}

static int largest_first(const void *a, const void *b) {
    const struct group *left = *(struct group *const *)a, *right = *(struct group *const *)b;
    return left->names.count != right->names.count
               ? (left->names.count < right->names.count ? 1 : -1)
               : (left->first > right->first) - (left->first < right->first);
}

void grouping_conclude(struct grouping *grouping, struct facts *facts) {
    struct arena *arena = grouping->arena;
    const char *usual_names = NULL;
    vec_sort(&grouping->groups, largest_first);
    for (size_t i = 0; i < grouping->groups.count; i++) {
        const struct group *group = grouping->groups.items[i];
        size_t size = 1;
        const char *names = grouping->files.count == 2 && grouping->groups.count == 2
                                ? grouping->files.items[group->first]
                                : hostlist_fold(arena, &group->names, &size);
        if (!i)
            usual_names =
                size > 1 ? str_format(arena, "the %zu nodes that are alike", size) : names;
        struct changes changes =
            i <= MOST_DETAILED
                ? compare(arena, &grouping->groups.items[0]->profile, &group->profile)
                : (struct changes){0};
        FACT_ADD(facts, snapshot_group, .number = (int64_t)i + 1, .names = names,
                 .size = (int64_t)size, .usual = !i, .usual_names = usual_names,
                 .summary = changes.count ? summarise(arena, &changes) : NULL);
        vec_each (change, &changes)
            FACT_ADD(facts, difference, .group = (int64_t)i + 1, .what = change->what,
                     .before = change->before, .after = change->after,
                     .change = describe(arena, change), .likely = change->weight >= LIKELY_WEIGHT);
    }
    if (grouping->groups.count > MOST_DETAILED + 1)
        facts_not_checked(facts, "how the smallest groups differ",
                          "only 200 are compared in detail");
    grouping_find_piles(grouping, facts);
    facts_cover(facts, SOURCE_snapshots);
}
