#include "rules/engine.h"

#include "rules/log_causes.h"
#include "rules/requirements.h"

struct engine {
    struct arena *arena;
    const struct rulebook *book;
    struct facts *facts;
    const struct provider *provider;
    struct matcher matcher;
    struct diagnosis *diagnosis;
    struct map tried_lookups;
    struct rules silenced; /* by a negation over what was not seen */
};

/* Some kinds are derived from what earlier rules found, so their own rules come later. */
enum stage { STAGE_OBSERVED, STAGE_REQUIREMENTS, STAGE_LOG };

static enum stage stage_of(const struct rule *rule) {
    const struct kind_set *needs = &rule->pattern.needs;
    if (kinds_have(needs, KIND_other_problem) || kinds_have(needs, KIND_unexplained_log))
        return STAGE_LOG;
    if (kinds_have(needs, KIND_requirement) || kinds_have(&rule->pattern.negates, KIND_requirement))
        return STAGE_REQUIREMENTS;
    return STAGE_OBSERVED;
}

static struct kind_set kinds_relied_on(const struct rule *rule) {
    struct kind_set kinds = rule->pattern.needs;
    kinds_each (kind, &rule->pattern.negates)
        kinds_add(&kinds, kind);
    return kinds;
}

/* A rule applies when the question is about its topics. General kinds go with any topic, so theirs
 * count only in a rule that has no others. */
static bool applies(const struct facts *facts, const struct kind_set *kinds) {
    topic_set own = 0, general = 0;
    kinds_each (id, kinds) {
        const struct kind *kind = schema_kind(id);
        if (kind->is_general)
            general |= UINT64_C(1) << kind->topic;
        else if (facts->coverage[id] == COVERAGE_UNASKED)
            return false;
        else
            own |= UINT64_C(1) << kind->topic;
    }
    topic_set topics = own ? own : general;
    return (facts->topics & topics) == topics;
}

/* Most rules are ruled out here, before they are even parsed. */
static bool has_needed_facts(const struct facts *facts, const struct rule *rule) {
    kinds_each (kind, &rule->pattern.needs) {
        bool may_yet_come =
            schema_kind(kind)->shape.fields[0].is_key || facts->coverage[kind] == COVERAGE_UNASKED;
        if (!may_yet_come && !facts_first(facts, kind))
            return false;
    }
    return true;
}

static void collect_general(struct engine *engine, const struct kind_set *kinds) {
    kinds_each (kind, kinds) {
        if (!engine->provider || !schema_kind(kind)->is_general ||
            engine->facts->coverage[kind] != COVERAGE_UNASKED)
            continue;
        engine->provider->collect_kind(engine->provider->context, kind);
        engine->matcher = matcher_new(engine->arena, engine->facts);
    }
}

static bool any_has_coverage(const struct facts *facts, const struct kind_set *kinds,
                             enum coverage coverage) {
    kinds_each (kind, kinds)
        if (facts->coverage[kind] == coverage)
            return true;
    return false;
}

static void leave_unsure(struct engine *engine, const struct rule *rule, struct not_checked entry) {
    vec_push(engine->arena, &entry.rules, rule->id);
    vec_push(engine->arena, &engine->diagnosis->not_checked, entry);
    vec_push(engine->arena, &engine->diagnosis->unsure_rules, rule->id);
}

/* The built-in rules that an old snapshot cannot serve are many, so they share one entry. */
static void leave_unrecorded(struct engine *engine, const struct rule *rule) {
    static const char WHY[] = "the snapshot is older than the facts that it needs";
    static const char BUILT_IN[] = "what this release has learnt to check";
    vec_each (entry, &engine->diagnosis->not_checked) {
        if (!rule->builtin || !str_equal(entry->what, BUILT_IN))
            continue;
        vec_push(engine->arena, &entry->rules, rule->id);
        vec_push(engine->arena, &engine->diagnosis->unsure_rules, rule->id);
        return;
    }
    const char *own = str_format(engine->arena, "the rule %s", rule->id);
    leave_unsure(engine, rule,
                 (struct not_checked){.what = rule->builtin ? BUILT_IN : own, .why = WHY});
}

static const char *describe_lookup(struct arena *arena, const struct lookup *lookup) {
    if (lookup->keys[1])
        return str_format(arena, "%s in %s", lookup->keys[1], lookup->keys[0]);
    return lookup->keys[0];
}

/* Returns whether anything was looked up that had not been tried before. */
static bool look_up_unanswered(struct engine *engine) {
    bool tried_any = false;
    vec_each (lookup, &engine->matcher.unanswered) {
        const char *key = str_format(engine->arena, "%d %s", lookup->kind,
                                     describe_lookup(engine->arena, lookup));
        if (!engine->provider || !map_mark(&engine->tried_lookups, key))
            continue;
        engine->provider->look_up(engine->provider->context, lookup);
        tried_any = true;
    }
    if (tried_any)
        engine->matcher = matcher_new(engine->arena, engine->facts);
    return tried_any;
}

