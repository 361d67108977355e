#include "cli/analysis.h"

#include "cli/verify.h"
#include "collect/gpu/nvidia_versions.h"
#include "collect/runner.h"
#include "rules/engine.h"

static bool read_hardware(struct invocation *invocation, const struct tables *tables,
                          struct stated_hardware *hardware) {
    const struct options *options = invocation->options;
    struct error error = {.arena = invocation->arena};
    vec_each (typed, &options->gpu_arch)
        if (!gpu_names_parse(invocation->arena, tables, *typed, &hardware->targets, &error))
            invocation_fail(invocation, "--gpu-arch: %s", error.message);
    if (options->cuda_driver && !(hardware->cuda_driver = cuda_driver_parse(
                                      invocation->arena, tables, options->cuda_driver, &error)))
        invocation_fail(invocation, "--cuda-driver: %s", error.message);
    return !error.message;
}

bool analysis_prepare(struct invocation *invocation, struct analysis *analysis) {
    analysis->book = invocation_rules(invocation, RULES_BARE);
    if (!analysis->book)
        return false;
    analysis->collector =
        (struct collector){.arena = invocation->arena,
                           .env = invocation->env,
                           .tables = &analysis->book->tables,
                           .fs = invocation->fs,
                           .loader = ld_system_new(invocation->arena, invocation->fs),
                           .runner = ARENA_NEW(invocation->arena, struct runner)};
    *analysis->collector.runner = (struct runner){.arena = invocation->arena,
                                                  .enabled = !invocation->options->no_probes,
                                                  .timeout = invocation->options->timeout,
                                                  .runs.arena = invocation->arena};
    analysis->collector.device_code = ARENA_NEW(invocation->arena, struct map);
    analysis->collector.device_code->arena = invocation->arena;
    return read_hardware(invocation, &analysis->book->tables, &analysis->hardware);
}

struct outcome analysis_run(struct arena *arena, const struct analysis *analysis,
                            const struct env *env) {
    struct collector collector = analysis->collector;
    collector.arena = arena;
    collector.facts = facts_new(arena);
    collector.trial = env != analysis->collector.env;
    collector.env = env;
    collector.owners_sought = &(struct map){.arena = arena};
    if (analysis->hardware.cuda_driver)
        collect_cuda_driver(&collector, analysis->hardware.cuda_driver);
    analysis->collect(&collector, &analysis->hardware, analysis->question);
    return (struct outcome){collector.facts,
                            engine_diagnose(arena, analysis->book, collector.facts)};
}

static enum exit_status exit_status(const struct diagnosis *diagnosis, enum fail_on threshold) {
    size_t failures = threshold == FAIL_ON_NEVER ? 0 : diagnosis_count(diagnosis, SEVERITY_ERROR);
    if (threshold == FAIL_ON_WARNING)
        failures += diagnosis_count(diagnosis, SEVERITY_WARNING);
    return failures ? EXIT_FINDINGS : EXIT_CLEAN;
}

enum exit_status analysis_report(struct invocation *invocation, const struct analysis *analysis) {
    struct arena *arena = invocation->arena;
    const struct options *options = invocation->options;
    struct outcome outcome = analysis_run(arena, analysis, invocation->env);
    verify_fixes(arena, analysis, invocation->env, outcome.diagnosis);
    if (analysis->conclude)
        analysis->conclude(analysis, &outcome);
    struct report report = {COMMANDS[options->command]->name, outcome.facts, outcome.diagnosis};
    if (options->format == FORMAT_JSON)
        invocation->output = report_json(arena, &report);
    else if (options->format == FORMAT_SHELL)
        invocation->output = verify_script(arena, analysis, invocation->env, outcome.diagnosis);
    else
        invocation->output = report_text(arena, &report, invocation->style);
    return exit_status(outcome.diagnosis, (enum fail_on)options->fail_on);
}
