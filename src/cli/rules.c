#include "cli/catalogue.h"
#include "rules/example.h"

static void read_rule_files(struct invocation *invocation, const char *path,
                            struct rule_files *files) {
    enum { DEEPEST = 8 };
    struct arena *arena = invocation->arena;
    struct strings paths = {0};
    if (!fs_is_dir(invocation->fs, path))
        vec_push(arena, &paths, path);
    const char *pattern = "*.json";
    for (int depth = 0; depth < DEEPEST; depth++, pattern = path_join(arena, "*", pattern)) {
        struct strings found = fs_glob(invocation->fs, path, pattern);
        vec_each (file, &found)
            vec_push(arena, &paths, *file);
    }
    if (!paths.count)
        invocation_fail(invocation, "%s holds no .json file", path);
    vec_each (file, &paths) {
        const char *problem = fs_file_problem(invocation->fs, *file);
        struct bytes text = problem ? (struct bytes){0} : fs_read(invocation->fs, arena, *file);
        if (text.data)
            vec_push(arena, files, (struct rule_file){*file, (const char *)text.data, text.size});
        else
            invocation_fail(invocation, "%s %s", *file,
                            problem ? problem : "is larger than the limit of 64 MiB");
    }
}

static enum exit_status test_rules(struct invocation *invocation, struct rulebook *book) {
    struct arena *arena = invocation->arena;
    const struct strings *operands = &invocation->options->operands;
    struct rule_files files = {0};
    for (size_t i = 1; i < operands->count; i++)
        read_rule_files(invocation, operands->items[i], &files);
    if (invocation->problems.count)
        return EXIT_TROUBLE;
    struct map named = {.arena = arena};
    vec_each (file, &files)
        map_mark(&named, file->name);

    struct example_tally tally = {0};
    rulebook_add(arena, book, &files, &tally.failures);
    vec_each (rule, &book->rules)
        if (!files.count || map_get(&named, (*rule)->file))
            examples_run(arena, book, *rule, &tally);
    invocation->output = catalogue_tally(invocation, &tally);
    return tally.failures.count ? EXIT_FINDINGS : EXIT_CLEAN;
}

static enum exit_status show_rules(struct invocation *invocation, const struct rulebook *book,
                                   const char *wanted) {
    const struct rule *rule = rulebook_find(book, wanted);
    struct strings ids = {0};
    struct rulebook chosen = {0};
    vec_each (each, &book->rules) {
        vec_push(invocation->arena, &ids, (*each)->id);
        if (str_glob((*each)->id, wanted) || path_within((*each)->id, wanted))
            vec_push(invocation->arena, &chosen.rules, *each);
    }
    if (!chosen.rules.count)
        return invocation_fail(invocation, "there is no rule '%s'%s", wanted,
                               strings_suggest(invocation->arena, &ids, wanted));
    invocation->output =
        rule ? catalogue_rule(invocation, rule) : catalogue_list(invocation, &chosen);
    return EXIT_CLEAN;
}

static enum exit_status run(struct invocation *invocation) {
    const struct strings *operands = &invocation->options->operands;
    const char *word = operands->count ? operands->items[0] : "*";
    if (invocation->options->format == FORMAT_SHELL)
        return invocation_fail(invocation, "'rules' prints text or json, not shell");
    struct rulebook *book = invocation_rules(invocation, RULES_WITH_EXAMPLES);
    if (!book)
        return EXIT_TROUBLE;
    if (str_equal(word, "test"))
        return test_rules(invocation, book);
    if (operands->count > 1)
        return invocation_fail(invocation, "'rules %s' takes nothing more, but got '%s'", word,
                               operands->items[1]);
    if (!str_equal(word, "facts"))
        return show_rules(invocation, book, word);
    invocation->output = catalogue_facts(invocation, &book->tables);
    return EXIT_CLEAN;
}

const struct command RULES_COMMAND = {
    .name = "rules",
    .operands = "[ID | facts | test [DIR]]",
    .summary = "List the rules, read one, or test your own",
    .description =
        "Every finding comes from a rule. 'rules test' validates rule files and runs their examples, the built-in ones when no directory is named.",
    .examples = "accel-doctor rules\tlist them all\n"
                "accel-doctor rules loader\tlist one area\n"
                "accel-doctor rules loader/missing-library\tread one; with --json, its source\n"
                "accel-doctor rules facts\tthe facts and tables that a rule can match\n"
                "accel-doctor rules test ./my-rules\tvalidate your files and run their examples",
    .run = run,
};
