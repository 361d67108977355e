#include "base/bytes.h"
#include "base/escape.h"
#include "base/map.h"
#include "base/path.h"
#include "base/version.h"
#include "unit.h"

static void versions_order_by_number(void **state) {
    (void)state;
    assert_true(version_compare("GLIBCXX_3.4.9", "GLIBCXX_3.4.30") < 0);
    assert_true(version_compare("580.65.06", "580.178.04") < 0);
    assert_true(version_compare("2.36", "2.4") > 0);
    assert_true(version_compare("12.4.1", "12.4") > 0);
    assert_int_equal(version_compare("12.4", "12.04.0"), 0);
    assert_true(version_compare("99999999999999999999", "99999999999999999998") > 0);
}

static void version_order_is_antisymmetric(void **state) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        const char *a = unit_random_text(*state, &seed, "0019..a", 6),
                   *b = unit_random_text(*state, &seed, "0019..a", 6);
        assert_int_equal(version_compare(a, b) < 0, version_compare(b, a) > 0);
    }
}

static void escapes_are_reversible_and_clean(void **state) {
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        const char *bytes =
            unit_random_text(*state, &seed, "\\\\xx41 \n\033\xc2\x9b\xe2\x80\xae\xed\xa0\xff", 12);
        assert_string_equal(unescape_bytes(*state, escape_bytes(*state, bytes)), bytes);
        const char *shown = escape_terminal(*state, bytes);
        assert_string_equal(unescape_bytes(*state, shown), bytes);
        for (size_t length; *shown; shown += length) {
            uint32_t code;
            length = utf8_decode(shown, &code);
            assert_true(length && !utf8_is_control(code));
        }
    }
    assert_string_equal(escape_bytes(*state, "C:\\caf\xc3\xa9"), "C:\\caf\xc3\xa9");
}

static void a_map_keeps_every_key(void **state) {
    struct map map = {.arena = *state};
    for (int i = 0; i < 5000; i++)
        map_put(&map, str_format(*state, "%d", i), str_format(*state, "%d", -i));
    for (int i = 0; i < 5000; i++)
        assert_string_equal(map_get(&map, str_format(*state, "%d", i)),
                            str_format(*state, "%d", -i));
    assert_null(map_get(&map, "5000"));
}

static void paths_as_text(void **state) {
    assert_string_equal(path_collapse(*state, "/../a//b/./../c/"), "/a/c");
    assert_string_equal(path_collapse(*state, "a/../../b"), "../b");
    assert_string_equal(path_dir(*state, "/a"), "/");
    assert_true(path_within("/usr/lib/x", "/usr/lib"));
    assert_false(path_within("/usr/lib64", "/usr/lib"));
}

static void ranges_do_not_wrap(void **state) {
    (void)state;
    struct bytes bytes = {(const unsigned char *)"ab\0cd", 5};
    assert_null(bytes_slice(bytes, 2, UINT64_MAX).data);
    assert_null(bytes_from(bytes, 6).data);
    assert_int_equal(bytes_number(bytes, 4, 2), 0);
    assert_string_equal(bytes_string(bytes, 0), "ab");
    assert_null(bytes_string(bytes, 3));
}

static void a_large_arena_gives_zeroed_memory(void **state) {
    (void)state;
    enum { PIECE = 100001, PIECES = 100 };
    struct arena *arena = arena_new();
    arena_expect_megabytes(arena);
    for (int i = 0; i < PIECES; i++) {
        char *piece = arena_alloc(arena, PIECE);
        assert_null(memchr(piece, 'x', PIECE));
        memset(piece, 'x', PIECE);
    }
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT_TEST(versions_order_by_number),
        UNIT_TEST(version_order_is_antisymmetric),
        UNIT_TEST(escapes_are_reversible_and_clean),
        UNIT_TEST(a_map_keeps_every_key),
        UNIT_TEST(a_large_arena_gives_zeroed_memory),
        UNIT_TEST(paths_as_text),
        UNIT_TEST(ranges_do_not_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
