#include "cli/untraced.h"

#include "base/path.h"
#include "rules/builtin.h"

enum { LONGEST_SCRIPT = 256 << 10 };

struct search {
    struct arena *arena;
    const struct tables *tables;
    const struct env *env;
};

static const struct record *wrapper_row(const struct search *search, const char *word) {
    return table_match(search->tables, "command_wrappers", "names", path_base(word));
}

/* A row without conditions always holds. */
static bool row_holds(const struct search *search, const struct record *row,
                      const struct strings *words) {
    const struct strings *options = record_list(row, "with_options");
    const struct strings *variables = record_list(row, "with_variables");
    vec_each (word, words)
        if (strings_match(options, *word))
            return true;
    vec_each (variable, variables)
        if (env_get(search->env, *variable))
            return true;
    return !options->count && !variables->count;
}

/* A wrapper's options are not parsed, so any word after one may be the command, unless it is the
 * value of a long option. A wrong guess costs only the trace. */
static const char *reason_in_words(const struct search *search, const struct strings *words) {
    bool is_wrapped = false;
    const char *previous = "";
    vec_each (word, words) {
        const char *name = path_base(*word);
        const struct record *row = table_match(search->tables, "untraced_commands", "names", name);
        bool is_value = str_glob(previous, "--?*") && !strchr(previous, '=');
        if (row && !is_value && row_holds(search, row, words))
            return str_format(search->arena, "%s %s", name, record_text(row, "why"));
        is_wrapped |= wrapper_row(search, *word) != NULL;
        if (!is_wrapped && !strchr(*word, '='))
            break;
        previous = *word;
    }
    return NULL;
}

static const char *reason_in_script(const struct search *search, const char *text) {
    struct strings lines = str_words(search->arena, text, "\n");
    vec_each (line, &lines) {
        if ((*line)[strspn(*line, " \t")] == '#')
            continue;
        struct strings commands = str_words(search->arena, *line, ";|&()`");
        vec_each (command, &commands) {
            struct strings words = str_words(search->arena, *command, " \t\r\"'");
            const char *reason = reason_in_words(search, &words);
            if (reason)
                return reason;
        }
    }
    return NULL;
}

/* The start of a regular file. The command opens it too, so no wait is added if it hangs. */
static const char *read_start(struct arena *arena, const char *path) {
    struct fs *fs = fs_new(arena);
    int descriptor = fs_open(fs, fs_operand(fs, path));
    if (descriptor < 0)
        return "";
    char *text = arena_array(arena, LONGEST_SCRIPT + 1, 1);
    fs_read_at(descriptor, 0, text, LONGEST_SCRIPT);
    fs_close(descriptor);
    return text;
}

static bool has_shell(const struct search *search, const struct strings *words) {
    vec_each (word, words)
        if (record_flag(wrapper_row(search, *word), "shell"))
            return true;
    return false;
}

static bool is_shell_script(const struct search *search, const char *text) {
    if (!str_starts(text, "#!"))
        return false;
    struct strings words = str_words(search->arena, str_until(search->arena, text, "\n"), "#! \t");
    return has_shell(search, &words);
}

/* The script that the command line executes: a shell's operand, or a file with a shell's #! line.
 */
static const char *find_script(const struct search *search, const struct strings *argv) {
    bool is_wrapped = false;
    bool follows_shell = false;
    vec_each (word, argv) {
        const struct record *wrapper = wrapper_row(search, *word);
        is_wrapped |= wrapper != NULL;
        follows_shell |= record_flag(wrapper, "shell");
        if (wrapper || **word == '-')
            continue;
        if (follows_shell && strchr(*word, ' ') && !*read_start(search->arena, *word))
            return *word;
        const char *text = "";
        if (follows_shell || (strchr(*word, '/') && !strchr(*word, '=')))
            text = read_start(search->arena, *word);
        if (*text)
            return follows_shell || is_shell_script(search, text) ? text : NULL;
        if (!is_wrapped)
            break;
    }
    return NULL;
}

const char *untraced_reason(const struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    if (invocation->options->no_trace)
        return "--no-trace";
    /* Only the built-in rows count: a site's file could hang before the command starts. */
    const struct rulebook *book = rulebook_new(arena, &BUILTINS, RULES_BARE);
    const struct search search = {arena, &book->tables, invocation->env};
    const struct strings *argv = &invocation->options->operands;
    const char *reason = reason_in_words(&search, argv);
    return reason ? reason : reason_in_script(&search, find_script(&search, argv));
}
