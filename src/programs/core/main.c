#include "base/escape.h"
#include "cli/delivery.h"
#include "cli/help.h"
#include "cli/run.h"
#include "sys/intake.h"
#include "sys/self.h"
#include "sys/supervisor.h"
#include "sys/tool_runner.h"

#include <stdio.h>
#include <unistd.h>

static struct text_style choose_style(const struct options *options, const struct env *env) {
    enum { USUAL_COLUMNS = 80, FEWEST_COLUMNS = 40, MOST_COLUMNS = 120 };
    struct terminal terminal = self_terminal(STDOUT_FILENO);
    bool welcome = terminal.present && !env_get_nonempty(env, "NO_COLOR") &&
                   !str_equal(env_get(env, "TERM"), "dumb");
    size_t columns = terminal.columns;
    if (columns < FEWEST_COLUMNS)
        columns = USUAL_COLUMNS;
    else if (columns > MOST_COLUMNS)
        columns = MOST_COLUMNS;
    return (struct text_style){.color = options->color == COLOR_ALWAYS ||
                                        (options->color == COLOR_AUTO && welcome),
                               .tree = options->tree,
                               .quiet = options->quiet,
                               .verbose = options->verbose,
                               .columns = columns};
}

static enum exit_status finish(struct invocation *invocation, enum exit_status status) {
    int write_error = invocation->output ? self_print(invocation->output) : 0;
    if (write_error)
        invocation_fail(invocation, "cannot write the report: %s", strerror(write_error));
    if (!invocation->warnings.count && !invocation->problems.count)
        return status;
    const struct redaction secrets = delivery_secrets(invocation);
    vec_each (warning, &invocation->warnings)
        fprintf(stderr, "accel-doctor: warning: %s\n",
                escape_terminal(invocation->arena, redact_text(&secrets, *warning)));
    vec_each (problem, &invocation->problems)
        fprintf(stderr, "accel-doctor: %s\n",
                escape_terminal(invocation->arena, redact_text(&secrets, *problem)));
    return invocation->problems.count ? EXIT_TROUBLE : status;
}

static int run_command(void *context) {
    struct invocation *invocation = context;
    struct arena *arena = invocation->arena;
    arena_expect_megabytes(arena);
    const char *sysroot = invocation->options->sysroot;
    struct error error = {.arena = arena};
    invocation->outer_fs = fs_new(arena);
    invocation->fs = sysroot ? fs_new_sysroot(arena, sysroot, &error) : invocation->outer_fs;
    if (invocation->fs)
        fs_allow_threads(invocation->fs, (size_t)invocation->options->jobs);
    enum command_id command = invocation->options->command;
    enum exit_status status = invocation->fs ? COMMANDS[command]->run(invocation)
                                             : invocation_fail(invocation, "%s", error.message);
    bool makes_report = command != COMMAND_SNAPSHOT && command != COMMAND_RULES;
    if (makes_report && !invocation->reported)
        deliver_failure(invocation);
    return (int)finish(invocation, status);
}

/* Whatever went wrong here, the job that pipes its log in must not die of SIGPIPE. */
static void outlast_writer(const struct options *options) {
    if (options && options->log && strings_contain(STRINGS("-", "/dev/stdin"), options->log))
        intake_outlast_writer(STDIN_FILENO);
}

static int supervise_command(struct invocation *invocation) {
    double timeout = invocation->options->timeout;
    return supervisor_run(timeout < 2 ? 1 : timeout / 2, run_command, invocation);
}

/* Whatever comes of the examination, the exit status is the command's. */
static int run_and_examine(struct invocation *invocation) {
    const struct strings *command = &invocation->options->operands;
    if (!command->count)
        return (int)finish(
            invocation,
            invocation_fail(invocation,
                            "run needs a command, as in: accel-doctor run -- python train.py"));
    run_execute(invocation);
    invocation->style = choose_style(invocation->options, invocation->env);
    const struct command_run *run = invocation->run;
    if (run->start_error)
        finish(invocation, invocation_fail(invocation, "cannot run %s: %s", command->items[0],
                                           strerror(run->start_error)));
    invocation->problems.count = 0;
    if (run_needs_examining(invocation))
        supervise_command(invocation);
    return recorder_mirror_status(run);
}

static int dispatch(struct invocation *invocation, int argc, char **argv) {
    struct arena *arena = invocation->arena;
    struct error error = {.arena = arena};
    struct options *options = invocation->options = ARENA_NEW(arena, struct options);
    invocation->env = env_without_tool_runner(arena, env_of_user(arena));
    if (!options_parse(arena, argc, argv, options, &error))
        return (int)finish(invocation, invocation_fail(invocation, "%s", error.message));
    invocation->style = choose_style(options, invocation->env);
    if (options->help || options->version) {
        invocation->output = options->help ? help_text(arena, options->command, invocation->style)
                                           : "accel-doctor " ACCEL_DOCTOR_VERSION "\n";
        return (int)finish(invocation, EXIT_CLEAN);
    }
    if (options->command == COMMAND_RUN)
        return run_and_examine(invocation);
    return supervise_command(invocation);
}

int main(int argc, char **argv) {
    struct invocation invocation = {.arena = arena_new()};
    int status = dispatch(&invocation, argc, argv);
    if (status == EXIT_TROUBLE)
        outlast_writer(invocation.options);
        /* Only a leak check gains from freeing what the exit frees at once. */
#ifdef ACCEL_DOCTOR_SANITIZE
    arena_free(invocation.arena);
#endif
    return status;
}
