#include "cli/delivery.h"

#include "base/buffer.h"
#include "base/escape.h"
#include "sources/job/node.h"
#include "sys/output.h"
#include "sys/self.h"

/* getpwuid could hang on a cluster's LDAP server, so only /etc/passwd is read. */
static void add_account(const struct invocation *invocation, struct redaction *redaction) {
    struct arena *arena = invocation->arena;
    struct strings lines =
        str_words(arena, fs_read_text(invocation->outer_fs, arena, "/etc/passwd"), "\n");
    vec_each (line, &lines) {
        struct strings fields = str_split(arena, *line, ":");
        int64_t id;
        if (fields.count > 5 && str_to_number(fields.items[2], &id) && id && id == self_user()) {
            vec_push(arena, &redaction->users, fields.items[0]);
            vec_push(arena, &redaction->homes, fields.items[5]);
        }
    }
}

struct redaction delivery_secrets(const struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    struct redaction redaction = {.arena = arena};
    vec_each (entry, &invocation->env->entries)
        redaction_consider(&redaction, str_until(arena, *entry, "="), strchr(*entry, '=') + 1);
    return redaction;
}

/* CACHE_KEY=cuda-12.4 is named like a secret, and /opt/cuda-12.4 must survive it. */
static void keep_paths_in(const struct invocation *invocation, const char *text,
                          struct redaction *redaction) {
    struct arena *arena = invocation->arena;
    if (!text || str_equal(redact_text(redaction, text), text))
        return;
    struct strings words = str_words(arena, text, " \n\"':,;");
    vec_push(arena, &words, text);
    vec_each (word, &words) {
        const char *path = strchr(*word, '/');
        if (path && !str_equal(redact_text(redaction, path), path) &&
            fs_exists(invocation->fs, path))
            strings_add_unique(arena, &redaction->paths, path);
    }
}

static void keep_paths_of_fixes(const struct invocation *invocation,
                                const struct diagnosis *diagnosis, struct redaction *redaction) {
    vec_each (finding, &diagnosis->findings) {
        vec_each (fix, &finding->fixes) {
            keep_paths_in(invocation, fix->description, redaction);
            keep_paths_in(invocation, fix->command, redaction);
            vec_each (action, &fix->actions)
                keep_paths_in(invocation, action->value, redaction);
        }
    }
}

struct redaction delivery_redaction(const struct invocation *invocation, const struct facts *facts,
                                    const struct diagnosis *diagnosis) {
    struct arena *arena = invocation->arena;
    struct redaction redaction = delivery_secrets(invocation);
    keep_paths_of_fixes(invocation, diagnosis, &redaction);
    if (!invocation->options->redact)
        return redaction;
    const char *home = env_get_nonempty(invocation->env, "HOME");
    const char *real = home ? fs_real(invocation->outer_fs, home) : NULL;
    each_of (dir, home, real)
        vec_push(arena, &redaction.homes, path_trim(arena, dir));
    add_account(invocation, &redaction);
    /* "root" names nobody, and is a part of many paths. */
    each_of (variable, "USER", "LOGNAME", "SUDO_USER")
        if (env_get_nonempty(invocation->env, variable) &&
            !str_equal(env_get(invocation->env, variable), "root"))
            vec_push(arena, &redaction.users, env_get(invocation->env, variable));
    strings_extend(arena, &redaction.hosts,
                   STRINGS(self_host(arena), str_until(arena, self_host(arena), ".")));
    facts_each (node, node, facts)
        each_of (name, node->full_name ? node->full_name : node->host, node->host)
            vec_push(arena, &redaction.hosts, name);
    facts_each (shortfall, node_shortfall, facts)
        if (shortfall->host)
            vec_push(arena, &redaction.hosts, shortfall->host);
    return redaction;
}

/* Expands the name of an output file, as nodes/%h-%r.json to nodes/gpu001-3.json. */
static const char *fill_in(const struct invocation *invocation, const struct tables *tables,
                           const char *pattern) {
    struct arena *arena = invocation->arena;
    struct buffer path = {.arena = arena};
    struct fact_job_rank rank = {0};
    job_launcher(tables, invocation->env, &rank);
    for (const char *at = pattern; *at; at++) {
        char code = 0;
        if (*at == '%' && at[1] && strchr("hrlj%", at[1]))
            code = *++at;
        if (code == 'h')
            buffer_add(&path, str_without(arena, node_names(invocation->fs, arena).brief, "/"));
        else if (code == 'j')
            buffer_add(&path, str_without(arena, rank.job ? rank.job : "0", "/"));
        else if (code == 'r')
            buffer_format(&path, "%jd", (intmax_t)rank.rank);
        else if (code == 'l')
            buffer_format(&path, "%jd", (intmax_t)rank.local_rank);
        else
            buffer_add_char(&path, *at);
    }
    return buffer_text(&path);
}

