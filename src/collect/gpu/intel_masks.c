/* ZE_AFFINITY_MASK under ZE_FLAT_DEVICE_HIERARCHY, and then ONEAPI_DEVICE_SELECTOR. */
#include "collect/gpu/mask_list.h"
#include "collect/gpu/survey.h"

#include <ctype.h>

/* No Intel card has had more tiles, which bounds the numbers that can be valid under FLAT. */
enum { MOST_TILES = 4 };
static const char HIERARCHY[] = "ZE_FLAT_DEVICE_HIERARCHY";

static void set_flaw(struct fact_device_mask *mask, const char *flaw, const char *token,
                     const char *detail) {
    if (mask->flaw && !str_equal(mask->flaw, "unknown-backend"))
        return;
    mask->flaw = flaw;
    mask->token = token;
    mask->detail = detail;
}

/* The mode that the driver will use, or NULL for the product's default. */
static const char *read_hierarchy(const struct collector *c) {
    static const char *const modes[] = {"FLAT", "COMPOSITE", "COMBINED"};
    const struct strings names = {.items = (const char **)modes, .count = COUNT_OF(modes)};
    const char *value = env_get_nonempty(c->env, HIERARCHY);
    if (!value || strings_contain(&names, value))
        return value;
    FACT_ADD(c->facts, device_mask, .variable = HIERARCHY, .value = value, .left = 1,
             .flaw = "unknown-mode", .token = value, .meant = strings_closest(&names, value));
    return NULL;
}

static bool read_numbers(struct arena *arena, const char *text, int64_t *first, size_t *count) {
    struct strings parts = str_split(arena, str_trim(arena, text), ".");
    *count = parts.count;
    for (size_t i = parts.count; i--;)
        if (!str_to_number(parts.items[i], first) || *first < 0)
            return false;
    return true;
}

/* Unlike CUDA, the driver skips a bad entry and goes on. Returns the most devices that are left. */
static size_t read_affinity(const struct survey *survey, const char *mode) {
    const struct collector *c = survey->collector;
    const char *value = env_get_nonempty(c->env, "ZE_AFFINITY_MASK");
    struct gpus cards = survey_reachable(survey, "intel");
    bool composite = str_equal(mode, "COMPOSITE"), known = cards.count && cards.items[0]->on_bus,
         malformed = false;
    size_t limit = known ? cards.count * (composite ? 1 : MOST_TILES) : SIZE_MAX;
    if (!value || str_equal(value, "default"))
        return limit;
    struct fact_device_mask *mask = FACT_ADD(c->facts, device_mask, .variable = "ZE_AFFINITY_MASK",
                                             .value = value, .vendor = "intel");
    struct strings tokens = str_words(c->arena, value, ",");
    vec_each (token, &tokens) {
        int64_t index = 0;
        size_t parts;
        if (!read_numbers(c->arena, *token, &index, &parts) || parts > 2) {
            malformed |= !isdigit((unsigned char)**token);
            set_flaw(mask, str_equal(*token, "-1") ? "off" : "malformed", *token,
                     "an entry is a number, or CARD.TILE");
            mask->meant = mask_guess(c->arena, value);
        } else if (parts == 2 && mode && !composite) {
            set_flaw(mask, "tile", *token, mode);
        } else if ((size_t)index >= (parts == 2 && known ? cards.count : limit)) {
            set_flaw(mask, "no-such-device", *token,
                     str_format(c->arena, "this process can reach %zu card%s", cards.count,
                                cards.count == 1 ? "" : "s"));
        } else {
            mask->left++;
            if (parts == 2 && !mode)
                set_flaw(mask, "tile-by-default", *token, NULL);
        }
    }
    vec_each (card, &cards)
        if (!mask->left && !(*card)->listed)
            (*card)->hidden_by = mask->variable;
    return mask->left && !malformed ? (size_t)mask->left : SIZE_MAX;
}

/* `*`, a type, or up to three dotted numbers, of which the later ones may be stars. */
static bool is_device_word(struct arena *arena, const char *word) {
    struct strings parts = str_split(arena, word, ".");
    bool starred = false;
    int64_t number;
    for (size_t i = 0; i < parts.count; i++) {
        bool type =
            i == 0 && (str_equal(parts.items[0], "cpu") || str_equal(parts.items[0], "gpu") ||
                       str_equal(parts.items[0], "fpga"));
        bool star = str_equal(parts.items[i], "*");
        if (!type && !star &&
            (!str_to_number(parts.items[i], &number) || number < 0 || (starred && i > 1)))
            return false;
        starred = star;
    }
    return parts.count <= 3;
}

static void read_term(const struct collector *c, struct fact_device_mask *selector,
                      const char *term, size_t most_devices) {
    struct strings halves = str_split(c->arena, str_lower(c->arena, term + (*term == '!')), ":");
    const char *backend = halves.items[0];
    if (halves.count != 2 || !*backend || !*halves.items[1]) {
        set_flaw(selector, "syntax", term,
                 halves.count > 2 ? "a term has one colon"
                                  : "a term is backend:devices, and both are required");
        if (halves.count == 1 && !strchr(selector->value, ';'))
            selector->meant = is_device_word(c->arena, backend)
                                  ? str_format(c->arena, "*:%s", term)
                                  : str_format(c->arena, "%s:*", term);
        return;
    }
    const struct record *known = table_lookup(c->tables, "sycl_backends", "name", backend);
    if (!known || record_text(known, "now"))
        set_flaw(selector, "unknown-backend", backend, record_text(known, "now"));
    struct strings devices = str_split(c->arena, halves.items[1], ",");
    vec_each (device, &devices) {
        int64_t index;
        if (!is_device_word(c->arena, *device))
            set_flaw(selector, "syntax", term,
                     "a device is *, cpu, gpu, fpga or a number such as 0 or 0.1");
        else if (*term != '!' && str_equal(backend, "level_zero") &&
                 str_to_number(str_until(c->arena, *device, "."), &index) &&
                 (size_t)index >= most_devices)
            set_flaw(selector, "no-such-device", *device,
                     str_format(c->arena, "at most %zu Level Zero device%s left%s, numbered from 0",
                                most_devices, most_devices == 1 ? " is" : "s are",
                                env_get_nonempty(c->env, "ZE_AFFINITY_MASK")
                                    ? " by ZE_AFFINITY_MASK"
                                    : ""));
        else
            selector->left++;
    }
}

static void read_selector(const struct collector *c, size_t most_devices) {
    const char *value = env_get(c->env, "ONEAPI_DEVICE_SELECTOR");
    if (!value)
        return;
    struct fact_device_mask *selector =
        FACT_ADD(c->facts, device_mask, .variable = "ONEAPI_DEVICE_SELECTOR", .value = value);
    struct strings terms = str_words(c->arena, value, ";");
    if (!terms.count)
        set_flaw(selector, "syntax", value, "an empty value is an error");
    if (strpbrk(value, "\"'\r")) {
        set_flaw(selector, "syntax", value,
                 "quotation marks and carriage returns are part of the value");
        selector->meant = str_without(c->arena, value, "\"'\r");
        return;
    }
    vec_each (term, &terms) {
        if (term > terms.items && *term[-1] == '!' && **term != '!')
            set_flaw(selector, "syntax", *term, "terms that discard must come last");
        read_term(c, selector, *term, most_devices);
    }
}

void survey_intel_masks(struct survey *survey) {
    read_selector(survey->collector, read_affinity(survey, read_hierarchy(survey->collector)));
}
