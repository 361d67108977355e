#include "rules/rulebook.h"

#include "facts/domain.h"
#include "rules/lint.h"

struct rulebook *rulebook_new(struct arena *arena, const struct builtins *builtins,
                              enum rule_detail detail) {
    struct rulebook *book = ARENA_NEW(arena, struct rulebook);
    book->arena = book->tables.arena = arena;
    for (size_t i = 0; builtins && i < builtins->count; i++) {
        const struct builtin_file *file = &builtins->files[i];
        const char *id = builtins->names + file->id;
        const char *bare = builtins->bare + file->bare;
        if (file->is_table) {
            tables_defer(&book->tables, id, bare);
            continue;
        }
        struct rule *rule = ARENA_NEW(arena, struct rule);
        rule->id = id;
        rule->file = builtins->names + file->name;
        rule->builtin = file;
        rule->pattern.needs = file->needs;
        rule->pattern.negates = file->negates;
        rule->unparsed =
            detail == RULES_BARE ? bare : builtins->with_examples + file->with_examples;
        vec_push(arena, &book->rules, rule);
    }
    return book;
}

bool rulebook_open(const struct rulebook *book, const struct rule *rule, struct error *error) {
    if (!rule->unparsed)
        return true;
    struct rule *parsed =
        rule_parse(book->arena, &book->tables, json_parse_own(book->arena, rule->unparsed), error);
    if (!parsed)
        return false;
    parsed->file = rule->file;
    parsed->builtin = rule->builtin;
    *(struct rule *)rule = *parsed;
    return true;
}

static int by_id(const void *a, const void *b) {
    return strcmp((*(const struct rule *const *)a)->id, (*(const struct rule *const *)b)->id);
}

const struct rule *rulebook_find(const struct rulebook *book, const char *id) {
    const struct rule wanted = {.id = id}, *key = &wanted;
    const struct rule **found =
        book->rules.count ? bsearch(&key, book->rules.items, book->rules.count, sizeof key, by_id)
                          : NULL;
    return found ? *found : NULL;
}

static bool check_supersession(const struct rulebook *book, const struct rule *rule,
                               const struct supersession *entry, struct error *error) {
    bool names_a_rule = false;
    size_t variable;
    vec_each (other, &book->rules) {
        if (*other == rule || !str_glob((*other)->id, entry->rules))
            continue;
        names_a_rule = true;
        /* A wildcard simply passes over the rules that lack one of the variables. */
        vec_each (name, &entry->same)
            if (str_equal((*other)->id, entry->rules) &&
                !pattern_variable(&(*other)->pattern, *name, &variable, NULL))
                return error_set(error, "same: %s has no variable '%s'", entry->rules, *name);
    }
    return names_a_rule || error_set(error, "rule: no other rule is called '%s'", entry->rules);
}

static void note_problem(struct strings *problems, const char *file, const struct error *error) {
    vec_push(error->arena, problems, str_format(error->arena, "%s: %s", file, error->message));
}

void rulebook_open_all(const struct rulebook *book, struct strings *problems) {
    struct error error = {.arena = book->arena};
    vec_each (rule, &book->rules)
        if (!rulebook_open(book, *rule, &error))
            note_problem(problems, str_format(book->arena, "the built-in rule %s", (*rule)->id),
                         &error);
}

/* This one table names facts and their fields, and a misspelt one would compare nothing. */
static bool check_compared_facts(const struct tables *tables, const cJSON *document,
                                 struct error *error) {
    if (!str_equal(cJSON_GetStringValue(json_get(document, "table")), "compared_facts"))
        return true;
    table_each (row, tables, "compared_facts") {
        const char *name = record_text(*row, "kind"), *id = record_text(*row, "id");
        const struct kind *kind = schema_require_kind(name ? name : "", error);
        if (!kind)
            return error_set(error, "rows: %s: kind: %s", id, error->message);
        vec_each (field, record_list(*row, "fields"))
            if (!shape_field(&kind->shape, *field))
                return error_set(error, "rows: %s: fields: %s has no field '%s'", id, name, *field);
    }
    return true;
}

static void lint_table(struct rulebook *book, const char *file, const cJSON *document) {
    const struct table *table =
        tables_find(&book->tables, cJSON_GetStringValue(json_get(document, "table")));
    struct error error = {.arena = book->arena};
    const cJSON *json;
    cJSON_ArrayForEach (json, json_get(document, "rows")) {
        const struct record *row = record_from_json(book->arena, &table->shape, json, NULL, &error);
        if (row && !domain_allows_record(&book->tables, row, &error))
            vec_push(book->arena, &book->flaws,
                     str_format(book->arena, "%s: rows: %s", file, error.message));
    }
}

void rulebook_add(struct rulebook *book, const struct rule_files *files, struct strings *problems) {
    struct arena *arena = book->arena;
    struct error error = {.arena = arena};
    /* Tables go first, since rules are checked against their columns. */
    const cJSON **rule_documents = arena_array(arena, files->count, sizeof(cJSON *));
    vec_each (file, files) {
        const cJSON *document = json_parse(arena, file->text, file->length, &error);
        if (document && !json_get(document, "table"))
            rule_documents[file - files->items] = document;
        else if (!document || !tables_add(&book->tables, document, &error) ||
                 !check_compared_facts(&book->tables, document, &error))
            note_problem(problems, file->name, &error);
        else
            lint_table(book, file->name, document);
    }

    struct rulebook merged = {arena, book->tables, .flaws = book->flaws};
    struct map added = {.arena = arena};
    vec_each (file, files) {
        const cJSON *document = rule_documents[file - files->items];
        struct rule *rule = document ? rule_parse(arena, &book->tables, document, &error) : NULL;
        const struct rule *twin = rule ? map_get(&added, rule->id) : NULL;
        if (twin)
            error_record(&error, "id: %s is already used by %s", rule->id, twin->file);
        if (rule && !twin) {
            rule->file = file->name;
            lint_rule(arena, &book->tables, rule, &merged.flaws);
            map_put(&added, rule->id, rule);
            vec_push(arena, &merged.rules, rule);
        } else if (document) {
            note_problem(problems, file->name, &error);
        }
    }
    vec_each (rule, &book->rules)
        if (!map_get(&added, (*rule)->id))
            vec_push(arena, &merged.rules, *rule);
    vec_sort(&merged.rules, by_id);
    *book = merged;
    rulebook_open_all(book, problems);

    vec_each (rule, &book->rules) {
        vec_each (entry, &(*rule)->supersedes) {
            if (map_get(&added, (*rule)->id) && !check_supersession(book, *rule, entry, &error)) {
                json_fail_at(&error, "supersedes", (size_t)(entry - (*rule)->supersedes.items));
                note_problem(problems, (*rule)->file, &error);
            }
        }
    }
}
