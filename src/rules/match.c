#include "rules/match.h"

#include "base/pep440.h"
#include "base/version.h"

#include <stdio.h>

/* A backtracking search. Every step returns true to go on and false to stop. */
struct search {
    struct matcher *matcher;
    size_t variable_count, steps;
    struct value values[PATTERN_MOST_VARIABLES];
    struct rows *rows;
    bool exhausted;
};

/* The clauses still to satisfy. When they run out, `found` is set and `next` takes over; without a
 * `next`, a negation has its counter-example or the whole pattern has a row. */
struct goal {
    const struct clause *clause, *end;
    bool *found;
    const struct goal *next;
};

static bool solve(struct search *search, struct goal goal);

struct matcher matcher_new(struct arena *arena, const struct facts *facts) {
    return (struct matcher){.arena = arena, .facts = facts, .indexes.arena = arena};
}

static struct value text_value(const char *text) {
    return (struct value){text ? VALUE_TEXT : VALUE_ABSENT, {.text = text}};
}

/* A list gives each of its items in turn, and an empty one a single absent value. */
static bool field_value(const struct record *record, const struct field *field, size_t item,
                        struct value *value) {
    const void *at = record_at(record, field);
    if (field->type == FIELD_LIST) {
        const struct strings *list = at;
        *value = text_value(item < list->count ? list->items[item] : NULL);
        return item < list->count || item == 0;
    }
    if (field->type == FIELD_TEXT)
        *value = text_value(*(const char *const *)at);
    else if (field->type == FIELD_NUMBER)
        *value = (struct value){VALUE_NUMBER, {.number = *(const int64_t *)at}};
    else
        *value = (struct value){VALUE_FLAG, {.number = *(const bool *)at}};
    return item == 0;
}

static bool holds(enum comparison comparison, struct value a, struct value b) {
    if (a.type <= VALUE_ABSENT || b.type <= VALUE_ABSENT)
        return false;
    if (comparison == IS_EQ)
        return value_equal(a, b);
    if (comparison == IS_GLOB)
        return str_glob(a.text, b.text);
    if (comparison == IS_SATISFYING)
        return pep440_satisfies(a.text, b.text);
    int order = a.type == VALUE_TEXT ? version_compare(a.text, b.text)
                                     : (a.number > b.number) - (a.number < b.number);
    switch (comparison) {
    case IS_LT:
        return order < 0;
    case IS_LE:
        return order <= 0;
    case IS_GT:
        return order > 0;
    default:
        return order >= 0;
    }
}

static bool term_accepts(const struct search *search, const struct term *term,
                         enum comparison comparison, struct value value) {
    if (term->is_variable)
        return holds(comparison, value, search->values[term->variable]);
    vec_each (constant, &term->constants)
        if (constant->type == VALUE_ABSENT ? value.type <= VALUE_ABSENT
                                           : holds(comparison, value, *constant))
            return true;
    return false;
}

static bool test_passes(const struct search *search, const struct clause *clause) {
    struct value subject = search->values[clause->subject];
    if (clause->comparison == IS_NE)
        return !term_accepts(search, &clause->operand, IS_EQ, subject);
    if (clause->comparison == IS_NOT_GLOB)
        return !term_accepts(search, &clause->operand, IS_GLOB, subject);
    return term_accepts(search, &clause->operand, clause->comparison, subject);
}

/* The text that the next clause tests against the wildcard in `variable`, or NULL. A table's list
 * of wildcards is mostly followed by such a test, and few of them pass it. */
static const char *text_to_fit(const struct search *search, struct goal goal, size_t variable) {
    const struct clause *next = goal.clause + 1;
    if (next == goal.end || next->type != CLAUSE_TEST || next->comparison != IS_GLOB ||
        !next->operand.is_variable || next->operand.variable != variable)
        return NULL;
    struct value subject = search->values[next->subject];
    return subject.type == VALUE_TEXT ? subject.text : NULL;
}

static bool unify(struct search *search, const struct record *record, size_t position,
                  struct goal goal) {
    if (position == goal.clause->fields.count) {
        goal.clause++;
        return solve(search, goal);
    }
    const struct field_term *wanted = &goal.clause->fields.items[position];
    struct value *slot = &search->values[wanted->term.variable], value;
    bool binds = wanted->term.is_variable && slot->type == VALUE_UNBOUND;
    const char *text = binds && wanted->field->type == FIELD_LIST
                           ? text_to_fit(search, goal, wanted->term.variable)
                           : NULL;
    for (size_t item = 0; field_value(record, wanted->field, item, &value); item++) {
        if (!binds) {
            if (term_accepts(search, &wanted->term, IS_EQ, value))
                return unify(search, record, position + 1, goal);
            continue;
        }
        if (text && (value.type != VALUE_TEXT || !str_glob(text, value.text)))
            continue;
        *slot = value;
        bool go_on = unify(search, record, position + 1, goal);
        slot->type = VALUE_UNBOUND;
        if (!go_on)
            return false;
    }
    return true;
}

/* Records without a value are filed under the empty text; unify tells the two apart. */
static const struct map *index_of(struct matcher *matcher, const struct records *all,
                                  const struct field *field) {
    char key[32];
    snprintf(key, sizeof key, "%p", (const void *)field);
    struct map *index = map_get(&matcher->indexes, key);
    if (index)
        return index;
    index = ARENA_NEW(matcher->arena, struct map);
    index->arena = matcher->arena;
    map_put(&matcher->indexes, key, index);
    vec_each (record, all) {
        const char *text = *(const char *const *)record_at(*record, field);
        struct records *bucket = map_get(index, text ? text : "");
        if (!bucket) {
            bucket = ARENA_NEW(matcher->arena, struct records);
            map_put(index, text ? text : "", bucket);
        }
        vec_push(matcher->arena, bucket, *record);
    }
    return index;
}

