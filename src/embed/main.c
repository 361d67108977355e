/* A build step: embed OUTPUT.c ROOT FILE... writes the rule files under ROOT as C strings, compact,
 * and both with and without their examples. */
#include "base/buffer.h"
#include "base/json.h"
#include "sys/fs.h"

#include <errno.h>
#include <stdio.h>

static void add_literal(struct buffer *code, const cJSON *document) {
    char *text = arena_require(cJSON_PrintUnformatted(document));
    buffer_add(code, ",\n     \"");
    for (const char *at = text; *at; at++) {
        /* A question mark could start a trigraph. */
        if (strchr("\"\\?", *at))
            buffer_add_char(code, '\\');
        buffer_add_char(code, *at);
    }
    buffer_add_char(code, '"');
    cJSON_free(text);
}

static bool add_file(struct buffer *code, const char *root, const char *name, struct error *error) {
    struct arena *arena = code->arena;
    struct bytes text = fs_read(fs_new(arena), arena, path_join(arena, root, name));
    if (!text.data)
        return error_set(error, "%s: %s", name, strerror(errno));
    const cJSON *whole = json_parse(arena, (const char *)text.data, text.size, error);
    if (!whole)
        return error_wrap(error, name);
    cJSON *bare = arena_require(cJSON_Duplicate(whole, true));
    cJSON_DeleteItemFromObjectCaseSensitive(bare, "examples");
    buffer_format(code, "    {\"%s\"", name);
    add_literal(code, bare);
    add_literal(code, whole);
    buffer_add(code, "},\n");
    cJSON_Delete(bare);
    return true;
}

static bool embed(struct arena *arena, int argc, char **argv, struct error *error) {
    if (argc < 4)
        return error_set(error, "usage: embed OUTPUT.c ROOT FILE...");
    struct buffer code = {.arena = arena};
    buffer_add(&code,
               "#include \"rules/builtin.h\"\n\nconst struct builtin_file BUILTIN_FILES[] = {\n");
    for (int i = 3; i < argc; i++)
        if (!add_file(&code, argv[2], argv[i], error))
            return false;
    buffer_format(&code, "};\nconst size_t BUILTIN_FILE_COUNT = %d;\n", argc - 3);

    FILE *output = fopen(argv[1], "w");
    bool written = output && fputs(buffer_text(&code), output) != EOF;
    return (output && fclose(output) == 0 && written) ||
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
