/* Keeps secrets, and on request names, out of what is passed on. */
#pragma once

#include "facts/facts.h"
#include "facts/finding.h"

struct redaction {
    struct arena *arena;
    struct strings secrets;
    struct strings settings; /* NAME=value from inside variables, masked wherever NAME= turns up */
    struct strings homes, users, hosts;
};

/* Takes the value as a secret if the name of its variable suggests one, and likewise that of any
 * NAME=value inside it, and any password in a URL. */
void redaction_consider(struct redaction *redaction, const char *name, const char *value);
/* `context` is a redaction, so that this can serve as a callback. */
const char *redact_text(const void *context, const char *text);
void redact_all(const struct redaction *redaction, struct facts *facts,
                struct diagnosis *diagnosis);
