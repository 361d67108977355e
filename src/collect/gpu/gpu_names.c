/* What people type for a GPU or a driver, turned into canonical names. */
#include "base/version.h"
#include "collect/gpu/judged.h"

#include <ctype.h>

enum { MOST_WORDS_IN_NAME = 6, OLDEST_SM = 30, NEWEST_PLAUSIBLE_SM = 299 };

static const char *squeezed(struct arena *arena, const char *name) {
    return str_without(arena, str_lower(arena, name), " -_");
}

static const char *find_product(struct arena *arena, const struct tables *tables,
                                const char *typed) {
    const char *wanted = squeezed(arena, typed);
    table_each (row, tables, "gpu_architectures") {
        const struct strings *products = record_list(*row, "products");
        if (str_equal(squeezed(arena, record_text(*row, "arch")), wanted))
            return record_text(*row, "arch");
        vec_each (product, products)
            if (str_equal(squeezed(arena, *product), wanted))
                return record_text(*row, "arch");
    }
    return NULL;
}

/* sm_90, compute_90, sm90a, 9.0, 9.0+PTX, 90-real. A GPU has no suffix: it runs its own `a` code.
 */
static const char *parse_nvidia(struct arena *arena, const char *word) {
    const char *rest = str_starts(word, "sm")        ? word + 2
                       : str_starts(word, "compute") ? word + 7
                                                     : word;
    const char *number =
        isdigit((unsigned char)rest[*rest == '_']) ? version_find(arena, rest) : NULL;
    const char *suffix = number ? rest + (*rest == '_') + strlen(number) : "?";
    suffix += *suffix == 'a' || *suffix == 'f';
    const char *dot = number ? strchr(number, '.') : NULL;
    int64_t sm;
    if (!number || (dot && strlen(dot) != 2) ||
        !str_to_number(str_without(arena, number, "."), &sm) ||
        (*suffix && !str_equal(suffix, "+ptx") && !str_equal(suffix, "-real") &&
         !str_equal(suffix, "-virtual")))
        return NULL;
    return sm >= OLDEST_SM && sm <= NEWEST_PLAUSIBLE_SM ? str_format(arena, "sm_%jd", (intmax_t)sm)
                                                        : NULL;
}

static const char *parse_amd(struct arena *arena, const char *word) {
    struct strings parts = str_split(arena, word, ":");
    const char *digits = str_after(parts.items[0], "gfx");
    if (!digits || strlen(digits) < 3 || strlen(digits) > 4 || !isdigit((unsigned char)*digits) ||
        digits[strspn(digits, "0123456789abcdef")])
        return NULL;
    for (size_t i = 1; i < parts.count; i++)
        if (!str_glob(parts.items[i], "xnack[+-]") && !str_glob(parts.items[i], "sramecc[+-]"))
            return NULL;
    return word;
}

static bool is_brand_word(const char *word) {
    static const char *const words[] = {"nvidia", "geforce", "tesla", "amd", "instinct", "radeon",
                                        "intel",  "arc",     "pcie",  "nvl", "ti",       "super"};
    return strings_contain(
               &(struct strings){.items = (const char **)words, .count = COUNT_OF(words)}, word) ||
           str_glob(word, "[0-9]*gb") || str_starts(word, "sxm") || str_starts(word, "hbm");
}

static bool refuse(struct arena *arena, const struct tables *tables, const char *word,
                   struct error *error) {
    struct strings names = {0};
    table_each (row, tables, "gpu_architectures") {
        const struct strings *products = record_list(*row, "products");
        vec_push(arena, &names, record_text(*row, "arch"));
        vec_each (product, products)
            vec_push(arena, &names, *product);
    }
    return error_set(
        error,
        "'%s' is not a GPU that is known; write it as sm_90, 9.0, H100, gfx942, MI300X or pvc%s",
        word, strings_suggest(arena, &names, word));
}

bool gpu_names_parse(struct arena *arena, const struct tables *tables, const char *typed,
                     struct strings *targets, struct error *error) {
    struct strings words = str_words(arena, typed, ",; \t\r\n\"'");
    size_t named = 0;
    for (size_t at = 0, used; at < words.count; at += used) {
        /* Spaces both separate GPUs and stand inside names, so the longest name wins. */
        const char *word = str_lower(arena, words.items[at]), *target = NULL;
        for (used = words.count - at < MOST_WORDS_IN_NAME ? words.count - at : MOST_WORDS_IN_NAME;
             used; used--)
            if ((target = find_product(
                     arena, tables,
                     strings_join(
                         arena, &(struct strings){.items = words.items + at, .count = used}, ""))))
                break;
        used = used ? used : 1;
        target = target ? target : parse_nvidia(arena, word);
        target = target ? target : parse_amd(arena, word);
        /* nvidia-smi's A100-SXM4-80GB. */
        target = target ? target : find_product(arena, tables, str_until(arena, word, "-"));
        if (!target && !is_brand_word(word))
            return refuse(arena, tables, words.items[at], error);
        if (target)
            strings_add_unique(arena, targets, target);
        named += target != NULL;
    }
    return named || refuse(arena, tables, typed, error);
}

const char *cuda_driver_parse(struct arena *arena, const struct tables *tables, const char *typed,
                              struct error *error) {
    const char *version = version_find(arena, typed), *oldest = NULL;
    table_each (release, tables, "cuda_releases") {
        const char *driver = record_text(*release, "driver");
        oldest = oldest ? oldest : driver;
        if (driver && str_equal(record_text(*release, "cuda"), typed))
            return driver;
    }
    if (str_equal(version, typed + (*typed == 'r' || *typed == 'R')) && oldest &&
        version_compare(version, version_prefix(arena, oldest, 1)) >= 0)
        return version;
    error_record(
        error,
        "'%s' is neither a driver version such as 580.65.06 nor a known CUDA version such as 12.4",
        typed);
    return NULL;
}
