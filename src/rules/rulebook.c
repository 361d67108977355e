#include "rules/rulebook.h"

#include "rules/builtin.h"

struct rule_files rulebook_builtin_files(struct arena *arena, enum rule_detail detail) {
    struct rule_files files = {0};
    for (size_t i = 0; i < BUILTIN_FILE_COUNT; i++) {
        const struct builtin_file *file = &BUILTIN_FILES[i];
        const char *text = detail == RULES_BARE ? file->bare : file->with_examples;
        vec_push(arena, &files, (struct rule_file){file->name, text, strlen(text)});
    }
    return files;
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

void rulebook_add(struct arena *arena, struct rulebook *book, const struct rule_files *files,
                  struct strings *problems) {
    struct error error = {.arena = arena};
    /* Tables go first, since rules are checked against their columns. */
    const cJSON **rule_documents = arena_array(arena, files->count, sizeof(cJSON *));
    vec_each (file, files) {
        const cJSON *document = json_parse(arena, file->text, file->length, &error);
        if (document && !json_get(document, "table"))
            rule_documents[file - files->items] = document;
        else if (!document || !tables_add(arena, &book->tables, document, &error))
            note_problem(problems, file->name, &error);
    }

    struct rulebook merged = {.tables = book->tables};
    struct map added = {.arena = arena};
    vec_each (file, files) {
        const cJSON *document = rule_documents[file - files->items];
        struct rule *rule = document ? rule_parse(arena, &book->tables, document, &error) : NULL;
        const struct rule *twin = rule ? map_get(&added, rule->id) : NULL;
        if (twin)
            error_record(&error, "id: %s is already used by %s", rule->id, twin->file);
        if (rule && !twin) {
            rule->file = file->name;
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

    vec_each (rule, &book->rules) {
        vec_each (entry, &(*rule)->supersedes) {
            if (map_get(&added, (*rule)->id) && !check_supersession(book, *rule, entry, &error)) {
                json_fail_at(&error, "supersedes", (size_t)(entry - (*rule)->supersedes.items));
                note_problem(problems, (*rule)->file, &error);
            }
        }
    }
}