/* Unbound unless the term can have just one value. */
static struct value only_value(const struct search *search, const struct term *term) {
    if (term->is_variable)
        return search->values[term->variable];
    return term->constants.count == 1 ? term->constants.items[0] : (struct value){0};
}

/* The texts that the clause gives to a field. */
static struct strings texts_of(const struct search *search, const struct clause *clause,
                               const struct field *field) {
    struct strings texts = {0};
    vec_each (wanted, &clause->fields) {
        if (wanted->field != field)
            continue;
        if (wanted->term.is_variable && search->values[wanted->term.variable].type == VALUE_TEXT)
            vec_push(search->matcher->arena, &texts, search->values[wanted->term.variable].text);
        vec_each (constant, &wanted->term.constants)
            if (constant->type == VALUE_TEXT)
                vec_push(search->matcher->arena, &texts, constant->text);
    }
    return texts;
}

static void note_if_unanswered(struct matcher *matcher, struct lookup lookup) {
    if (!facts_answer_lookup(matcher->facts, &lookup))
        vec_push(matcher->arena, &matcher->unanswered, lookup);
}

/* A kind's keys are its first fields. */
static void note_lookups(const struct search *search, const struct clause *clause) {
    const struct field *fields = clause->kind->shape.fields;
    if (!fields[0].is_key)
        return;
    struct strings firsts = texts_of(search, clause, &fields[0]);
    struct strings seconds = texts_of(search, clause, &fields[1]);
    vec_each (first, &firsts) {
        if (!fields[1].is_key) {
            note_if_unanswered(search->matcher, (struct lookup){clause->kind->id, {*first}});
            continue;
        }
        vec_each (second, &seconds)
            note_if_unanswered(search->matcher,
                               (struct lookup){clause->kind->id, {*first, *second}});
    }
}

/* The records worth trying: through an index when a text field is already known, which keeps a
 * join over hundreds of targets linear. */
static const struct records *candidates(struct search *search, const struct clause *clause) {
    enum { WORTH_INDEXING = 64 };
    static const struct records none;
    const struct records *all =
        clause->kind ? &search->matcher->facts->of_kind[clause->kind->id] : &clause->table->rows;
    const struct records *fewest = all;
    vec_each (wanted, &clause->fields) {
        struct value known = only_value(search, &wanted->term);
        if (known.type == VALUE_ABSENT)
            known = text_value("");
        if (fewest->count < WORTH_INDEXING || wanted->field->type != FIELD_TEXT ||
            known.type != VALUE_TEXT)
            continue;
        const struct records *bucket =
            map_get(index_of(search->matcher, all, wanted->field), known.text);
        if (!bucket || bucket->count < fewest->count)
            fewest = bucket ? bucket : &none;
    }
    return fewest;
}

static bool finish(struct search *search, struct goal goal) {
    if (goal.found) {
        *goal.found = true;
        return goal.next && solve(search, *goal.next);
    }
    struct arena *arena = search->matcher->arena;
    vec_push(arena, search->rows,
             arena_copy(arena, search->values, search->variable_count * sizeof(struct value)));
    search->exhausted = search->rows->count >= MATCH_MOST_ROWS;
    return !search->exhausted;
}

static bool solve(struct search *search, struct goal goal) {
    if (goal.clause == goal.end)
        return finish(search, goal);
    const struct clause *clause = goal.clause;
    struct goal rest = goal;
    rest.clause++;
    if (clause->type == CLAUSE_TEST)
        return !test_passes(search, clause) || solve(search, rest);
    if (clause->type == CLAUSE_RECORD) {
        if (clause->kind)
            note_lookups(search, clause);
        const struct records *records = candidates(search, clause);
        vec_each (record, records) {
            search->exhausted |= ++search->steps > MATCH_MOST_STEPS;
            if (search->exhausted || !unify(search, *record, 0, goal))
                return false;
        }
        return true;
    }
    bool found = false, optional = clause->type == CLAUSE_OPTIONAL;
    bool go_on =
        solve(search, (struct goal){clause->inner.items, clause->inner.items + clause->inner.count,
                                    &found, optional ? &rest : NULL});
    if (search->exhausted)
        return false;
    return found ? go_on || !optional : solve(search, rest);
}

bool matcher_run(struct matcher *matcher, const struct pattern *pattern, struct rows *rows) {
    struct search search = {
        .matcher = matcher, .variable_count = pattern->variables.count, .rows = rows};
    matcher->unanswered.count = 0;
    const struct clause *first = pattern->clauses.items;
    solve(&search, (struct goal){.clause = first, .end = first + pattern->clauses.count});
    return !search.exhausted;
}

bool matcher_fails_at_once(struct matcher *matcher, const struct pattern *pattern) {
    const struct clause *first = pattern->clauses.items;
    if (first->type != CLAUSE_RECORD || !first->kind || first->kind->is_general)
        return false;
    struct search search = {.matcher = matcher};
    bool found = false;
    solve(&search, (struct goal){first, first + 1, &found, NULL});
    return !found && !search.exhausted;
}
