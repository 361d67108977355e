/* Ranks that all end up on one device. No rank can see that alone, but their snapshots together do.
 */
#include "snapshot/grouping.h"
#include "snapshot/hostlist.h"

struct pile {
    struct fact_rank_pile fact;
    struct strings hosts;
};

/* The ranks that one job has on one node. */
struct ranks {
    const char *host;
    VEC(struct fact_job_rank) all;
};

struct jobs {
    struct ranks **items;
    size_t count, capacity;
};

static struct jobs list_jobs(const struct grouping *grouping, struct facts *facts) {
    struct arena *arena = grouping->arena;
    struct jobs jobs = {0};
    struct map by_key = {.arena = arena};
    vec_each (each, &grouping->members) {
        const struct member *member = *each;
        if (member->rank && member->host->is_unknown)
            facts_not_checked(
                facts, "whether ranks share a device",
                "snapshots taken with --redact do not say which ranks share a node; redact the diff instead");
        if (!member->rank || member->host->is_unknown)
            continue;
        const char *key = str_format(arena, "%s %s", member->host->full_name,
                                     member->rank->job ? member->rank->job : "");
        struct ranks *ranks = map_get(&by_key, key);
        if (!ranks) {
            map_put(&by_key, key, ranks = ARENA_NEW(arena, struct ranks));
            ranks->host = member->host->name;
            vec_push(arena, &jobs, ranks);
        }
        vec_push(arena, &ranks->all, *member->rank);
    }
    return jobs;
}

/* A rank that sees several devices takes the first, unless the program chooses. */
static bool find_pile(struct arena *arena, const struct ranks *ranks, struct fact_rank_pile *pile) {
    struct map users = {.arena = arena}, counted = {.arena = arena}, visible = {.arena = arena};
    const struct strings *largest = NULL;
    int64_t units = 0;
    vec_each (rank, &ranks->all) {
        const char *local = str_format(arena, "%jd", (intmax_t)rank->local_rank);
        if (!rank->devices.count || !map_mark(&counted, local))
            continue;
        struct strings *sharing = map_get(&users, rank->devices.items[0]);
        if (!sharing)
            map_put(&users, rank->devices.items[0], sharing = ARENA_NEW(arena, struct strings));
        vec_push(arena, sharing, local);
        vec_each (device, &rank->devices)
            map_mark(&visible, *device);
        units = rank->units > units ? rank->units : units;
        if (!largest || sharing->count >= largest->count) {
            largest = sharing;
            *pile = (struct fact_rank_pile){.device = rank->devices.items[0],
                                            .variable = rank->variable,
                                            .masked = rank->masked && rank->devices.count == 1};
        }
    }
    /* A mask that leaves several devices is the job's share of the node; the rest is not idle. */
    units = units && !pile->masked ? (int64_t)visible.count : units;
    /* A rank that knows of no GPU at all has only its mask to go by. */
    bool some_idle = units ? units > (int64_t)users.count : users.count == 1;
    if (!largest || largest->count < 2 || !some_idle)
        return false;
    size_t count;
    pile->ranks = str_without(arena, hostlist_fold(arena, largest, &count), "[]");
    pile->idle = units ? units - (int64_t)users.count : 0;
    return true;
}

void grouping_find_piles(const struct grouping *grouping, struct facts *facts) {
    struct arena *arena = grouping->arena;
    struct pile piles[2] = {0};
    struct jobs jobs = list_jobs(grouping, facts);
    vec_each (node, &jobs) {
        struct fact_rank_pile found = {0};
        if (!find_pile(arena, *node, &found))
            continue;
        struct pile *pile = &piles[found.masked];
        pile->fact = pile->hosts.count ? pile->fact : found;
        vec_push(arena, &pile->hosts, (*node)->host);
    }
    for (struct pile *pile = piles; pile < piles + COUNT_OF(piles); pile++) {
        size_t count;
        pile->fact.hosts = hostlist_fold(arena, &pile->hosts, &count);
        if (count)
            facts_add(facts, KIND_rank_pile, &pile->fact);
    }
}
