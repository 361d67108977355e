#include "cli/verify.h"

#include "cli/edit.h"

/* A chain is a fix that uncovers the need for another. */
enum { MOST_OFFERED = 2, LONGEST_CHAIN = 6 };

enum trial_result { TRIAL_WORKS, TRIAL_FAILS, TRIAL_UNKNOWN };

struct verifier {
    struct arena *arena;
    const struct analysis *analysis;
    const struct env *env;
    const struct diagnosis *before;
    struct map diagnoses; /* by the commands that lead to their environment */
};

static const struct fix *copy_fix(struct arena *arena, const struct fix *fix, struct fix *copy) {
    *copy = (struct fix){.description = str_copy(arena, fix->description)};
    vec_each (action, &fix->actions)
        vec_push(arena, &copy->actions,
                 (struct action){action->op, str_copy(arena, action->variable),
                                 str_copy(arena, action->value)});
    return copy;
}

/* What a comparison needs of a diagnosis, so that the rest of a trial can be freed. */
static const struct diagnosis *keep_essentials(struct arena *arena, const struct diagnosis *full) {
    struct diagnosis *kept = ARENA_NEW(arena, struct diagnosis);
    vec_each (finding, &full->findings) {
        struct finding copy = {.rule = finding->rule,
                               .identity = str_copy(arena, finding->identity),
                               .severity = finding->severity,
                               .message = str_copy(arena, finding->message)};
        struct fix fix;
        vec_each (original, &finding->fixes)
            if (original->actions.count)
                vec_push(arena, &copy.fixes, *copy_fix(arena, original, &fix));
        vec_push(arena, &kept->findings, copy);
    }
    vec_each (rule, &full->unsure_rules)
        vec_push(arena, &kept->unsure_rules, *rule);
    return kept;
}

/* NULL when the trials have run out. */
static const struct diagnosis *diagnose_under(struct verifier *verifier, const struct env *env) {
    const char *key = edit_commands(verifier->arena, verifier->env, env);
    const struct diagnosis *diagnosis =
        *key ? map_get(&verifier->diagnoses, key) : verifier->before;
    if (diagnosis || verifier->diagnoses.count >= verifier->analysis->most_trials)
        return diagnosis;
    struct arena *scratch = arena_new();
    diagnosis =
        keep_essentials(verifier->arena, analysis_run(scratch, verifier->analysis, env).diagnosis);
    arena_free(scratch);
    map_put(&verifier->diagnoses, key, diagnosis);
    return diagnosis;
}

static const struct finding *first_new_error(const struct verifier *verifier,
                                             const struct diagnosis *after) {
    vec_each (finding, &after->findings)
        if (finding->severity == SEVERITY_ERROR &&
            !diagnosis_find(verifier->before, finding->identity))
            return finding;
    return NULL;
}

static const struct env *apply(const struct verifier *verifier, const struct env *env,
                               const struct fix *fix) {
    return edit_apply(verifier->arena, &verifier->analysis->book->tables, env, fix);
}

/* A fix of `uncovered` that cures it in `env`, or NULL. */
static const struct fix *next_link(struct verifier *verifier, const struct env *env,
                                   const struct finding *uncovered) {
    vec_each (fix, &uncovered->fixes) {
        const struct diagnosis *after = diagnose_under(verifier, apply(verifier, env, fix));
        if (after && !diagnosis_find(after, uncovered->identity))
            return fix;
    }
    return NULL;
}

/* With `chain`, the fixes of the errors that this one uncovers are added to it: one library found
 * often shows the next one missing. `obstacle` gets the first such error. */
