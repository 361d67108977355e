#include "cli/check.h"

static void collect(const struct collector *collector, const struct stated_hardware *hardware,
                    const void *recorded) {
    (void)hardware;
    *collector->facts = *((const struct snapshot *)recorded)->facts;
}

static bool has_rule(const struct rulebook *book, const char *id) {
    vec_each (rule, &book->rules)
        if (str_equal((*rule)->id, id))
            return true;
    return false;
}

/* A site's rule, or a later release's, cannot be run here; what it found still stands. */
static void restore_findings(const struct analysis *analysis, const struct outcome *outcome) {
    struct arena *arena = analysis->collector.arena;
    const struct snapshot *snapshot = analysis->question;
    snapshot_restore_fixes(arena, snapshot, outcome->diagnosis);
    vec_each (recorded, &snapshot->findings) {
        if (has_rule(analysis->book, recorded->rule))
            continue;
        struct finding finding = *recorded;
        finding.identity = finding.title = finding.wording = finding.message;
        finding.confidence = CONFIDENCE_LIKELY;
        vec_push(arena, &finding.evidence,
                 "recorded: in the snapshot, by a rule that is not installed here");
        vec_push(arena, &outcome->diagnosis->findings, finding);
        strings_add_unique(arena, &outcome->diagnosis->judged_rules, finding.rule);
    }
    diagnosis_rank(outcome->diagnosis);
}

enum exit_status check_replay(struct invocation *invocation) {
    const struct options *options = invocation->options;
    const char *clash = options->operands.count           ? "a directory"
                        : options->on                     ? "--on"
                        : options->sysroot                ? "--sysroot"
                        : options->require.count          ? "--require"
                        : options->gpu_arch.count         ? "--gpu-arch"
                        : options->cuda_driver            ? "--cuda-driver"
                        : options->format == FORMAT_SHELL ? "--format shell"
                                                          : NULL;
    if (clash)
        return invocation_fail(
            invocation, "--from replays what was recorded, so it does not go with %s", clash);
    struct snapshot snapshot;
    struct analysis analysis = {
        .collect = collect, .conclude = restore_findings, .question = &snapshot};
    if (!analysis_read_snapshot(invocation, invocation->arena, options->from, &snapshot) ||
        !analysis_prepare(invocation, &analysis))
        return EXIT_TROUBLE;
    if (options->redact)
        facts_not_checked(snapshot.facts, "names of other users in the snapshot",
                          "only 'snapshot --redact' knows them, and can mask them");
    /* The commands of a newer rule's fixes are for the recorded environment. */
    struct env *recorded = ARENA_NEW(invocation->arena, struct env);
    facts_each (variable, variable, snapshot.facts)
        vec_push(invocation->arena, &recorded->entries,
                 str_format(invocation->arena, "%s=%s", variable->name, variable->value));
    analysis.collector.env = recorded;
    return analysis_report(invocation, &analysis);
}
