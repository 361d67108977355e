/* Targets, their properties and result variables: the ways in which a path reaches a consumer. */
#include "buildfile/cmake/interpreter.h"

#include <strings.h>

static void record(const struct cmake_call *call, enum cmake_role role, const char *holder,
                   const char *value) {
    struct cmake *cmake = call->cmake;
    if (cmake->context.package && cmake_known(value) && cmake_spend(cmake, call->site, 128))
        vec_push(cmake->arena, &cmake->uses,
                 (struct cmake_use){role, value, holder, call->site, cmake->context});
}

/* The items of a list, less those under a generator expression that may not apply. */
static struct strings plain_items(struct arena *arena, const char *list) {
    struct strings items = str_words(arena, list, ";"), plain = {0};
    size_t open = 0;
    vec_each (item, &items) {
        const char *inner = str_after(*item, "$<LINK_ONLY:");
        if (!open && inner && !strchr(inner, '<'))
            vec_push(arena, &plain, str_until(arena, inner, ">"));
        else if (!open && !str_contains(*item, "$<"))
            vec_push(arena, &plain, *item);
        for (const char *at = *item; *at; at++)
            open = *at == '<' ? open + 1 : *at == '>' && open ? open - 1 : open;
    }
    return plain;
}

void cmake_use(const struct cmake_call *call, enum cmake_role role, const char *holder,
               const char *list) {
    struct strings items = plain_items(call->cmake->arena, list);
    vec_each (item, &items)
        if (**item == '/' && !str_contains(*item, " -") && !str_contains(*item, " /"))
            record(call, role, holder, *item);
}

static bool ends_in_one_of(struct arena *arena, const char *name, const char *suffixes) {
    struct strings list = str_words(arena, suffixes, " ");
    vec_each (suffix, &list)
        if (str_ends(name, *suffix))
            return true;
    return false;
}

void cmake_note_variable(const struct cmake_call *call, const char *name, const char *value) {
    struct cmake *cmake = call->cmake;
    const char *package = cmake->context.package;
    if (!package || !value || !*value)
        return;
    bool is_result =
        !strncasecmp(name, package, strlen(package)) && !(cmake->frame && cmake->frame->is_call);
    if (str_ends(name, "_COMPILER") &&
        ends_in_one_of(
            cmake->arena, name,
            "_C_COMPILER _CXX_COMPILER _Fortran_COMPILER _CUDA_COMPILER _HIP_COMPILER _HOST_COMPILER")) {
        record(call, CMAKE_COMPILER, name, value);
        if (str_starts(name, "CMAKE_"))
            vec_push(cmake->arena, &cmake->launchers, value);
    } else if (*name == '_' && strcasestr(name, "import_check_files_for_")) {
        cmake_use(call, CMAKE_NEEDED_FILE, "the check of its imported files", value);
    } else if (is_result &&
               ends_in_one_of(cmake->arena, name,
                              "_LIBRARIES _LIBRARY _LIBS _INCLUDE_DIR _INCLUDE_DIRS")) {
        cmake_use(call, CMAKE_RESULT, name, value);
    }
}

static void add_links(const struct cmake_call *call, const char *target, const char *list) {
    struct cmake *cmake = call->cmake;
    const char *key = cmake->context.package ? target : "";
    struct strings *links = map_get(&cmake->links, key), items = plain_items(cmake->arena, list);
    if (!links)
        map_put(&cmake->links, key, links = ARENA_NEW(cmake->arena, struct strings));
    vec_each (item, &items)
        if (cmake_spend(cmake, call->site, 64))
            vec_push(cmake->arena, links, *item);
    cmake_use(call, CMAKE_LIBRARY, target, list);
}

/* A value that is set again replaces the earlier one, which is how packages mend their paths. */
static void forget_uses(const struct cmake_call *call, const char *target, enum cmake_role role) {
    struct cmake *cmake = call->cmake;
    if (map_mark(&cmake->targets, str_format(cmake->arena, "%s %d", target, role)) ||
        !cmake_spend(cmake, call->site, cmake->uses.count))
        return;
    vec_each (use, &cmake->uses)
        if (use->role == role && str_equal(use->holder, target))
            use->context.certain = false;
}