static enum trial_result try_fix(struct verifier *verifier, const struct finding *finding,
                                 struct fix *fix, bool chain, const char **obstacle) {
    for (int links = 0;; links++) {
        const struct env *env = apply(verifier, verifier->env, fix);
        const struct diagnosis *after = diagnose_under(verifier, env);
        if (!after)
            return TRIAL_UNKNOWN;
        if (diagnosis_find(after, finding->identity))
            return TRIAL_FAILS;
        const struct finding *uncovered = first_new_error(verifier, after);
        if (!uncovered)
            return strings_contain(&after->unsure_rules, finding->rule) &&
                           !strings_contain(&verifier->before->unsure_rules, finding->rule)
                       ? TRIAL_UNKNOWN
                       : TRIAL_WORKS;
        *obstacle = uncovered->message;
        const struct fix *link =
            chain && links < LONGEST_CHAIN ? next_link(verifier, env, uncovered) : NULL;
        if (!link)
            return TRIAL_FAILS;
        fix->description =
            str_format(verifier->arena, "%s, and %s", fix->description, link->description);
        vec_each (action, &link->actions)
            vec_push(verifier->arena, &fix->actions, *action);
    }
}

static void offer(struct verifier *verifier, struct finding *offered, struct fix fix) {
    if (fix.actions.count)
        fix.command =
            edit_commands(verifier->arena, verifier->env, apply(verifier, verifier->env, &fix));
    vec_each (known, &offered->fixes)
        if (str_equal(known->command, fix.command))
            return;
    vec_push(verifier->arena, &offered->fixes, fix);
}

static void verify_finding(struct verifier *verifier, struct finding *finding) {
    struct arena *arena = verifier->arena;
    struct finding offered = {0};
    struct strings failures = {0};
    VEC(struct fix) untried = {0};
    /* A chain is more invasive than any single fix, so it is the second resort. */
    for (int chain = 0; chain <= 1 && !offered.fixes.count && !untried.count; chain++) {
        failures.count = 0;
        vec_each (original, &finding->fixes) {
            if (!original->actions.count || offered.fixes.count == MOST_OFFERED ||
                (chain && offered.fixes.count))
                continue;
            struct fix fix;
            const char *obstacle = NULL;
            copy_fix(arena, original, &fix);
            enum trial_result result = try_fix(verifier, finding, &fix, chain, &obstacle);
            fix.verified = result == TRIAL_WORKS;
            if (fix.verified)
                offer(verifier, &offered, fix);
            else if (result == TRIAL_UNKNOWN)
                vec_push(arena, &untried, *original);
            else
                vec_push(arena, &failures,
                         str_format(arena, "tried: %s: %s%s", original->description,
                                    obstacle ? "then " : "no effect", obstacle ? obstacle : ""));
        }
    }
    if (!offered.fixes.count) {
        vec_each (failure, &failures)
            vec_push(arena, &finding->evidence, *failure);
        vec_each (fix, &untried)
            offer(verifier, &offered, *fix);
    }
    vec_each (advice, &finding->fixes)
        if (!advice->actions.count)
            offer(verifier, &offered, *advice);
    finding->fixes = offered.fixes;
}

void verify_fixes(struct arena *arena, const struct analysis *analysis, const struct env *env,
                  struct diagnosis *diagnosis) {
    struct verifier verifier = {arena, analysis, env, diagnosis, {.arena = arena}};
    vec_each (finding, &diagnosis->findings)
        verify_finding(&verifier, finding);
}

const char *verify_script(struct arena *arena, const struct analysis *analysis,
                          const struct diagnosis *diagnosis, const struct findings *reported) {
    const struct env *env = analysis->collector.env;
    /* What a conclusion took out comes back in every trial, and would pass for a new error. */
    if (analysis->conclude)
        diagnosis = analysis_run(arena, analysis, env).diagnosis;
    struct verifier verifier = {arena, analysis, env, diagnosis, {.arena = arena}};
    const struct diagnosis *current = diagnosis;
    vec_each (finding, reported) {
        vec_each (fix, &finding->fixes) {
            if (!fix->verified || finding->severity == SEVERITY_NOTE ||
                !diagnosis_find(current, finding->identity))
                continue;
            const struct env *edited = apply(&verifier, env, fix);
            const struct diagnosis *after = diagnose_under(&verifier, edited);
            /* Two fixes that each work alone can still undo one another. */
            verifier.before = current;
            if (after && !diagnosis_find(after, finding->identity) &&
                !first_new_error(&verifier, after)) {
                env = edited;
                current = after;
            }
            verifier.before = diagnosis;
        }
    }
    const char *commands = edit_commands(arena, verifier.env, env);
    return *commands ? str_format(arena, "%s\n", commands) : "";
}
