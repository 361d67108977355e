#include "collect/packages/scan.h"
#include "cli/analysis.h"
#include "cli/operands.h"
#include "collect/toolkits.h"

/* Each trial of a fix scans the whole tree again. */
enum { MOST_TRIALS = 6 };

static void collect(const struct collector *collector, const struct stated_hardware *hardware,
                    const void *dirs) {
    (void)hardware;
    /* The toolkits tell what a dead path may have meant; their own faults are for `check`. */
    struct collector aside = *collector;
    aside.facts = facts_new(collector->arena);
    collect_toolkits(&aside);
    facts_each (toolkit, toolkit, aside.facts)
        facts_add(collector->facts, KIND_toolkit, toolkit);
    collect_tree(collector, dirs);
}

/* A finding also concerns the files that its target stands for. */
static void add_like_targets(const struct analysis *analysis, const struct outcome *outcome) {
    vec_each (finding, &outcome->diagnosis->findings) {
        const struct strings explained = finding->targets;
        facts_each (failure, same_failure, outcome->facts) {
            if (!strings_contain(&explained, failure->example))
                continue;
            vec_push(analysis->collector.arena, &finding->targets, failure->path);
            vec_push(analysis->collector.arena, &finding->like_files,
                     (struct like_file){failure->path, failure->example});
        }
    }
}

static enum exit_status run(struct invocation *invocation) {
    struct strings dirs = {0};
    struct analysis analysis = {.collect = collect,
                                .conclude = add_like_targets,
                                .question = &dirs,
                                .most_trials = MOST_TRIALS};
    if (!invocation->options->operands.count)
        return invocation_fail(
            invocation, "scan needs a directory, as in: accel-doctor scan \"$CONDA_PREFIX\"");
    dirs = operand_directories(invocation);
    return dirs.count && analysis_prepare(invocation, &analysis)
               ? analysis_report(invocation, &analysis)
               : EXIT_TROUBLE;
}

const struct command SCAN_COMMAND = {
    .name = "scan",
    .operands = "DIR...",
    .summary = "Is this installed tree sound?",
    .description =
        "Audits a prefix, virtual environment or conda environment. Finds dead paths and absent compilers in CMake configs, .pc and .la files, wrappers and run paths, predicts whether each ELF file loads in its proper host, and checks Python packages that must agree. Nothing in the tree is run.",
    .examples = "accel-doctor scan \"$CONDA_PREFIX\"\tthe active conda environment\n"
                "accel-doctor scan .venv\ta virtual environment\n"
                "accel-doctor scan ./install --fail-on warning\tbefore publishing a package",
    .run = run,
};
