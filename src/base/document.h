/* The JSON files that users keep: snapshots and baselines. Each says what it is and its version. */
#pragma once

#include "base/bytes.h"
#include "base/json.h"

/* `sort` is "snapshot" or "baseline". */
cJSON *document_new(struct arena *arena, const char *sort, int version);
/* Refuses a file that is cut, foreign or newer than `newest`. `text` is followed by a NUL. */
const cJSON *document_parse(struct arena *arena, struct bytes text, const char *sort, int newest,
                            struct error *error);
