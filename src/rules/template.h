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
/* Whether the result can differ from row to row. */
bool template_varies(const struct template *template);
