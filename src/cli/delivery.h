/* Where a report or snapshot goes, and what is kept out of it. */
#pragma once

#include "cli/command.h"
#include "snapshot/redact.h"

/* The secrets of the environment, and with --redact the names too. */
struct redaction delivery_redaction(const struct invocation *invocation, const struct facts *facts);
/* Writes an --output file, with %h and the like filled in, or records a problem. */
void deliver_file(struct invocation *invocation, const struct tables *tables, const char *pattern,
                  const char *text);
/* Sets the invocation's output and writes its files. `script` is the report in shell format. */
void deliver_report(struct invocation *invocation, const struct tables *tables,
                    const struct report *report, const char *script);
