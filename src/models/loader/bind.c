#include "models/loader/bind.h"

#include "formats/elf/lookahead.h"
#include "models/loader/memo.h"
#include "models/loader/order.h"
#include "models/loader/tls.h"

struct binder {
    struct ld_process *process;
    struct ld_load *load;
    struct ld_objects scope;
    size_t unrelocated_glibc; /* libraries in the scope whose resolvers would crash */
    bool asked_to_bind_now;
};

struct binding {
    struct ld_object *provider;
    const Elf64_Sym *symbol;
};

static void fail(struct ld_load *load, bool lazily_too) {
    load->fails = true;
    load->fails_lazily |= lazily_too;
}

/* For a version, a SONAME counts only once something has asked for it. */
static const struct ld_object *find_asked(const struct ld_process *process, const char *name) {
    return map_get(&process->asked, name) ? ld_find_loaded(process, name) : NULL;
}

/* Each needed version must be defined by the file that the need names, lazy or not. Returns
 * whether some provider has no version table, in which case the order of look-ups matters. */
static bool check_versions(const struct binder *binder, const struct ld_object *object) {
    struct ld_load *load = binder->load;
    bool bare_provider = false;
    const char *named = NULL;
    const struct ld_object *provider = NULL;
    vec_each (version, &object->file->needed_versions) {
        /* The versions of one file come together. */
        if (version->file != named)
            provider = find_asked(binder->process, version->file);
        named = version->file;
        struct ld_missing_version fault = {object, provider, version};
        /* Unless the library is simply missing, its name in NEEDED was changed or held a token. */
        if (!provider && !load->incomplete &&
            !strings_contain(&binder->process->system->supplied.names, version->file)) {
            vec_push(binder->process->arena, &load->version_assertions, fault);
            fail(load, true);
        }
        if (!provider)
            continue;
        bare_provider |= !provider->file->symbol_versions.data;
        if (provider->file->defined_versions.count && !version->weak &&
            !elf_defines_version(provider->file, version)) {
            vec_push(binder->process->arena, &load->missing_versions, fault);
            fail(load, true);
        }
    }
    return bare_provider;
}

static struct binding look_in(const struct ld_objects *scope, const struct elf_query *query,
                              const struct ld_object *skipped) {
    vec_each (object, scope) {
        const Elf64_Sym *symbol = *object == skipped ? NULL : elf_lookup((*object)->file, query);
        if (symbol)
            return (struct binding){*object, symbol};
    }
    return (struct binding){0};
}

const struct ld_object *ld_find_provider(const struct ld_process *process,
                                         const struct ld_load *load,
                                         const struct elf_query *query) {
    const struct ld_object *provider = look_in(&process->global, query, NULL).provider;
    return provider ? provider : look_in(&load->list, query, NULL).provider;
}

static void claim_tls(const struct binder *binder, const struct ld_object *user,
                      struct ld_object *owner, enum elf_use use) {
    struct ld_process *process = binder->process;
    if (use < USE_TLS_STATIC || ld_tls_claim(process, owner, use == USE_TLS_DESCRIPTOR) ||
        use == USE_TLS_DESCRIPTOR)
        return;
    vec_each (known, &binder->load->tls_overflows)
        if (known->owner == owner)
            return;
    vec_push(process->arena, &binder->load->tls_overflows,
             (struct ld_tls_overflow){user, owner, process->tls.size - process->tls.used,
                                      process->tls.align});
    fail(binder->load, true);
}

static bool is_supplied_elsewhere(const struct ld_process *process, const struct elf_query *query) {
    vec_each (file, &process->brought_along)
        if (elf_lookup(*file, query))
            return true;
    return process->trusts_other_machine &&
           strings_match(&process->system->supplied.symbols, query->name);
}

static void record_unresolved(const struct binder *binder, const struct ld_object *object,
                              const struct elf_query *query, bool deferrable) {
    bool fatal = !deferrable || binder->load->binds_now;
    if (is_supplied_elsewhere(binder->process, query))
        return;
    vec_push(binder->process->arena, &binder->load->unresolved,
             (struct ld_unresolved){object, *query, deferrable, fatal});
    if (fatal)
        fail(binder->load, !deferrable);
}

static bool trips_assertion(const struct ld_process *process, const struct elf_query *query,
                            const struct ld_object *provider) {
    return query->version && query->version->file && !provider->file->symbol_versions.data &&
           ld_find_loaded(process, query->version->file) == provider &&
           process->profile->asserts_version_table;
}

/* Old loaders give up at the file that a version names, even if a later one has the symbol. */
static bool lies_past_named_file(const struct binder *binder, const struct elf_query *query,
                                 const struct ld_object *provider) {
    if (!binder->process->profile->pins_versions_to_files || !query->version ||
        !query->version->file)
        return false;
    const struct ld_object *named = ld_find_loaded(binder->process, query->version->file);
    vec_each (object, &binder->scope)
        if (*object == provider || *object == named)
            return *object != provider;
    return false;
}

