#include "sources/python/remedies.h"

#include "sources/python/labels.h"
#include "sources/python/releases.h"

static bool is_required(const struct python_installed *installed, const char *name) {
    vec_each (package, &installed->all) {
        struct strings texts = python_requires(*package);
        vec_each (text, &texts)
            if (str_starts(*text, name) && str_has_word(*text, name))
                return true;
    }
    return false;
}

/* Removing either of two such wheels deletes files of both, so the other is installed again. */
void remedy_overlaps(const struct collector *c, const struct gpu_packages *known, size_t first) {
    const struct records *all = &c->facts->of_kind[KIND_wheel_overlap];
    struct strings removed = {0};
    struct strings kept = {0};
    struct strings losers = {0};
    const struct python_distribution *sample = NULL;
    for (size_t i = first; i < all->count; i++) {
        struct fact_wheel_overlap *overlap = (struct fact_wheel_overlap *)all->items[i];
        sample = python_distribution(known->installed, overlap->loser);
        strings_add_unique(c->arena, &losers, installed_pin(c->arena, sample));
        bool keeps_winner = is_required(known->installed, overlap->winner);
        bool keeps_loser = is_required(known->installed, overlap->loser);
        /* onnxruntime-gpu has all that onnxruntime has, whichever of them is required. */
        bool winner_has_gpu = label_means_gpu(label_of(c, overlap->winner));
        if (winner_has_gpu != label_means_gpu(label_of(c, overlap->loser)))
            keeps_winner = winner_has_gpu;
        else if (keeps_winner == keeps_loser)
            continue;
        overlap->keep = keeps_winner ? overlap->winner : overlap->loser;
        strings_add_unique(c->arena, &removed, keeps_winner ? overlap->loser : overlap->winner);
        strings_add_unique(
            c->arena, &kept,
            installed_pin(c->arena, python_distribution(known->installed, overlap->keep)));
    }
    if (!sample)
        return;
    struct installer installer = installer_of(c, known->installed, sample);
    const char *again = installer_reinstall(&installer, &kept);
    for (size_t i = first; i < all->count; i++) {
        struct fact_wheel_overlap *overlap = (struct fact_wheel_overlap *)all->items[i];
        if (again)
            overlap->command =
                installer_exchange(&installer, &(struct exchange){again, removed, kept});
        else
            overlap->restore_command = installer_reinstall(&installer, &losers);
    }
}

/* The partner stays where the tables know what goes with it. Else the package gets what it asks. */
static const char *mismatch_command(const struct collector *c, const struct gpu_packages *known,
                                    const char *partner, const struct strings *names) {
    const struct python_distribution *package =
        python_distribution(known->installed, names->items[0]);
    const struct python_distribution *other = python_distribution(known->installed, partner);
    struct installer installer = installer_of(c, known->installed, package);
    const struct gpu_package *framework = gpu_package_named(known, partner);
    /* pip may have put another NumPy over conda's, and can then change it again. */
    if (installer.is_conda && !framework)
        installer = installer_of(c, known->installed, other);
    if (installer.is_conda)
        return NULL;
    if (framework && release_has_companion(c, framework, package->name))
        return release_command(&installer, framework, release_installed(c, framework), names);
    struct strings words = {0};
    const struct record *row = table_match(c->tables, "python_packages", "names", package->name);
    if (str_equal(record_text(row, "same_version_as"), partner)) {
        const char *version = str_until(c->arena, other->version, "+");
        vec_each (name, names)
            vec_push(c->arena, &words, str_format(c->arena, "%s==%s", *name, version));
        vec_push(c->arena, &words, installed_pin(c->arena, other));
        return installer_install(&installer, &words);
    }
    /* Every package that requires the partner has a say, so that none of them is broken. */
    struct strings clauses = {0};
    vec_each (each, &known->installed->all) {
        const char *specifier = python_requirement_on(known->installed, *each, partner);
        if (!specifier || !*specifier || (*each)->shadowed_by)
            continue;
        if (str_starts(specifier, "==") && !strings_contain(names, (*each)->name))
            return NULL;
        strings_add_unique(c->arena, &clauses, specifier);
    }
    if (clauses.count)
        vec_push(c->arena, &words,
                 str_format(c->arena, "%s%s", partner, strings_join(c->arena, &clauses, ",")));
    return installer_install(&installer, &words);
}

void remedy_mismatches(const struct collector *c, const struct gpu_packages *known, size_t first) {
    const struct records *all = &c->facts->of_kind[KIND_python_mismatch];
    for (size_t i = first; i < all->count; i++) {
        struct fact_python_mismatch *mismatch = (struct fact_python_mismatch *)all->items[i];
        struct strings names = {0};
        for (size_t k = first; k < all->count; k++) {
            const struct fact_python_mismatch *other = (const void *)all->items[k];
            if (str_equal(other->partner, mismatch->partner) && !other->outside)
                strings_add_unique(c->arena, &names, other->package);
        }
        /* No installer replaces a copy that lies outside its environment. */
        if (!mismatch->outside && names.count)
            mismatch->command = mismatch_command(c, known, mismatch->partner, &names);
    }
}
