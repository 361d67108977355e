/* A build step: embed OUTPUT.c ROOT FILE... validates the rule files under ROOT and writes them as
 * C strings, compact, and both with and without their examples. */
#include "base/buffer.h"
#include "rules/rulebook.h"
#include "sys/fs.h"

#include <errno.h>
#include <stdio.h>

/* One C literal that holds many strings. */
struct pool {
    struct buffer code;
    size_t size;
};

struct output {
    struct buffer files;
    struct pool names, bare, with_examples;
};

/* Returns its offset. */
static size_t add_string(struct pool *pool, const char *text) {
    size_t offset = pool->size;
    buffer_add(&pool->code, "    \"");
    for (const char *at = text; *at; at++) {
        /* A question mark could start a trigraph. */
        if (strchr("\"\\?", *at))
            buffer_add_char(&pool->code, '\\');
        buffer_add_char(&pool->code, *at);
    }
    buffer_add(&pool->code, "\\0\"\n");
    pool->size += strlen(text) + 1;
    return offset;
}

static size_t add_json(struct pool *pool, const cJSON *document) {
    char *text = arena_require(cJSON_PrintUnformatted(document));
    size_t offset = add_string(pool, text);
    cJSON_free(text);
    return offset;
}

static void add_document(struct output *output, const char *file, const char *id,
                         const cJSON *document) {
    cJSON *bare = arena_require(cJSON_Duplicate(document, true));
    cJSON_DeleteItemFromObjectCaseSensitive(bare, "examples");
    bool is_table = json_get(document, "table") != NULL;
    buffer_format(&output->files, "    {%zu", add_string(&output->names, file));
    buffer_format(&output->files, ", %zu", add_string(&output->names, id));
    buffer_format(&output->files, ", %zu", add_json(&output->bare, bare));
    buffer_format(&output->files, ", %zu",
                  is_table ? 0 : add_json(&output->with_examples, document));
    cJSON_Delete(bare);
}

static void add_kinds(struct buffer *code, const struct kind_set *kinds) {
    buffer_add(code, ", {{");
    for (size_t i = 0; i < COUNT_OF(kinds->words); i++)
        buffer_format(code, "%juU, ", (uintmax_t)kinds->words[i]);
    buffer_add(code, "}}");
}

static void add_rule(struct output *output, const struct rule *rule) {
    struct buffer *code = &output->files;
    add_document(output, rule->file, rule->id, rule->document);
    buffer_format(code, ", false, %d", rule->symptoms.count > 0);
    add_kinds(code, &rule->pattern.needs);
    add_kinds(code, &rule->pattern.negates);
    buffer_add(code, "},\n");
}

static bool is_part(const cJSON *document) {
    return json_get(document, "table") && !json_get(document, "columns");
}

/* A long table may have its rows in several files, which follow it in the order of their names. A
 * row's example is for the tests. */
static void append_parts(const cJSON *table, cJSON *const *documents, size_t count) {
    cJSON *rows = cJSON_GetObjectItemCaseSensitive(table, "rows");
    for (size_t i = 0; i < count; i++) {
        if (!is_part(documents[i]) ||
            !cJSON_Compare(json_get(documents[i], "table"), json_get(table, "table"), true))
            continue;
        const cJSON *row;
        cJSON_ArrayForEach (row, json_get(documents[i], "rows")) {
            cJSON *copy = arena_require(cJSON_Duplicate(row, true));
            cJSON_DeleteItemFromObjectCaseSensitive(copy, "example");
            cJSON_AddItemToArray(rows, copy);
        }
    }
}

static void add_tables(struct output *output, const struct rule_files *files, struct error *error) {
    struct buffer *code = &output->files;
    cJSON **documents = arena_array(code->arena, files->count, sizeof(cJSON *));
    for (size_t i = 0; i < files->count; i++)
        documents[i] =
            (cJSON *)json_parse(code->arena, files->items[i].text, files->items[i].length, error);
    for (size_t i = 0; i < files->count; i++) {
        const char *name = cJSON_GetStringValue(json_get(documents[i], "table"));
        if (!name || is_part(documents[i]))
            continue;
        cJSON *table = arena_require(cJSON_Duplicate(documents[i], true));
        append_parts(table, documents, files->count);
        cJSON_DeleteItemFromObjectCaseSensitive(table, "sources");
        add_document(output, files->items[i].name, name, table);
        buffer_add(code, ", true, false, {{0}}, {{0}}},\n");
        cJSON_Delete(table);
    }
}

static const char *source_text(struct arena *arena, struct output *output) {
    return str_format(arena,
                      "#include \"rules/builtin.h\"\n\n"
                      "static const struct builtin_file FILES[] = {\n%s};\n"
                      "const struct builtins BUILTINS = {FILES, COUNT_OF(FILES),\n%s,\n%s,\n%s};\n",
                      buffer_text(&output->files), buffer_text(&output->names.code),
                      buffer_text(&output->bare.code), buffer_text(&output->with_examples.code));
}

static bool embed(struct arena *arena, int argc, char **argv, struct error *error) {
    if (argc < 4)
        return error_set(error, "usage: embed OUTPUT.c ROOT FILE...");
    struct rule_files files = {0};
    struct strings problems = {0};
    for (int i = 3; i < argc; i++) {
        struct bytes text = fs_read(fs_new(arena), arena, path_join(arena, argv[2], argv[i]));
        if (!text.data)
            return error_set(error, "%s: %s", argv[i], strerror(errno));
        vec_push(arena, &files, (struct rule_file){argv[i], (const char *)text.data, text.size});
    }
    struct rulebook *book = rulebook_new(arena, NULL, RULES_BARE);
    rulebook_add(book, &files, &problems);
    if (problems.count)
        return error_set(error, "%s", strings_join(arena, &problems, "\n"));

    const struct buffer empty = {.arena = arena};
    struct output output = {empty, {empty, 0}, {empty, 0}, {empty, 0}};
    add_tables(&output, &files, error);
    vec_each (rule, &book->rules)
        add_rule(&output, *rule);

    FILE *file = fopen(argv[1], "w");
    bool written = file && fputs(source_text(arena, &output), file) != EOF;
    return (file && fclose(file) == 0 && written) ||
           error_set(error, "%s: %s", argv[1], strerror(errno));
}

int main(int argc, char **argv) {
    struct error error = {.arena = arena_new()};
    bool done = embed(error.arena, argc, argv, &error);
    if (!done)
        fprintf(stderr, "error: %s\n", error.message);
    arena_free(error.arena);
    return !done;
}
