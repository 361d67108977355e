/* What `diff` found, and what a rank of a job should use. */
#pragma once

#include "facts/facts.h"
#include "report/page.h"

void comparison_draw(struct page *page, const struct facts *facts);
