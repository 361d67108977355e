/* cJSON made strict. On its own it accepts duplicate keys, trailing junk and invalid UTF-8. */
#pragma once

#include "base/error.h"
#include "base/str.h"

#include <cJSON.h>

/* Whether a lenient reader would take it: json_parse also refuses repeated keys and bad UTF-8. */
bool json_has_valid_syntax(const char *text);
/* Parses a whole document, which the arena then owns. A byte-order mark is skipped. */
const cJSON *json_parse(struct arena *arena, const char *text, size_t length, struct error *error);

/* The same for text that the program made itself, which needs no checks. The tree must not be
 * changed, and no other thread may use cJSON meanwhile. */
const cJSON *json_parse_own(struct arena *arena, const char *text);

const cJSON *json_get(const cJSON *object, const char *key);
/* Whole numbers that a double holds exactly. */
bool json_integer(const cJSON *value, int64_t *number);

/* The readers below name the key and what was expected. A missing optional key leaves `out`. */
enum json_need { JSON_OPTIONAL, JSON_REQUIRED };
bool json_check_keys(const cJSON *object, const char *space_separated, struct error *error);
bool json_read_text(const cJSON *object, const char *key, enum json_need need, const char **out,
                    struct error *error);
bool json_read_texts(const cJSON *object, const char *key, enum json_need need, struct strings *out,
                     struct error *error);
bool json_read_array(const cJSON *object, const char *key, enum json_need need, const cJSON **out,
                     struct error *error);
/* Stores the position of the value among `choices`, a NULL-terminated list. */
bool json_read_choice(const cJSON *object, const char *key, enum json_need need,
                      const char *const *choices, int *out, struct error *error);
/* Prefixes the error with `key[index]`. */
bool json_fail_at(struct error *error, const char *key, size_t index);

/* Building. Text is escaped by escape_bytes, and NULL becomes null. */
cJSON *json_new_object(struct arena *arena);
/* With a NULL key, `parent` is an array. Keys are not copied. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *child);
cJSON *json_add_array(cJSON *parent, const char *key);
cJSON *json_add_object(cJSON *parent, const char *key);
void json_add_number(cJSON *parent, const char *key, int64_t number);
void json_add_text(struct arena *arena, cJSON *parent, const char *key, const char *text);
void json_add_texts(struct arena *arena, cJSON *parent, const char *key,
                    const struct strings *texts);
/* In every object within the value. */
void json_sort_keys(struct arena *arena, cJSON *value);
/* Indented, ending in a newline, and with nothing in it that a terminal would act on. */
const char *json_print(struct arena *arena, const cJSON *value);
