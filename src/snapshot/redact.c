#include "snapshot/redact.h"

#include "base/buffer.h"
#include "base/path.h"

#include <ctype.h>

/* A shorter value would also be found where it is no secret. */
enum { SHORTEST_SECRET = 8 };

static bool names_a_secret(struct arena *arena, const char *name) {
    const struct strings *signs =
        STRINGS("*TOKEN", "*SECRET*", "PASS", "*PASSW*", "PASSPHRASE", "PWD", "PAT", "*CREDENTIAL*",
                "*KEY", "AUTH", "AUTHORIZATION", "*JWT");
    struct strings words = str_words(arena, str_upper(arena, name), "_-.");
    vec_each (word, &words)
        if (strings_match(signs, *word))
            return true;
    return false;
}

static void add_secret(struct redaction *redaction, const char *secret) {
    if (strlen(secret) >= SHORTEST_SECRET && *secret != '/')
        strings_add_unique(redaction->arena, &redaction->secrets, secret);
}

static const char BLANKS[] = " \t\r\n";

/* The quote that is open once `byte` has been read, or 0. */
static char quote_after(char quote, char byte) {
    if (byte == quote)
        return 0;
    return (char)(!quote && (byte == '"' || byte == '\'') ? byte : quote);
}

/* Where the shell word ends that `at` is in; `quote` is the one that is open there. */
static const char *word_end(const char *at, char quote) {
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (*at == '\\' && at[1] && (at[1] == ' ' || at[1] == '\\'))
            at++;
        else
            quote = quote_after(quote, *at);
    }
    return at;
}

/* As in -DAPI_KEY=x and --auth-token=x. It is kept as written, and as a command receives it.
 * Returns its end, or NULL when it is no secret. */
static const char *consider_setting(struct redaction *redaction, const char *text,
                                    const char *equals, char quote) {
    struct arena *arena = redaction->arena;
    const char *start = equals;
    while (start > text && (isalnum((unsigned char)start[-1]) || strchr("_-.", start[-1])))
        start--;
    start += str_starts(start, "-D") ? 2 : strspn(start, "-");
    if (!names_a_secret(arena, str_slice(arena, start, (size_t)(equals - start))))
        return NULL;
    const char *end = word_end(equals, quote),
               *written = str_slice(arena, start, (size_t)(end - start)),
               *bare = str_without(arena, written, "\"'\\"), *value = bare + (equals - start) + 1;
    if (!*value)
        return NULL;
    each_of (setting, written, bare)
        strings_add_unique(arena, &redaction->settings, setting);
    /* Without its name, a value that could be a plain word is left. */
    if (strpbrk(value, "0123456789"))
        add_secret(redaction, value);
    return end;
}

static void consider_settings(struct redaction *redaction, const char *text) {
    char quote = 0;
    for (const char *at = text; *at; at++) {
        const char *end = *at == '=' ? consider_setting(redaction, text, at, quote) : NULL;
        if (end)
            at = end - 1;
        quote = (char)(end ? 0 : quote_after(quote, *at));
    }
}

/* As in --api-token x. Without a digit the word could be a plain one. */
static void consider_options(struct redaction *redaction, const char *text) {
    struct arena *arena = redaction->arena;
    struct strings words = str_words(arena, strstr(text, "--") ? text : "", BLANKS);
    for (size_t i = 1; i < words.count; i++) {
        const char *option = words.items[i - 1], *value = words.items[i];
        if (str_starts(option, "--") && !strchr(option, '=') && names_a_secret(arena, option) &&
            *value != '-' && strpbrk(value, "0123456789"))
            add_secret(redaction, str_without(arena, value, "\"'"));
    }
}

void redaction_consider(struct redaction *redaction, const char *name, const char *value) {
    struct arena *arena = redaction->arena;
    for (const char *url = value; (url = strstr(url, "://"));) {
        url += strlen("://");
        size_t length = strcspn(url, "@/ ");
        const char *colon = memchr(url, ':', length);
        if (colon && url[length] == '@')
            add_secret(redaction, str_slice(arena, colon + 1, (size_t)(url + length - colon - 1)));
    }
    consider_settings(redaction, value);
    consider_options(redaction, value);
    if (!names_a_secret(arena, name))
        return;
    add_secret(redaction, value);
    /* Inside a path list or flags it is taken apart. */
    struct strings pieces = str_words(arena, *value == '/' ? "" : value, ": \t\n");
    vec_each (piece, &pieces)
        add_secret(redaction, *piece);
}

