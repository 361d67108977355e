/* What nodes, and groups of snapshots, are called. */
#include "base/path.h"
#include "snapshot/grouping.h"
#include "snapshot/hostlist.h"
#include "snapshot/redact.h"

struct node *grouping_host(struct grouping *grouping, const char *file,
                           const struct fact_node *fact) {
    struct arena *arena = grouping->arena;
    bool is_unknown = !fact || !fact->host || !*fact->host || *fact->host == '[';
    const char *full_name = is_unknown ? file : fact->full_name ? fact->full_name : fact->host;
    struct node *host = map_get(&grouping->hosts_by_name, full_name);
    if (host)
        return host;
    map_put(&grouping->hosts_by_name, full_name, host = ARENA_NEW(arena, struct node));
    host->name =
        is_unknown ? str_replace(arena, path_base(file), ".json", "") : str_copy(arena, fact->host);
    host->full_name = str_copy(arena, full_name);
    host->is_unknown = is_unknown;
    vec_push(arena, &grouping->hosts, host);
    return host;
}

static int by_full_name(const void *a, const void *b) {
    return strcmp((*(struct node *const *)a)->full_name, (*(struct node *const *)b)->full_name);
}

void grouping_name_hosts(struct grouping *grouping) {
    struct arena *arena = grouping->arena;
    struct map seen = {.arena = arena};
    bool ambiguous = false;
    /* The same nodes get the same stand-ins, in whatever order their files come. */
    vec_sort(&grouping->hosts, by_full_name);
    vec_each (host, &grouping->hosts)
        ambiguous |= !map_mark(&seen, (*host)->name);
    for (size_t i = 0; i < grouping->hosts.count; i++) {
        struct node *host = grouping->hosts.items[i];
        if (grouping->anonymous && !host->is_unknown)
            strings_extend(arena, &grouping->hidden_names, STRINGS(host->full_name, host->name));
        host->name = grouping->anonymous ? str_format(arena, "node%zu", i + 1)
                     : ambiguous         ? host->full_name
                                         : host->name;
    }
}

const char *grouping_mask_hosts(const struct grouping *grouping, const char *text) {
    struct redaction redaction = {.arena = grouping->arena};
    vec_each (name, &grouping->hidden_names)
        if (str_contains(text, *name))
            vec_push(grouping->arena, &redaction.hosts, *name);
    return redaction.hosts.count ? redact_text(&redaction, text) : text;
}

/* The name of a file often holds its host's. */
static const char *file_name(const struct grouping *grouping, const struct member *member) {
    for (size_t i = 0; grouping->anonymous && i < grouping->members.count; i++)
        if (grouping->members.items[i] == member)
            return str_format(grouping->arena, "snapshot %zu", i + 1);
    return member->file;
}

/* Which of a node's snapshots are in the group: by rank if that tells them apart, else by file.
 * NULL when all are. */
static const char *name_part(const struct grouping *grouping, const struct group *group,
                             const struct node *host) {
    struct arena *arena = grouping->arena;
    struct strings ranks = {0}, files = {0};
    struct map seen = {.arena = arena};
    bool by_rank = true;
    size_t count = 0;
    vec_each (member, &host->members)
        count += (*member)->group == group;
    if (count == host->members.count)
        return NULL;
    vec_each (each, &host->members) {
        const struct member *member = *each;
        const char *local =
            member->rank ? str_format(arena, "%jd", (intmax_t)member->rank->local_rank) : NULL;
        by_rank &= local && map_mark(&seen, local);
        if (member->group != group)
            continue;
        vec_push(arena, &ranks, local);
        vec_push(arena, &files, file_name(grouping, member));
    }
    return by_rank ? str_format(arena, "local rank%s %s", count > 1 ? "s" : "",
                                str_without(arena, hostlist_fold(arena, &ranks, &count), "[]"))
                   : strings_join(arena, &files, ", ");
}

const char *grouping_name_group(const struct grouping *grouping, const struct group *group,
                                bool *is_whole) {
    struct arena *arena = grouping->arena;
    struct strings parts = {0}, names = {0};
    struct map hosts_by_part = {.arena = arena}, seen = {.arena = arena};
    *is_whole = true;
    if (grouping->members.count == 2 && grouping->groups.count == 2)
        return file_name(grouping, group->members.items[0]);
    vec_each (member, &group->members) {
        if (!map_mark(&seen, (*member)->host->full_name))
            continue;
        const char *part = name_part(grouping, group, (*member)->host);
        *is_whole &= !part;
        part = part ? str_format(arena, " (%s)", part) : "";
        struct strings *hosts = map_get(&hosts_by_part, part);
        if (!hosts) {
            map_put(&hosts_by_part, part, hosts = ARENA_NEW(arena, struct strings));
            vec_push(arena, &parts, part);
        }
        vec_push(arena, hosts, (*member)->host->name);
    }
    strings_sort(&parts);
    vec_each (part, &parts) {
        size_t count;
        vec_push(arena, &names,
                 str_format(arena, "%s%s",
                            hostlist_fold(arena, map_get(&hosts_by_part, *part), &count), *part));
    }
    return strings_join(arena, &names, ", ");
}
