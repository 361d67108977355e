#pragma once

#include "facts/facts.h"
#include "report/page.h"

/* Draws each library of the target's process under the file that first asked for it. */
void tree_draw(struct page *page, const struct facts *facts, const struct fact_target *target);
