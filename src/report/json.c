#include "base/map.h"
#include "report/report.h"

enum { SCHEMA_VERSION = 1 };

static cJSON *add_array(cJSON *parent, const char *key) {
    return json_add(parent, key, cJSON_CreateArray());
}

static cJSON *add_object(cJSON *parent, const char *key) {
    return json_add(parent, key, cJSON_CreateObject());
}

static void add_device_code(struct arena *arena, const struct facts *facts,
                            const struct map *by_scope) {
    struct map verdicts = {.arena = arena};
    facts_each (code, device_code, facts) {
        cJSON *json =
            add_object(cJSON_GetObjectItem(map_get(by_scope, code->scope), "device_code"), NULL);
        record_to_json(arena, &code->record, "scope", json);
        map_put(&verdicts, str_format(arena, "%s//%s", code->scope, code->file),
                add_array(json, "verdicts"));
    }
    facts_each (verdict, device_verdict, facts) {
        cJSON *json = add_object(
            map_get(&verdicts, str_format(arena, "%s//%s", verdict->scope, verdict->file)), NULL);
        json_add_text(arena, json, "gpu", verdict->gpu);
        json_add_text(arena, json, "result", verdict->result);
        json_add(json, "modules", cJSON_CreateNumber((double)verdict->modules));
        json_add(json, "failing", cJSON_CreateNumber((double)verdict->failing));
    }
}

static void add_targets(struct arena *arena, const struct facts *facts, cJSON *root) {
    cJSON *targets = add_array(root, "targets");
    struct map by_scope = {.arena = arena};
    facts_each (target, target, facts) {
        cJSON *json = add_object(targets, NULL);
        json_add_text(arena, json, "path", target->scope);
        json_add_text(arena, json, "role", target->role);
        json_add(json, "loads",
                 str_equal(target->verdict, "unknown")
                     ? cJSON_CreateNull()
                     : cJSON_CreateBool(str_equal(target->verdict, "loads")));
        json_add(json, "starts_lazily", cJSON_CreateBool(target->starts_lazily));
        json_add_text(arena, json, "host", target->host);
        json_add_text(arena, json, "interpreter", target->interpreter);
        json_add_text(arena, json, "glibc", target->glibc);
        json_add_texts(arena, json, "assumptions", &target->assumptions);
        add_array(json, "libraries");
        add_array(json, "device_code");
        map_put(&by_scope, target->scope, json);
    }
    facts_each (library, library, facts) {
        cJSON *libraries = cJSON_GetObjectItem(map_get(&by_scope, library->scope), "libraries");
        if (libraries)
            record_to_json(arena, &library->record, "scope", add_object(libraries, NULL));
    }
    add_device_code(arena, facts, &by_scope);
}

static void add_fix(struct arena *arena, const struct fix *fix, cJSON *json) {
    json_add_text(arena, json, "description", fix->description);
    json_add_text(arena, json, "command", fix->command);
    json_add(json, "verified", cJSON_CreateBool(fix->verified));
    cJSON *actions = add_array(json, "actions");
    vec_each (action, &fix->actions) {
        cJSON *item = add_object(actions, NULL);
        json_add_text(arena, item, "op", ACTION_OP_NAMES[action->op]);
        json_add_text(arena, item, "var", action->variable);
        json_add_text(arena, item, "value", action->value);
    }
}

static void add_finding(struct arena *arena, const struct finding *finding, cJSON *json) {
    json_add_text(arena, json, "rule", finding->rule);
    json_add_text(arena, json, "severity", SEVERITY_NAMES[finding->severity]);
    json_add_text(arena, json, "confidence", CONFIDENCE_NAMES[finding->confidence]);
    json_add_text(arena, json, "message", finding->message);
    json_add_texts(arena, json, "evidence", &finding->evidence);
    json_add_texts(arena, json, "targets", &finding->targets);
    cJSON *fixes = add_array(json, "fixes");
    vec_each (fix, &finding->fixes)
        add_fix(arena, fix, add_object(fixes, NULL));
}

static void add_facts(struct arena *arena, const struct records *records, cJSON *array) {
    vec_each (record, records)
        record_to_json(arena, *record, NULL, add_object(array, NULL));
}

static void add_runtimes(struct arena *arena, const struct facts *facts, cJSON *array) {
    facts_each (library, runtime_library, facts) {
        cJSON *json = add_object(array, NULL);
        record_to_json(arena, &library->record, NULL, json);
        cJSON *versions = add_array(json, "versions"), *errors = add_array(json, "errors");
        facts_each (version, runtime_version, facts)
            if (str_equal(version->runtime, library->runtime))
                record_to_json(arena, &version->record, "runtime", add_object(versions, NULL));
        facts_each (error, runtime_error, facts)
            if (str_equal(error->runtime, library->runtime))
                record_to_json(arena, &error->record, "runtime", add_object(errors, NULL));
    }
}

const char *report_json(struct arena *arena, const struct report *report) {
    const struct diagnosis *diagnosis = report->diagnosis;
    cJSON *root = json_new_object(arena);
    json_add(root, "schema_version", cJSON_CreateNumber(SCHEMA_VERSION));
    json_add_text(arena, root, "version", ACCEL_DOCTOR_VERSION);
    json_add_text(arena, root, "command", report->command);
    cJSON *summary = add_object(root, "summary");
    json_add(summary, "errors",
             cJSON_CreateNumber((double)diagnosis_count(diagnosis, SEVERITY_ERROR)));
    json_add(summary, "warnings",
             cJSON_CreateNumber((double)diagnosis_count(diagnosis, SEVERITY_WARNING)));
    json_add(summary, "notes",
             cJSON_CreateNumber((double)diagnosis_count(diagnosis, SEVERITY_NOTE)));

    cJSON *findings = add_array(root, "findings");
    vec_each (finding, &diagnosis->findings)
        add_finding(arena, finding, add_object(findings, NULL));
    add_targets(arena, report->facts, root);
    add_facts(arena, &report->facts->of_kind[KIND_toolkit], add_array(root, "toolkits"));
    add_facts(arena, &report->facts->of_kind[KIND_compiler], add_array(root, "compilers"));
    add_facts(arena, &report->facts->of_kind[KIND_header_copy], add_array(root, "headers"));
    add_facts(arena, &report->facts->of_kind[KIND_mpi], add_array(root, "mpi"));
    add_facts(arena, &report->facts->of_kind[KIND_mpi_gpu_support],
              add_array(root, "mpi_gpu_support"));
    add_facts(arena, &report->facts->of_kind[KIND_build_file], add_array(root, "build_files"));
    add_facts(arena, &report->facts->of_kind[KIND_gpu], add_array(root, "devices"));
    add_runtimes(arena, report->facts, add_array(root, "runtimes"));

    struct strings checked = report_checked(arena, report->facts);
    json_add_texts(arena, root, "checked", &checked);
    cJSON *not_checked = add_array(root, "not_checked");
    vec_each (entry, &diagnosis->not_checked) {
        cJSON *json = add_object(not_checked, NULL);
        json_add_text(arena, json, "what", entry->what);
        json_add_text(arena, json, "why", entry->why);
        json_add_texts(arena, json, "rules", &entry->rules);
    }
    return json_print(arena, root);
}
