#include "facts/schema.h"

/* One function for each kind gives its fields a scope in which `self` names the struct. */
#define TEXT(name, meaning) {#name, FIELD_TEXT, offsetof(self, name), meaning},
#define NUMBER(name, meaning) {#name, FIELD_NUMBER, offsetof(self, name), meaning},
#define FLAG(name, meaning) {#name, FIELD_FLAG, offsetof(self, name), meaning},
#define LIST(name, meaning) {#name, FIELD_LIST, offsetof(self, name), meaning},
#define FACT(name, source, meaning, ...)                                                           \
    static const struct kind *describe_##name(void) {                                              \
        typedef struct fact_##name self;                                                           \
        static const struct field fields[] = {__VA_ARGS__};                                        \
        static const struct kind described = {{#name, sizeof(self), fields, COUNT_OF(fields)},     \
                                              KIND_##name,                                         \
                                              SOURCE_##source,                                     \
                                              meaning};                                            \
        return &described;                                                                         \
    }
#include "facts/kinds/all.def"
#undef FACT

const struct kind *schema_kind(enum kind_id id) {
    static const struct kind *(*const describers[])(void) = {
#define FACT(name, source, meaning, ...) describe_##name,
#include "facts/kinds/all.def"
    };
    return describers[id]();
}

const struct kind *schema_require_kind(const char *name, struct error *error) {
    for (enum kind_id id = 0; id < KIND_COUNT; id++)
        if (str_equal(schema_kind(id)->shape.name, name))
            return schema_kind(id);
    struct strings names = {0};
    for (enum kind_id id = 0; id < KIND_COUNT; id++)
        vec_push(error->arena, &names, schema_kind(id)->shape.name);
    error_record(error, "there is no kind of fact called '%s'%s", name,
                 strings_suggest(error->arena, &names, name));
    return NULL;
}

const char *schema_source_label(enum source_id id) {
    static const char *const labels[] = {
#define SOURCE(id, label) label,
#include "facts/kinds/sources.def"
    };
    return labels[id];
}

const char *schema_source_name(enum source_id id) {
    static const char *const names[] = {
#undef SOURCE
#define SOURCE(id, label) #id,
#include "facts/kinds/sources.def"
    };
    return names[id];
}
