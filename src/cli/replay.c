#include "cli/check.h"

static void collect(const struct collector *collector, const struct stated_hardware *hardware,
                    const void *recorded) {
    (void)hardware;
    *collector->facts = *((const struct snapshot *)recorded)->facts;
}

static void restore_fixes(const struct analysis *analysis, const struct outcome *outcome) {
    snapshot_restore_fixes(analysis->collector.arena, analysis->question, outcome->diagnosis);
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
        .collect = collect, .conclude = restore_fixes, .question = &snapshot};
    if (!analysis_read_snapshot(invocation, invocation->arena, options->from, &snapshot) ||
        !analysis_prepare(invocation, &analysis))
        return EXIT_TROUBLE;
    /* The commands of a newer rule's fixes are for the recorded environment. */
    struct env *recorded = ARENA_NEW(invocation->arena, struct env);
    facts_each (variable, variable, snapshot.facts)
        vec_push(invocation->arena, &recorded->entries,
                 str_format(invocation->arena, "%s=%s", variable->name, variable->value));
    analysis.collector.env = recorded;
    return analysis_report(invocation, &analysis);
}
