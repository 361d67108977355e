#include "snapshot/redact.h"

#include "base/buffer.h"
#include "base/path.h"

#include <ctype.h>

/* A shorter value would also be found where it is no secret. */
enum { SHORTEST_SECRET = 8 };

void redaction_consider(struct redaction *redaction, const char *name, const char *value) {
    const struct strings *signs = STRINGS("*TOKEN*", "*SECRET*", "*PASSW*", "*CREDENTIAL*", "*KEY",
                                          "*KEY_*", "*AUTH*", "*JWT*");
    if (strlen(value) >= SHORTEST_SECRET && *value != '/' &&
        strings_match(signs, str_upper(redaction->arena, name)))
        vec_push(redaction->arena, &redaction->secrets, value);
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

const char *redact_text(const struct redaction *redaction, const char *text) {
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

static const char *change(const void *redaction, const char *text) {
    return redact_text(redaction, text);
}

void redact_all(const struct redaction *redaction, struct facts *facts,
                struct diagnosis *diagnosis) {
    for (enum kind_id kind = 0; kind < KIND_COUNT; kind++)
        vec_each (record, &facts->of_kind[kind])
            record_map_texts(redaction->arena, (struct record *)*record, change, redaction);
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
            finding_map_texts(redaction->arena, finding, change, redaction);
}
