/* The text of a rule: literal parts and {variable|filter|filter:argument} placeholders. */
#pragma once

#include "rules/match.h"

struct template;

const struct template *template_parse(struct arena *arena, const struct pattern *pattern,
                                      const char *text, struct error *error);

/* Fills the template from `row`; `list`, `join` and `count` look at all of `rows`. When a value is
 * absent it is written as `if_absent`, and with that NULL there is no result. */
const char *template_render(struct arena *arena, const struct template *template,
                            const struct value *row, const struct rows *rows,
                            const char *if_absent);
/* The same template with what looks at all of `rows` filled in, to render it for many of them. */
const struct template *template_gathered(struct arena *arena, const struct template *template,
                                         const struct rows *rows);
/* Whether the result can differ from row to row. */
bool template_varies(const struct template *template);
/* Whether it plainly gives the same for two rows. `template` may be NULL. */
bool template_repeats(const struct template *template, const struct value *a,
                      const struct value *b);
