#include "base/json.h"

#include "base/buffer.h"
#include "base/escape.h"
#include "base/map.h"

enum { MOST_VALUES = 2000000 };

static void release(void *tree) {
    cJSON_Delete(tree);
}

static bool fail_in_text(struct error *error, const char *text, const char *at, const char *what) {
    size_t line = 1, column = 1;
    for (; text < at; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + 1;
    }
    return error_set(error, "line %zu, column %zu: %s", line, column, what);
}

static bool fail_at_limit(struct error *error, const char *what) {
    error_record(error, "%s", what);
    error->past_limit = true;
    return false;
}

static bool check_encoding(const char *text, size_t length, struct error *error) {
    if (str_starts(text, "\xff\xfe") || str_starts(text, "\xfe\xff"))
        return error_set(error, "saved as UTF-16; save it as UTF-8");
    size_t values = 0;
    for (const char *at = text; at < text + length; at++) {
        /* cJSON spends some 80 bytes on each value, however short it is. */
        if (*at == ',' && ++values > MOST_VALUES)
            return fail_at_limit(error, "it has more than the limit of 2 million values");
        if ((unsigned char)*at >= 0x80) {
            uint32_t code;
            size_t step = utf8_decode(at, &code);
            if (!step)
                return fail_in_text(error, text, at, "not UTF-8; save the file as UTF-8");
            at += step - 1;
        } else if (*at == '\\' && at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") < 4) {
            /* cJSON takes this for a NUL too. */
            return fail_in_text(error, text, at, "\\u needs four hexadecimal digits");
        } else if (!*at || (*at == '\\' && str_starts(++at, "u0000"))) {
            /* cJSON would silently cut the string here. */
            return fail_in_text(error, text, at, "a NUL character is not allowed");
        }
    }
    return true;
}

/* Recursion is bounded by cJSON's nesting limit. */
static bool check_unique_keys(struct arena *arena, const cJSON *value, struct error *error) {
    enum { FEW_KEYS = 16 };
    bool many = cJSON_IsObject(value) && cJSON_GetArraySize(value) > FEW_KEYS;
    struct map seen = {.arena = arena};
    for (const cJSON *child = value->child; child; child = child->next) {
        if (child->string &&
            (many ? !map_mark(&seen, child->string) : json_get(value, child->string) != child))
            return error_set(error, "the key '%s' appears twice", child->string);
        if (child->child && !check_unique_keys(arena, child, error))
            return false;
    }
    return true;
}

/* cJSON stops at the bracket that follows such a comma, or just after it. */
static const char *trailing_comma(const char *start, const char *stop) {
    const char *at = stop > start && stop[-1] == '}' ? stop - 1 : stop;
    if (*at != '}' && *at != ']')
        return NULL;
    while (at > start && strchr(" \t\r\n", at[-1]))
        at--;
    return at > start && at[-1] == ',' ? at - 1 : NULL;
}

/* cJSON tells where it stopped, but not why. */
static bool is_too_deep(const char *start, const char *stop) {
    size_t depth = 0;
    bool quoted = false;
    for (const char *at = start; at <= stop && *at; at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && (*at == '[' || *at == '{'))
            depth++;
        else if (!quoted && depth && (*at == ']' || *at == '}'))
            depth--;
    }
    return depth > CJSON_NESTING_LIMIT;
}

/* Names what people paste or type into JSON, from the text at which cJSON stopped. */
static const char *syntax_problem(const char *stop) {
    if (!stop[strspn(stop, " \t\r\n")])
        return "the JSON ends too early";
    if (str_starts(stop, "```"))
        return "not valid JSON; remove the Markdown fence";
    /* Where it expects a key, cJSON stops one byte late: on a comment's second character. */
    if (strchr("/*#", *stop))
        return "not valid JSON, which allows no comments";
    return "not valid JSON";
}

const cJSON *json_parse(struct arena *arena, const char *text, size_t length, struct error *error) {
    if (!check_encoding(text, length, error))
        return NULL;
    const char *start = str_starts(text, "\xef\xbb\xbf") ? text + 3 : text, *end = start;
    cJSON *tree = cJSON_ParseWithOpts(start, &end, true);
    if (!tree && is_too_deep(start, end)) {
        fail_at_limit(error, "it is nested deeper than the limit of 1,000 levels");
        return NULL;
    }
    if (!tree) {
        const char *comma = trailing_comma(start, end);
        if (comma)
            fail_in_text(error, start, comma, "JSON allows no comma before a closing bracket");
        else
            fail_in_text(error, start, end, syntax_problem(end));
        return NULL;
    }
    arena_defer(arena, release, tree);
    return check_unique_keys(arena, tree, error) ? tree : NULL;
}

bool json_has_valid_syntax(const char *text) {
    cJSON *tree = cJSON_ParseWithOpts(text, NULL, true);
    bool is_valid = tree != NULL;
    cJSON_Delete(tree);
    return is_valid;
}

/* cJSON's hooks take no context. */
static struct arena *own_arena;

static void *allocate_own(size_t size) {
    return arena_alloc(own_arena, size);
}

static void keep_own(void *memory) {
    (void)memory;
}

/* The tree goes into the arena, since malloc took nearly half of the time. */
const cJSON *json_parse_own(struct arena *arena, const char *text) {
    own_arena = arena;
    cJSON_InitHooks(&(cJSON_Hooks){allocate_own, keep_own});
    cJSON *tree = cJSON_Parse(text);
    cJSON_InitHooks(NULL);
    return arena_require(tree);
}