void deliver_file(struct invocation *invocation, const struct tables *tables, const char *pattern,
                  const char *text) {
    const char *path = fill_in(invocation, tables, pattern);
    /* A launcher starts the ranks with no chance to make their directory first. */
    if (!str_equal(path, pattern))
        output_make_parents(invocation->arena, path);
    int error = output_write(invocation->arena, path, text);
    if (error)
        invocation_fail(invocation, "cannot write %s: %s", path, strerror(error));
}

static enum format format_of_file(const struct options *options, const char *path) {
    static const struct {
        const char *pattern;
        enum format format;
    } endings[] = {{"*.sarif", FORMAT_SARIF}, {"*.sarif.json", FORMAT_SARIF},
                   {"*.json", FORMAT_JSON},   {"*.xml", FORMAT_JUNIT},
                   {"*.md", FORMAT_MARKDOWN}, {"*.txt", FORMAT_TEXT},
                   {"*.log", FORMAT_TEXT}};
    bool chosen = options->format != FORMAT_TEXT;
    for (size_t i = 0; (!chosen || options->output.count > 1) && i < COUNT_OF(endings); i++)
        if (str_glob(path, endings[i].pattern))
            return endings[i].format;
    return chosen ? (enum format)options->format : FORMAT_JSON;
}

static const char *with_unread_comments(struct arena *arena, const struct diagnosis *diagnosis,
                                        const char *script) {
    struct buffer text = {.arena = arena};
    buffer_add(&text, script);
    vec_each (entry, &diagnosis->not_checked)
        if (entry->weight == GAP_UNREAD)
            buffer_format(&text, "# Not read: %s\n", escape_terminal(arena, entry->what));
    return buffer_text(&text);
}

static const char *render(struct arena *arena, const struct report *report, enum format format,
                          struct text_style style, const char *script) {
    switch (format) {
    case FORMAT_JSON:
        return report_json(arena, report);
    case FORMAT_SARIF:
        return report_sarif(arena, report);
    case FORMAT_JUNIT:
        return report_junit(arena, report);
    case FORMAT_MARKDOWN:
        return report_markdown(arena, report);
    case FORMAT_SHELL:
        return with_unread_comments(arena, report->diagnosis, script);
    default:
        return report_text(arena, report, style);
    }
}

void deliver_report(struct invocation *invocation, const struct tables *tables,
                    const struct report *report, const char *script) {
    const struct options *options = invocation->options;
    enum format shown = options->output.count ? FORMAT_TEXT : (enum format)options->format;
    const struct text_style in_file = {
        .columns = 100, .tree = options->tree, .verbose = options->verbose};
    vec_each (path, &options->output) {
        if (str_equal(*path, "-"))
            shown = (enum format)options->format;
        else
            deliver_file(
                invocation, tables, *path,
                render(invocation->arena, report, format_of_file(options, *path), in_file, script));
    }
    /* Under `run` the terminal is the command's, and a file takes its place. */
    if (!invocation->run || !options->output.count || strings_contain(&options->output, "-"))
        invocation->output = render(invocation->arena, report, shown, invocation->style, script);
    invocation->reported = true;
}

static bool is_about_operand(const struct invocation *invocation, const char *problem) {
    vec_each (gap, &invocation->unread)
        if (str_starts(str_after(problem, gap->what), " "))
            return true;
    return false;
}

void delivery_list_unread(struct invocation *invocation, struct diagnosis *diagnosis) {
    enum { MOST_NAMED = 5 };
    struct arena *arena = invocation->arena;
    const struct strings earlier_problems = invocation->problems;
    size_t unread = 0;
    vec_each (entry, &diagnosis->not_checked) {
        unread += entry->weight == GAP_UNREAD;
        if (entry->weight == GAP_UNREAD && unread <= MOST_NAMED)
            invocation_fail(invocation, "not read: %s (%s)", entry->what, entry->why);
    }
    if (unread > MOST_NAMED)
        invocation_fail(invocation, "not read: %zu more", unread - MOST_NAMED);

    vec_each (gap, &invocation->unread)
        vec_push(arena, &diagnosis->not_checked,
                 (struct not_checked){.what = gap->what, .why = gap->why, .weight = GAP_UNREAD});
    vec_each (problem, &earlier_problems)
        if (!is_about_operand(invocation, *problem))
            vec_push(
                arena, &diagnosis->not_checked,
                (struct not_checked){.what = "the input", .why = *problem, .weight = GAP_UNREAD});
}

void deliver_failure(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    const struct options *options = invocation->options;
    /* Standard error has told a person all there is to say. */
    if (options->format == FORMAT_TEXT && !options->output.count)
        return;
    struct facts *facts = facts_new(arena);
    struct diagnosis diagnosis = {0};
    delivery_list_unread(invocation, &diagnosis);
    struct redaction redaction = delivery_redaction(invocation, facts, &diagnosis);
    redact_all(&redaction, facts, &diagnosis);
    const struct rulebook *book = rulebook_new(arena, &BUILTINS, RULES_BARE);
    const struct report report = {
        .command = COMMANDS[options->command]->name, .facts = facts, .diagnosis = &diagnosis};
    deliver_report(invocation, &book->tables, &report, "");
}