/* A name may also be a word of the report's own, so in prose it counts only as part of a path. */
static const char *mask_name(struct arena *arena, const char *text, const char *name,
                             const char *mask) {
    struct buffer result = {.arena = arena};
    const char *copied = text;
    size_t length = strlen(name);
    for (const char *at = text; length && (at = strstr(at, name)); at++) {
        bool starts = at == text ? !at[length] || strchr("@.", at[length])
                                 : strchr("/~=-_.@:", at[-1]) != NULL;
        bool is_no_word =
            strpbrk(name, "0123456789.-_") && (at == text || !isalnum((unsigned char)at[-1]));
        if (at < copied || isalnum((unsigned char)at[length]) || !(starts || is_no_word))
            continue;
        buffer_append(&result, copied, (size_t)(at - copied));
        buffer_add(&result, mask);
        copied = at + length;
    }
    buffer_add(&result, copied);
    return buffer_text(&result);
}

/* The length of the value after the `=` at `equals`, or 0 when it is no secret's. A text may hold
 * it cut short or quoted anew, so the rest of the word goes with what is recognised. */
static size_t secret_length(const struct redaction *redaction, const char *text,
                            const char *equals) {
    size_t longest = 0;
    vec_each (setting, &redaction->settings) {
        size_t name = strcspn(*setting, "="), same = 1;
        if ((size_t)(equals - text) < name || strncmp(equals - name, *setting, name) != 0)
            continue;
        while (equals[same] && equals[same] == (*setting)[name + same])
            same++;
        size_t length = same - 1 + strcspn(equals + same, BLANKS);
        longest = length > longest ? length : longest;
    }
    return longest;
}

static const char *mask_settings(const struct redaction *redaction, const char *text) {
    struct buffer result = {.arena = redaction->arena};
    const char *copied = text;
    for (const char *at = text; redaction->settings.count && (at = strchr(at, '=')); at++) {
        size_t length = secret_length(redaction, text, at);
        if (!length)
            continue;
        buffer_append(&result, copied, (size_t)(at - copied));
        buffer_add(&result, "=[secret]");
        at += length;
        copied = at + 1;
    }
    if (copied == text)
        return text;
    buffer_add(&result, copied);
    return buffer_text(&result);
}

const char *redact_text(const void *context, const char *text) {
    const struct redaction *redaction = context;
    struct arena *arena = redaction->arena;
    text = mask_settings(redaction, text);
    vec_each (secret, &redaction->secrets)
        text = str_contains(text, *secret) ? str_replace(arena, text, *secret, "[secret]") : text;
    vec_each (home, &redaction->homes)
        text = path_replace(arena, text, *home, "/[home]");
    vec_each (host, &redaction->hosts)
        text = mask_name(arena, text, *host, "[host]");
    vec_each (user, &redaction->users)
        text = mask_name(arena, text, *user, "[user]");
    return text;
}

void redact_all(const struct redaction *redaction, struct facts *facts,
                struct diagnosis *diagnosis) {
    if (!redaction->secrets.count && !redaction->settings.count && !redaction->hosts.count)
        return;
    for (enum kind_id kind = 0; kind < KIND_COUNT; kind++)
        vec_each (record, &facts->of_kind[kind])
            record_map_texts(redaction->arena, (struct record *)*record, redact_text, redaction);
    vec_each (gap, &facts->gaps)
        *gap = (struct gap){redact_text(redaction, gap->what), redact_text(redaction, gap->why),
                            gap->source};
    vec_each (entry, &diagnosis->not_checked) {
        entry->what = redact_text(redaction, entry->what);
        entry->why = redact_text(redaction, entry->why);
    }
    struct findings *lists[] = {&diagnosis->findings, &diagnosis->suppressed,
                                &diagnosis->in_baseline};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each (finding, lists[i])
            finding_map_texts(redaction->arena, finding, redact_text, redaction);
}
