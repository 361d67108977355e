/* Two OpenMP runtimes in one process, such as libgomp and libiomp5. */
#include "sources/conflicts/parts.h"

struct runtime_sign {
    struct elf_query fork_call;
    const char *family;
};

typedef VEC(struct runtime_sign) sign_list;

static sign_list runtime_signs(const struct collector *c) {
    sign_list signs = {0};
    table_each (row, c->tables, "openmp_runtimes") {
        const struct strings *calls = record_list(*row, "fork_calls");
        vec_each (call, calls)
            vec_push(c->arena, &signs,
                     (struct runtime_sign){elf_query_name(*call), record_text(*row, "family")});
    }
    return signs;
}

/* By its exports, not its soname: conda installs LLVM's runtime as libgomp.so.1. */
static const char *openmp_family(const sign_list *signs, const struct elf_file *file) {
    vec_each (sign, signs)
        if (elf_lookup(file, &sign->fork_call))
            return sign->family;
    return NULL;
}

struct binding {
    const char *symbol;
    const struct ld_object *provider;
};

/* The first of the object's imports among `symbols` that binds to a library other than `except`. */
static struct binding find_binding(const struct scope *scope, const struct ld_object *object,
                                   const struct strings *symbols, const struct ld_object *except) {
    vec_each (reference, &object->file->references) {
        const char *name =
            elf_symbol_name(object->file, elf_symbol(object->file, reference->symbol));
        if (!strings_contain(symbols, name))
            continue;
        struct elf_query query = elf_query_reference(object->file, reference);
        const struct ld_object *provider = ld_find_provider(scope->process, object->load, &query);
        if (provider && provider != except)
            return (struct binding){name, provider};
    }
    return (struct binding){0};
}

/* One runtime starts the object's threads (GOMP_parallel) and another answers omp_get_thread_num,
 * so every thread takes itself for thread 0. */
static void add_split(const struct scope *scope, const struct ld_object *object) {
    const struct collector *c = scope->collector;
    struct strings fork_calls = {0};
    table_each (row, c->tables, "openmp_runtimes")
        strings_extend(c->arena, &fork_calls, record_list(*row, "fork_calls"));
    struct binding start = find_binding(scope, object, &fork_calls, NULL);
    if (!start.provider)
        return;
    struct binding query = find_binding(
        scope, object, STRINGS("omp_get_num_threads", "omp_get_thread_num"), start.provider);
    if (!query.provider)
        return;
    FACT_ADD(c->facts, openmp_split, .scope = scope->name, .object = scope_path(scope, object),
             .fork_call = start.symbol, .forker = scope_path(scope, start.provider),
             .query_call = query.symbol, .answerer = scope_path(scope, query.provider),
             .mkl_layer = mkl_layer_name(object));
}

const char *collect_openmp(const struct scope *scope, const struct ld_objects *loaded) {
    const sign_list signs = runtime_signs(scope->collector);
    const char *first_gnu = NULL;
    size_t runtimes = 0;
    vec_each (object, loaded) {
        const char *family = openmp_family(&signs, (*object)->file);
        if (!family)
            continue;
        if (!runtimes++ && str_equal(family, "GNU"))
            first_gnu = scope_path(scope, *object);
        FACT_ADD(scope->collector->facts, openmp_runtime, .scope = scope->name,
                 .path = scope_path(scope, *object), .family = family,
                 .chain = needed_through(scope, *object));
    }
    vec_each (object, loaded)
        if (runtimes > 1 && !openmp_family(&signs, (*object)->file))
            add_split(scope, *object);
    return first_gnu;
}