static void set_property(const struct cmake_call *call, const char *target, const char *property,
                         const char *value, bool appends) {
    if (str_equal(property, "INTERFACE_INCLUDE_DIRECTORIES")) {
        if (!appends)
            forget_uses(call, target, CMAKE_INCLUDE_DIR);
        cmake_use(call, CMAKE_INCLUDE_DIR, target, value);
    } else if (str_starts(property, "IMPORTED_LOCATION") ||
               str_equal(property, "INTERFACE_SOURCES")) {
        cmake_use(call, CMAKE_LIBRARY, target, value);
    } else if (str_equal(property, "INTERFACE_LINK_LIBRARIES") ||
               str_starts(property, "IMPORTED_LINK_INTERFACE_LIBRARIES")) {
        if (!appends && str_starts(property, "INTERFACE"))
            forget_uses(call, target, CMAKE_LIBRARY);
        add_links(call, target, value);
    } else if (str_equal(property, "RULE_LAUNCH_COMPILE")) {
        struct strings words = str_words(call->cmake->arena, value, " ;");
        vec_each (word, &words)
            if (cmake_spend(call->cmake, call->site, 64))
                vec_push(call->cmake->arena, &call->cmake->launchers, *word);
    }
}

static size_t position_of(const struct cmake_call *call, const char *keyword) {
    size_t position = 0;
    while (position < call->words.count && !str_equal(call->words.items[position], keyword))
        position++;
    return position;
}

static void set_target_properties(const struct cmake_call *call) {
    size_t keyword = position_of(call, "PROPERTIES");
    for (size_t target = 0; target < keyword; target++)
        for (size_t i = keyword + 1; i + 1 < call->words.count; i += 2)
            if (cmake_spend(call->cmake, call->site, strlen(call->words.items[i + 1])))
                set_property(call, call->words.items[target], call->words.items[i],
                             call->words.items[i + 1], false);
}

bool cmake_run_target_command(const struct cmake_call *call) {
    struct cmake *cmake = call->cmake;
    const char *first = cmake_word(call, 0);
    if (str_equal(call->name, "add_library") || str_equal(call->name, "add_executable")) {
        map_put(&cmake->targets, first, cmake->context.certain ? "surely" : "");
        if (str_equal(cmake_word(call, 1), "ALIAS"))
            add_links(call, first, cmake_word(call, 2));
    } else if (str_equal(call->name, "set_target_properties")) {
        set_target_properties(call);
    } else if (str_equal(call->name, "set_property")) {
        size_t keyword = position_of(call, "PROPERTY");
        set_property(call, cmake_word(call, 1), cmake_word(call, keyword + 1),
                     cmake_list_from(call, keyword + 2, ""), position_of(call, "APPEND") < keyword);
    } else if (str_equal(call->name, "target_link_libraries") ||
               str_equal(call->name, "link_libraries")) {
        add_links(call, first, cmake_list_from(call, *call->name == 't', ""));
    } else if (str_equal(call->name, "target_include_directories")) {
        cmake_use(call, CMAKE_INCLUDE_DIR, first, cmake_list_from(call, 1, ""));
    } else {
        return false;
    }
    return true;
}

enum cmake_truth cmake_has_target(const struct cmake *cmake, const char *name) {
    const char *known = map_get(&cmake->targets, name);
    /* A Find module, which is not followed, is entered under the namespace that it defines. */
    if (!known && str_contains(name, "::"))
        known = map_get(&cmake->targets,
                        str_format(cmake->arena, "%s::", str_until(cmake->arena, name, ":")));
    return !cmake_known(name) || (known && !*known) ? CMAKE_MAYBE : known ? CMAKE_YES : CMAKE_NO;
}