/* Each round can reach further clauses, and so name further things to look up. */
static struct rows match_rule(struct engine *engine, const struct rule *rule) {
    struct rows rows;
    bool is_whole;
    do {
        rows = (struct rows){0};
        is_whole = matcher_run(&engine->matcher, &rule->pattern, &rows);
    } while (look_up_unanswered(engine));
    if (!is_whole)
        leave_unsure(
            engine, rule,
            (struct not_checked){.what = str_format(engine->arena, "the rest of rule %s", rule->id),
                                 .why = "its join is larger than the limit",
                                 .weight = GAP_UNJUDGED});
    vec_each (lookup, &engine->matcher.unanswered) {
        bool is_negated = kinds_have(&rule->pattern.negates, lookup->kind);
        if (!is_negated && !kinds_have(&rule->pattern.needs, lookup->kind))
            continue;
        leave_unsure(engine, rule,
                     (struct not_checked){.what = describe_lookup(engine->arena, lookup),
                                          .why = engine->provider
                                                     ? "it cannot be read"
                                                     : "the snapshot does not hold it"});
        if (!is_negated)
            return rows;
        vec_push(engine->arena, &engine->silenced, rule);
        return (struct rows){0};
    }
    return rows;
}

static void judge_rule(struct engine *engine, const struct rule *rule,
                       struct matched_rules *matched) {
    struct arena *arena = engine->arena;
    const struct facts *facts = engine->facts;
    const struct kind_set kinds = kinds_relied_on(rule);
    if (!applies(facts, &kinds))
        return;
    bool may_match =
        has_needed_facts(facts, rule) &&
        rulebook_open(engine->book, rule, &(struct error){.arena = engine->book->arena});
    /* Inventories cost system calls, which a rule about another kind of machine need not spend. */
    may_match = may_match && !matcher_fails_at_once(&engine->matcher, &rule->pattern);
    if (may_match) {
        collect_general(engine, &kinds);
        collect_general(engine, &rule->pattern.may_use);
    }
    bool is_unsure = any_has_coverage(facts, &kinds, COVERAGE_PARTIAL);
    struct diagnosis *diagnosis = engine->diagnosis;
    struct strings *list = is_unsure ? &diagnosis->unsure_rules : &diagnosis->judged_rules;
    vec_push(arena, list, rule->id);
    if (!may_match)
        return;
    if (any_has_coverage(facts, &kinds, COVERAGE_UNASKED)) {
        leave_unrecorded(engine, rule);
        return;
    }
    /* Unknown is not absent. */
    if (any_has_coverage(facts, &rule->pattern.negates, COVERAGE_PARTIAL)) {
        vec_push(arena, &engine->silenced, rule);
        return;
    }
    struct rows rows = match_rule(engine, rule);
    if (rows.count)
        vec_push(arena, matched, hits_group(arena, rule, &rows));
}

static void judge_stage(struct engine *engine, enum stage stage, struct matched_rules *matched) {
    engine->matcher = matcher_new(engine->arena, engine->facts);
    vec_each (rule, &engine->book->rules)
        if (stage_of(*rule) == stage)
            judge_rule(engine, *rule, matched);
}

/* Each gap comes with the rules that it may have silenced. */
static void list_gaps(struct engine *engine) {
    struct diagnosis *diagnosis = engine->diagnosis;
    const struct diagnosis earlier = *diagnosis;
    diagnosis->not_checked = (__typeof__(diagnosis->not_checked)){0};
    vec_each (gap, &engine->facts->gaps) {
        struct not_checked entry = {.what = gap->what, .why = gap->why, .weight = gap->weight};
        vec_each (id, &diagnosis->unsure_rules) {
            const struct kind_set kinds = kinds_relied_on(rulebook_find(engine->book, *id));
            if (kinds_overlap(&kinds, &gap->kinds))
                vec_push(engine->arena, &entry.rules, *id);
        }
        vec_push(engine->arena, &diagnosis->not_checked, entry);
    }
    vec_each (entry, &earlier.not_checked)
        vec_push(engine->arena, &diagnosis->not_checked, *entry);
}

static void judge_log(struct engine *engine) {
    struct matched_rules matched = {0};
    log_causes_select(engine->arena, engine->book, engine->facts, engine->diagnosis);
    judge_stage(engine, STAGE_LOG, &matched);
    const struct findings findings = hits_to_findings(engine->arena, engine->facts, &matched);
    vec_each (finding, &findings)
        vec_push(engine->arena, &engine->diagnosis->findings, *finding);
    diagnosis_rank(engine->diagnosis);
}

struct diagnosis *engine_diagnose(struct arena *arena, const struct rulebook *book,
                                  struct facts *facts, const struct provider *provider) {
    struct engine engine = {.arena = arena,
                            .book = book,
                            .facts = facts,
                            .provider = provider,
                            .diagnosis = ARENA_NEW(arena, struct diagnosis),
                            .tried_lookups.arena = arena};
    struct matched_rules matched = {0};
    judge_stage(&engine, STAGE_OBSERVED, &matched);
    requirements_derive(arena, facts, &matched, &engine.silenced);
    judge_stage(&engine, STAGE_REQUIREMENTS, &matched);
    engine.diagnosis->findings = hits_to_findings(arena, facts, &matched);
    judge_log(&engine);
    list_gaps(&engine);
    return engine.diagnosis;
}
