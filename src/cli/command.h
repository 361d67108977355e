/* What a command is, and what it is given. */
#pragma once

#include "cli/options.h"
#include "report/report.h"
#include "rules/rulebook.h"
#include "sys/env.h"
#include "sys/fs.h"

enum exit_status { EXIT_CLEAN, EXIT_FINDINGS, EXIT_TROUBLE };

struct invocation {
    struct arena *arena;
    const struct options *options;
    const struct env *env;
    struct fs *fs;
    struct text_style style;
    const char *output;      /* for standard output */
    struct strings problems; /* for standard error; any of them makes the status EXIT_TROUBLE */
};

struct command {
    const char *name, *operands, *summary, *description;
    const char *examples; /* lines of a command, a tab and what it does */
    enum exit_status (*run)(struct invocation *invocation);
};

extern const struct command CHECK_COMMAND, EXPLAIN_COMMAND, SCAN_COMMAND, RULES_COMMAND;
extern const struct command *const COMMANDS[COMMAND_NONE];

/* Records a problem and returns EXIT_TROUBLE. */
enum exit_status invocation_fail(struct invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The built-in rules, or NULL after recording what is wrong with them. */
struct rulebook *invocation_rules(struct invocation *invocation, enum rule_detail detail);
