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
    struct strings words = str_words(arena, str_upper(arena, name), "_");
    vec_each (word, &words)
        if (strings_match(signs, *word))
            return true;
    return false;
}

static void add_secret(struct redaction *redaction, const char *secret) {
    if (strlen(secret) >= SHORTEST_SECRET && *secret != '/')
        strings_add_unique(redaction->arena, &redaction->secrets, secret);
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

const char *redact_text(const void *context, const char *text) {
    const struct redaction *redaction = context;
    struct arena *arena = redaction->arena;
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
    if (!redaction->secrets.count && !redaction->hosts.count)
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
