#include "cli/command.h"

const struct command *const COMMANDS[] = {
    [COMMAND_CHECK] = &CHECK_COMMAND,
    [COMMAND_EXPLAIN] = &EXPLAIN_COMMAND,
    [COMMAND_SCAN] = &SCAN_COMMAND,
    [COMMAND_RULES] = &RULES_COMMAND,
};

enum exit_status invocation_fail(struct invocation *invocation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vec_push(invocation->arena, &invocation->problems,
             str_vformat(invocation->arena, format, arguments));
    va_end(arguments);
    return EXIT_TROUBLE;
}

struct rulebook *invocation_rules(struct invocation *invocation, enum rule_detail detail) {
    struct rulebook *book = ARENA_NEW(invocation->arena, struct rulebook);
    struct rule_files files = rulebook_builtin_files(invocation->arena, detail);
    size_t earlier_problems = invocation->problems.count;
    rulebook_add(invocation->arena, book, &files, &invocation->problems);
    return invocation->problems.count == earlier_problems ? book : NULL;
}
