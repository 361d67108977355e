/* Unknown is not absent. */
#include "rules/engine.h"
#include "unit.h"

static const char NO_TOOLKIT[] =
    "{\"id\": \"test/no-toolkit\", \"title\": \"t\", \"severity\": \"error\", \"why\": [\"w\"],"
    " \"match\": [{\"kind\": \"variable\"}, {\"not\": {\"kind\": \"toolkit\"}}], \"message\": \"m\"}";

static const struct diagnosis *diagnose(struct arena *arena, enum coverage environment,
                                        enum coverage toolkits) {
    struct rulebook *book = rulebook_new(arena, NULL, RULES_BARE);
    struct strings problems = {0};
    struct rule_file file = {"test.json", NO_TOOLKIT, sizeof NO_TOOLKIT - 1};
    rulebook_add(book, &(struct rule_files){.items = &file, .count = 1}, &problems);
    assert_int_equal(problems.count, 0);

    struct facts *facts = facts_new(arena);
    FACT_ADD(facts, variable, .name = "A");
    facts->topics = TOPIC_BIT(environment) | TOPIC_BIT(toolkits);
    facts->coverage[KIND_variable] = environment;
    facts->coverage[KIND_toolkit] = toolkits;
    if (toolkits == COVERAGE_PARTIAL)
        facts_kind_gap(facts, KIND_toolkit, "toolkits", "unreadable");
    return engine_diagnose(arena, book, facts, NULL);
}

static void a_complete_kind_proves_absence(void **state) {
    assert_int_equal(diagnose(*state, COVERAGE_COMPLETE, COVERAGE_COMPLETE)->findings.count, 1);
}

static void a_partial_kind_still_proves_presence(void **state) {
    assert_int_equal(diagnose(*state, COVERAGE_PARTIAL, COVERAGE_COMPLETE)->findings.count, 1);
}

static void a_partial_kind_makes_the_rule_not_checked(void **state) {
    const struct diagnosis *diagnosis = diagnose(*state, COVERAGE_COMPLETE, COVERAGE_PARTIAL);
    assert_int_equal(diagnosis->findings.count, 0);
    assert_true(strings_contain(&diagnosis->not_checked.items[0].rules, "test/no-toolkit"));
}

static void an_unasked_kind_silences_the_rule(void **state) {
    const struct diagnosis *diagnosis = diagnose(*state, COVERAGE_COMPLETE, COVERAGE_UNASKED);
    assert_int_equal(diagnosis->findings.count + diagnosis->not_checked.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT_TEST(a_complete_kind_proves_absence),
        UNIT_TEST(a_partial_kind_still_proves_presence),
        UNIT_TEST(a_partial_kind_makes_the_rule_not_checked),
        UNIT_TEST(an_unasked_kind_silences_the_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
