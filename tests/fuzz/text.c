#include "formats/buildfile/bazelrc.h"
#include "formats/buildfile/compile_commands.h"
#include "formats/buildfile/depfile.h"
#include "formats/buildfile/makefile.h"
#include "formats/buildfile/pkgconfig.h"
#include "formats/ld_debug/trace.h"
#include "fuzz.h"
#include "gate/config.h"
#include "models/cmake/cmake.h"
#include "report/report.h"
#include "rules/engine.h"
#include "rules/example.h"
#include "snapshot/grouping.h"
#include "sources/gpu/mask_list.h"
#include "sources/gpu/override.h"
#include "sources/gpu/survey.h"
#include "sources/gpu_code/judged.h"
#include "sources/log/log.h"

void fuzz_cmake(const struct input *input) {
    for (int is_package = 0; is_package <= 1; is_package++) {
        struct cmake cmake = {.arena = input->arena,
                              .fs = input->empty_fs,
                              .env = &(struct env){0},
                              .flaws = &(struct flaws){0}};
        cmake_start(&cmake);
        cmake.context.package = is_package ? "Demo" : NULL;
        cmake_read_text(&cmake, "/lib/cmake/Demo/DemoConfig.cmake", input->text);
    }
}

void fuzz_settings(const struct input *input) {
    struct pc_file pc = {0};
    struct flaws flaws = {0};
    pc_parse(input->arena, "/a.pc", input->text, &pc, &flaws);
    vec_each (field, &pc.fields) {
        struct pc_requirements required = pc_required(input->arena, field->value);
        vec_each (each, &required)
            pc_accepts(each, "1.2");
    }
    settings_parse(input->arena, input->text);
    settings_parse_shell(input->arena, input->text);
    settings_parse_cache(input->arena, "/CMakeCache.txt", input->text, &flaws);
    depfile_parse(input->arena, input->text);
    makefile_parse(input->arena, &(struct env){0}, input->text);
}

void fuzz_bazelrc(const struct input *input) {
    struct bazelrc rc = {.arena = input->arena,
                         .fs = input->empty_fs,
                         .workspace = "/",
                         .flaws = &(struct flaws){0}};
    bazelrc_parse(&rc, "/.bazelrc", input->text);
}

static void require_words(const struct compile_command *command, void *context) {
    (void)context;
    if (!command->words.count)
        abort();
}

void fuzz_commands(const struct input *input) {
    compile_commands_read(input->arena, input->path, input->descriptor, require_words, NULL,
                          &(struct flaws){0});
}

void fuzz_masks(const struct input *input) {
    struct arena *arena = input->arena;
    const char *uuids[] = {"GPU-a0a0", NULL, "GPU-a0b1"};
    for (enum mask_dialect dialect = DIALECT_CUDA; dialect <= DIALECT_HIP; dialect++) {
        mask_read(arena, dialect, input->text, (struct mask_devices){COUNT_OF(uuids), uuids});
        mask_read(arena, dialect, input->text, (struct mask_devices){SIZE_MAX, NULL});
    }
    mask_guess(arena, input->text);
    gpu_names_parse(arena, &input->book->tables, input->text, &(struct stated_hardware){0},
                    &(struct error){.arena = arena});
    struct collector collector = {.arena = arena,
                                  .facts = facts_new(arena),
                                  .env = &(struct env){0},
                                  .tables = &input->book->tables};
    each_of (name, "ZE_AFFINITY_MASK", "ONEAPI_DEVICE_SELECTOR", "HSA_OVERRIDE_GFX_VERSION")
        collector.env = env_with(arena, collector.env, name, input->text);
    survey_intel_masks(&(struct survey){.collector = &collector});
    survey_override(&(struct survey){.collector = &collector});
}

void fuzz_log(const struct input *input) {
    log_read(input->arena, &input->book->tables, fs_new(input->arena), input->path, 0,
             &(struct log){0}, &(struct error){.arena = input->arena});
}

void fuzz_rules(const struct input *input) {
    struct rulebook *book = rulebook_new(input->arena, NULL, RULES_BARE);
    const char *table =
        "{\"table\": \"t\", \"meaning\": \"m\", \"columns\": {\"id\": {\"type\": \"text\", \"meaning\": \"m\"}}, \"rows\": [{\"id\": \"a\"}]}";
    struct rule_file files[] = {{"t.json", table, strlen(table)},
                                {"input.json", input->text, input->bytes.size}};
    struct example_tally tally = {0};
    rulebook_add(book, &(struct rule_files){.items = files, .count = COUNT_OF(files)},
                 &tally.failures);
    vec_each (rule, &book->rules)
        examples_run(input->arena, book, *rule, &tally);
}

/* Whatever is accepted must also replay, compare and print. */
void fuzz_snapshot(const struct input *input) {
    struct arena *arena = input->arena;
    struct snapshot snapshot;
    if (!snapshot_parse(arena, input->bytes, &snapshot, &(struct error){.arena = arena}))
        return;
    struct diagnosis *diagnosis = engine_diagnose(arena, input->book, snapshot.facts, NULL);
    snapshot_restore_findings(arena, &snapshot, &(struct strings){0}, diagnosis);
    fingerprint_findings(arena, &(struct anchors){0}, &diagnosis->findings);
    const struct report report = {
        .command = "check", .facts = snapshot.facts, .diagnosis = diagnosis};
    report_text(arena, &report, (struct text_style){.columns = 80});
    report_json(arena, &report);
    report_sarif(arena, &report);
    report_junit(arena, &report);
    report_markdown(arena, &report);
    struct grouping *grouping = grouping_new(arena, &input->book->tables);
    grouping_add(grouping, arena, "a.json", &(struct snapshot){.facts = facts_new(arena)});
    grouping_add(grouping, arena, "b.json", &snapshot);
    grouping_conclude(grouping, facts_new(arena));
}

void fuzz_policy(const struct input *input) {
    struct error error = {.arena = input->arena};
    config_parse(input->arena, input->bytes, &(struct config){0}, &error);
    baseline_parse(input->arena, input->bytes, &(struct map){.arena = input->arena}, &error);
}

void fuzz_ld_debug(const struct input *input) {
    struct traced_processes processes = trace_parse(input->arena, input->bytes);
    vec_each (process, &processes)
        if (!(*process)->loads.count)
            abort();
}