const cJSON *json_get(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

bool json_integer(const cJSON *value, int64_t *number) {
    const double exact_limit = 9007199254740992.0;
    if (!cJSON_IsNumber(value) || value->valuedouble >= exact_limit ||
        value->valuedouble <= -exact_limit)
        return false;
    *number = (int64_t)value->valuedouble;
    return (double)*number == value->valuedouble;
}

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    if (!length)
        return false;
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return !strchr(word, ' ');
    return false;
}

bool json_check_keys(const cJSON *object, const char *space_separated, struct error *error) {
    if (!cJSON_IsObject(object))
        return error_set(error, "expected an object");
    for (const cJSON *member = object->child; member; member = member->next) {
        if (has_word(space_separated, member->string))
            continue;
        struct strings known = str_words(error->arena, space_separated, " ");
        return error_set(error, "unknown key '%s' (expected %s)%s", member->string,
                         strings_join(error->arena, &known, ", "),
                         strings_suggest(error->arena, &known, member->string));
    }
    return true;
}

static bool missing(const char *key, enum json_need need, struct error *error) {
    return need == JSON_OPTIONAL || error_set(error, "%s: this key is required", key);
}

bool json_read_text(const cJSON *object, const char *key, enum json_need need, const char **out,
                    struct error *error) {
    const cJSON *value = json_get(object, key);
    if (!value)
        return missing(key, need, error);
    if (!cJSON_IsString(value))
        return error_set(error, "%s: expected a string", key);
    *out = value->valuestring;
    return true;
}

bool json_read_array(const cJSON *object, const char *key, enum json_need need, const cJSON **out,
                     struct error *error) {
    const cJSON *value = json_get(object, key);
    if (!value)
        return missing(key, need, error);
    if (!cJSON_IsArray(value) || (need == JSON_REQUIRED && !value->child))
        return error_set(error, "%s: expected %s array", key, need ? "a non-empty" : "an");
    *out = value;
    return true;
}

bool json_read_texts(const cJSON *object, const char *key, enum json_need need, struct strings *out,
                     struct error *error) {
    const cJSON *array = NULL, *item;
    if (!json_read_array(object, key, need, &array, error))
        return false;
    cJSON_ArrayForEach (item, array) {
        if (!cJSON_IsString(item))
            return error_set(error, "%s[%zu]: expected a string", key, out->count);
        vec_push(error->arena, out, item->valuestring);
    }
    return true;
}

bool json_read_choice(const cJSON *object, const char *key, enum json_need need,
                      const char *const *choices, int *out, struct error *error) {
    const cJSON *value = json_get(object, key);
    if (!value)
        return missing(key, need, error);
    int count = 0;
    for (; choices[count]; count++) {
        if (str_equal(cJSON_GetStringValue(value), choices[count])) {
            *out = count;
            return true;
        }
    }
    struct strings names = {.items = (const char **)choices, .count = (size_t)count};
    return error_set(error, "%s: expected one of %s", key,
                     strings_join(error->arena, &names, ", "));
}

bool json_fail_at(struct error *error, const char *key, size_t index) {
    return error_set(error, "%s[%zu]: %s", key, index, error->message);
}

cJSON *json_add_array(cJSON *parent, const char *key) {
    return json_add(parent, key, cJSON_CreateArray());
}

cJSON *json_add_object(cJSON *parent, const char *key) {
    return json_add(parent, key, cJSON_CreateObject());
}

void json_add_number(cJSON *parent, const char *key, int64_t number) {
    json_add(parent, key, cJSON_CreateNumber((double)number));
}

static int by_key(const void *a, const void *b) {
    return strcmp((*(cJSON *const *)a)->string, (*(cJSON *const *)b)->string);
}

void json_sort_keys(struct arena *arena, cJSON *value) {
    VEC(cJSON *) members = {0};
    for (cJSON *child = value->child; child; child = child->next) {
        json_sort_keys(arena, child);
        if (cJSON_IsObject(value))
            vec_push(arena, &members, child);
    }
    vec_sort(&members, by_key);
    vec_each (member, &members)
        cJSON_AddItemToArray(value, cJSON_DetachItemViaPointer(value, *member));
}

cJSON *json_new_object(struct arena *arena) {
    cJSON *object = arena_require(cJSON_CreateObject());
    arena_defer(arena, release, object);
    return object;
}

cJSON *json_add(cJSON *parent, const char *key, cJSON *child) {
    if (key)
        cJSON_AddItemToObjectCS(parent, key, arena_require(child));
    else
        cJSON_AddItemToArray(parent, arena_require(child));
    return child;
}

void json_add_text(struct arena *arena, cJSON *parent, const char *key, const char *text) {
    json_add(parent, key,
             text ? cJSON_CreateString(escape_bytes(arena, text)) : cJSON_CreateNull());
}

void json_add_texts(struct arena *arena, cJSON *parent, const char *key,
                    const struct strings *texts) {
    cJSON *array = json_add(parent, key, cJSON_CreateArray());
    vec_each (text, texts)
        json_add_text(arena, array, NULL, *text);
}

/* cJSON escapes the controls below a space, so a raw tab is always its own layout. */
const char *json_print(struct arena *arena, const cJSON *value) {
    char *printed = arena_require(cJSON_Print(value));
    struct buffer text = {.arena = arena};
    for (const char *at = printed; *at;) {
        uint32_t code;
        size_t length = utf8_decode(at, &code);
        if (code == '\t')
            buffer_add(&text, at[-1] == ':' ? " " : "  ");
        else if (!length || (code > ' ' && utf8_is_control(code)))
            buffer_format(&text, "\\u%04x", length ? code : 0xfffd);
        else
            buffer_append(&text, at, length);
        at += length ? length : 1;
    }
    cJSON_free(printed);
    buffer_add_char(&text, '\n');
    return buffer_text(&text);
}
