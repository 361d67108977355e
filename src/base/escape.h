/* Bytes from the machine, made safe for each place that they are printed in. */
#pragma once

#include "base/str.h"

/* The length of the valid UTF-8 character at `text`, stored in `code`; 0 if there is none. */
size_t utf8_decode(const char *text, uint32_t *code);
/* Whether a terminal would act on the character: controls, line separators and bidi overrides. */
bool utf8_is_control(uint32_t code);
/* The number of characters, which is close enough to columns for wrapping paths and prose. */
size_t utf8_width(const char *text, size_t length);

/* Valid UTF-8 from any bytes, reversibly: a stray byte becomes \xNN, and so does a backslash that
 * already starts such a sequence. Everything else is left as it is. */
const char *escape_bytes(struct arena *arena, const char *bytes);
/* The same, with control characters escaped too. */
const char *escape_terminal(struct arena *arena, const char *bytes);
/* The inverse of both. */
const char *unescape_bytes(struct arena *arena, const char *text);

/* One word for a POSIX shell. Bytes that are not printable text are rebuilt with printf. */
const char *escape_shell(struct arena *arena, const char *bytes);