/* glibc's own resolvers read the CPU's features through their GOT, and so crash when called early.
 * Whether another library's do cannot be told. */
static bool resolver_would_crash(const struct ld_process *process, const struct ld_object *object,
                                 struct binding found) {
    return ELF64_ST_TYPE(found.symbol->st_info) == STT_GNU_IFUNC && found.provider != object &&
           !found.provider->relocated && process->profile->machine == EM_X86_64 &&
           ld_since(process->profile, "2.26") &&
           elf_imports(found.provider->file, "_rtld_global_ro");
}

/* Returns the provider, or NULL. */
static const struct ld_object *bind_reference(const struct binder *binder, struct ld_object *object,
                                              const struct elf_reference *reference,
                                              struct elf_query query) {
    struct ld_process *process = binder->process;
    struct ld_load *load = binder->load;
    const Elf64_Sym *symbol = elf_symbol(object->file, reference->symbol);
    if (elf_symbol_is_private(symbol)) {
        claim_tls(binder, object, object, reference->use);
        return object;
    }

    struct binding found = {object,
                            object->file->symbolic ? elf_lookup(object->file, &query) : NULL};
    if (!found.symbol || reference->use == USE_COPY)
        found =
            look_in(&binder->scope, &query, reference->use == USE_COPY ? process->program : NULL);
    bool deferrable =
        reference->use == USE_CALL && !object->file->bind_now && !binder->asked_to_bind_now;
    if (!found.provider || lies_past_named_file(binder, &query, found.provider)) {
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
            record_unresolved(binder, object, &query, deferrable);
        return NULL;
    }
    if (trips_assertion(process, &query, found.provider) && (!deferrable || load->binds_now)) {
        vec_push(process->arena, &load->version_assertions,
                 (struct ld_missing_version){object, found.provider, query.version});
        fail(load, !deferrable);
    }
    /* A program's lazy call finds its resolver ready, so nothing is wrong with it. */
    if ((!deferrable || (load->binds_now && load->is_dlopen)) &&
        resolver_would_crash(process, object, found)) {
        vec_push(process->arena, &load->early_resolvers,
                 (struct ld_early_resolver){object, found.provider, query.name});
        fail(load, !deferrable);
    }
    if (reference->use == USE_COPY && found.symbol->st_size > symbol->st_size)
        vec_push(process->arena, &load->resized_copies,
                 (struct ld_resized_copy){found.provider, query.name, symbol->st_size,
                                          found.symbol->st_size});
    claim_tls(binder, object, found.provider, reference->use);
    return found.provider;
}

/* Only glibc's own libraries have such resolvers. */
static bool is_unrelocated_glibc(const struct ld_object *object) {
    return !object->relocated && object->file->needs_glibc_private;
}

static void relocate(const struct binder *binder, struct ld_object *object) {
    struct ld_system *system = binder->process->system;
    const struct elf_file *file = object->file;
    bool order_matters =
        check_versions(binder, object) || binder->process->profile->pins_versions_to_files;
    if (!file->references.count)
        return;
    if (!order_matters && !binder->unrelocated_glibc)
        ld_memo_mark_safe(system, file);
    struct ld_agenda agenda = ld_memo_agenda(system, file, order_matters);
    const struct elf_file *last_provider = NULL;
    for (;;) {
        const struct elf_reference *batch[ELF_LOOKAHEAD];
        struct elf_query queries[ELF_LOOKAHEAD];
        size_t count = ld_agenda_take(&agenda, batch, ELF_LOOKAHEAD);
        if (!count)
            return;
        elf_look_ahead(file, batch, count, last_provider, queries);
        for (size_t i = 0; i < count; i++) {
            const struct ld_object *provider = bind_reference(binder, object, batch[i], queries[i]);
            if (!provider)
                continue;
            last_provider = provider->file;
            ld_agenda_record(&agenda, batch[i], last_provider);
        }
    }
}

static void mark_ready(const struct binder *binder, struct ld_object *object) {
    object->relocated = true;
    if (object->path)
        ld_memo_mark_ready(binder->process->system, object->file);
}

void ld_bind(struct ld_process *process, struct ld_load *load) {
    struct binder binder = {.process = process,
                            .load = load,
                            .asked_to_bind_now =
                                env_get_nonempty(process->env, "LD_BIND_NOW") != NULL};
    vec_each (object, &process->global)
        vec_push(process->arena, &binder.scope, *object);
    vec_each (object, &load->list)
        if (!(*object)->global)
            vec_push(process->arena, &binder.scope, *object);
    ld_memo_begin_scope(process->system);
    vec_each (object, &binder.scope) {
        binder.unrelocated_glibc += is_unrelocated_glibc(*object);
        if ((*object)->relocated)
            mark_ready(&binder, *object);
    }
    struct ld_objects order = ld_relocation_order(process, load);
    vec_each (object, &order) {
        if (!(*object)->relocated)
            relocate(&binder, *object);
        binder.unrelocated_glibc -= is_unrelocated_glibc(*object);
        mark_ready(&binder, *object);
    }
}
