/* The GPU architectures that a build would ask its compilers for. */
#include "base/version.h"
#include "collect/toolchain/parts.h"

static const char DIGITS[] = "0123456789";

static const char *canonical(struct arena *arena, const char *word, bool bare_numbers) {
    const char *gfx = str_after(word, "gfx"), *number = str_after(word, "sm_");
    if (gfx)
        return strspn(gfx, DIGITS)
                   ? str_slice(arena, word,
                               str_ends(word, "-generic") ? strlen(word)
                                                          : 3 + strspn(gfx, "0123456789abcdef"))
                   : NULL;
    number = number ? number : str_after(word, "compute_");
    number = number ? number : bare_numbers ? str_without(arena, word, ".") : "";
    int length = (int)strspn(number, DIGITS);
    return length >= 2 ? str_format(arena, "sm_%.*s", length, number) : NULL;
}

void architectures_add(struct arena *arena, struct wanted_archs *list, const char *text,
                       bool bare_numbers, struct wanted_arch origin) {
    struct strings words = str_words(arena, text, " \t\r\n;,=[]\"'\\");
    vec_each (word, &words) {
        origin.arch = canonical(arena, *word, bare_numbers);
        vec_each (known, list)
            if (str_equal(known->arch, origin.arch) && str_equal(known->source, origin.source))
                origin.arch = NULL;
        if (origin.arch)
            vec_push(arena, list, origin);
    }
}

struct wanted_archs architectures_wanted(const struct toolchain *toolchain, const char *prefix,
                                         const char *reader) {
    const struct collector *c = toolchain->collector;
    struct wanted_archs all = {0}, chosen = {0};
    table_each (row, c->tables, "env_variables") {
        const char *name = record_text(*row, "name");
        bool is_list = str_equal(record_text(*row, "role"), "architectures");
        if (str_equal(record_text(*row, "reader"), reader))
            architectures_add(c->arena, &all, env_get(c->env, name), is_list,
                              (struct wanted_arch){.source = name,
                                                   .variable = is_list ? name : NULL,
                                                   .demanded = true});
    }
    for (size_t i = 0; reader && i < toolchain->from_build_files.count; i++)
        vec_push(c->arena, &all, toolchain->from_build_files.items[i]);
    vec_each (gpu, &toolchain->gpus)
        architectures_add(c->arena, &all,
                          gpu->fact->presented_as ? gpu->fact->presented_as : gpu->fact->gpu, false,
                          (struct wanted_arch){.source = gpu->fact->stated
                                                             ? "the GPU that is judged for"
                                                             : "this machine's GPU"});
    vec_each (wanted, &all)
        if (str_starts(wanted->arch, prefix))
            vec_push(c->arena, &chosen, *wanted);
    return chosen;
}

static const char *known_ones(const struct collector *c, const char *list,
                              const struct strings *known) {
    struct strings words = str_words(c->arena, list, " ;,"), kept = {0};
    vec_each (word, &words) {
        const char *arch = canonical(c->arena, *word, true);
        if (!arch || strings_contain(known, arch))
            vec_push(c->arena, &kept, *word);
    }
    return kept.count ? strings_join(c->arena, &kept, ";") : NULL;
}

void architectures_refuse(const struct toolchain *toolchain, const struct wanted_arch *wanted,
                          struct fact_unknown_architecture fact) {
    const struct collector *c = toolchain->collector;
    fact.arch = wanted->arch;
    fact.source = wanted->source;
    fact.variable = wanted->variable;
    fact.demanded = wanted->demanded || toolchain_requires(toolchain, fact.feature);
    if (wanted->variable && fact.known.count)
        fact.repaired = known_ones(c, env_get(c->env, wanted->variable), &fact.known);
    const struct record *row = table_lookup(c->tables, "gpu_architectures", "arch", wanted->arch);
    const char *since = record_text(row, "since"), *dropped = record_text(row, "dropped");
    if (fact.version && !str_contains(path_base(fact.compiler), "clang")) {
        fact.since = since && version_compare(fact.version, since) < 0 ? since : NULL;
        fact.dropped = dropped && version_compare(fact.version, dropped) >= 0 ? dropped : NULL;
    }
    facts_add(c->facts, KIND_unknown_architecture, &fact);
    toolchain_lacks(toolchain, fact.feature,
                    str_format(c->arena, "%s does not know %s", fact.compiler, fact.arch));
}

struct strings architectures_of_cuda(const struct collector *c, const char *version) {
    struct strings known = {0};
    if (!version ||
        !table_lookup(c->tables, "cuda_releases", "cuda", version_prefix(c->arena, version, 2)))
        return known;
    table_each (row, c->tables, "gpu_architectures") {
        const char *since = record_text(*row, "since"), *dropped = record_text(*row, "dropped");
        if (since && version_compare(version, since) >= 0 &&
            (!dropped || version_compare(version, dropped) < 0))
            vec_push(c->arena, &known, record_text(*row, "arch"));
    }
    return known;
}
