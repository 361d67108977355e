#include "base/escape.h"
#include "cli/help.h"
#include "sys/self.h"

#include <stdio.h>
#include <unistd.h>

static struct text_style choose_style(const struct options *options, const struct env *env) {
    enum { USUAL_COLUMNS = 80, FEWEST_COLUMNS = 40, MOST_COLUMNS = 120 };
    struct terminal terminal = self_terminal(STDOUT_FILENO);
    bool welcome = terminal.present && !env_get_nonempty(env, "NO_COLOR") &&
                   !str_equal(env_get(env, "TERM"), "dumb");
    return (struct text_style){.color = options->color == COLOR_ALWAYS ||
                                        (options->color == COLOR_AUTO && welcome),
                               .tree = options->tree,
                               .columns = terminal.columns < FEWEST_COLUMNS ? USUAL_COLUMNS
                                          : terminal.columns > MOST_COLUMNS ? MOST_COLUMNS
                                                                            : terminal.columns};
}

static enum exit_status dispatch(struct invocation *invocation, int argc, char **argv) {
    struct arena *arena = invocation->arena;
    struct error error = {.arena = arena};
    struct options *options = ARENA_NEW(arena, struct options);
    if (!options_parse(arena, argc, argv, options, &error))
        return invocation_fail(invocation, "%s", error.message);
    invocation->options = options;
    invocation->env = env_of_user(arena);
    invocation->style = choose_style(options, invocation->env);
    if (options->help || options->version) {
        invocation->output = options->help ? help_text(arena, options->command, invocation->style)
                                           : "accel-doctor " ACCEL_DOCTOR_VERSION "\n";
        return EXIT_CLEAN;
    }
    if (options->command == COMMAND_NONE) {
        fputs(help_text(arena, COMMAND_NONE,
                        (struct text_style){.columns = invocation->style.columns}),
              stderr);
        return EXIT_TROUBLE;
    }
    invocation->fs =
        options->sysroot ? fs_new_sysroot(arena, options->sysroot, &error) : fs_new(arena);
    if (!invocation->fs)
        return invocation_fail(invocation, "%s", error.message);
    return COMMANDS[options->command]->run(invocation);
}

int main(int argc, char **argv) {
    struct invocation invocation = {.arena = arena_new()};
    enum exit_status status = dispatch(&invocation, argc, argv);
    int write_error = invocation.output ? self_print(invocation.output) : 0;
    if (write_error)
        invocation_fail(&invocation, "cannot write the report: %s", strerror(write_error));
    vec_each (problem, &invocation.problems) {
        fprintf(stderr, "accel-doctor: %s\n", escape_terminal(invocation.arena, *problem));
        status = EXIT_TROUBLE;
    }
    arena_free(invocation.arena);
    return (int)status;
}
