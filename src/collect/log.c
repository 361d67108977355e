#include "collect/log.h"

#include "sys/fs.h"
#include "sys/watch.h"

#include <ctype.h>
#include <stdio.h>

/* A longer line is read in overlapping pieces, so that no signature is lost at the seam. */
enum { LONGEST_LINE = 16384, OVERLAP = 4096, LONGEST_QUOTED = 400, ANCHOR = 4, FILTER_BITS = 14 };
static const char TRACEBACK_FRAME[] = "File \"";

struct anchor {
    const char *text;
    const struct anchor *next;
};

/* All that is needed to find the failure again, since a pipe cannot be read twice. */
struct excerpt {
    int64_t number;
    char line[LONGEST_LINE + 1], script[OVERLAP], statement[LONGEST_QUOTED];
};

struct scanner {
    struct arena *arena;
    const struct records *signatures;
    struct log_failure *failure;
    bool settled, after_frame;
    /* The signatures' texts by their first four bytes, so that one pass rules a line out. */
    struct anchor *anchors[1 << FILTER_BITS];
    struct excerpt current, chosen;
    size_t length;
    enum { PLAIN, AFTER_ESCAPE, IN_SEQUENCE } state;
};

static unsigned filter_slot(const char *text) {
    uint32_t word;
    memcpy(&word, text, ANCHOR);
    return word * 0x9e3779b1U >> (32 - FILTER_BITS);
}

/* The file name that ends at `end`, less the quotes and prefixes around it. */
static const char *name_before(struct arena *arena, const char *line, const char *end) {
    const char *start = end, *path = NULL;
    while (start > line && !strchr(" \t'\"`(=", start[-1]))
        start--;
    /* A path may hold spaces: it starts at the last slash that follows one. */
    for (const char *at = line;
         at < start && memchr(start, '/', (size_t)(end - start)) && *start != '/' && *start != '.';
         at++)
        path = *at == '/' && (at == line || at[-1] == ' ') ? at
               : at[0] == ':' && at[1] == ' '              ? NULL
                                                           : path;
    start = path ? path : start;
    return start < end ? str_slice(arena, start, (size_t)(end - start)) : NULL;
}

static void find_names(struct arena *arena, struct log_failure *failure, const char *line) {
    static const char *const after_file[] = {": undefined symbol",
                                             ": error while loading",
                                             ": invalid ELF",
                                             ": file too short",
                                             ": wrong ELF class",
                                             ": cannot allocate memory in static",
                                             ": cannot enable executable",
                                             ": failed to map",
                                             ": ELF load command",
                                             ": CPU ISA level"};
    const char *required = str_after(strstr(line, "(required by "), "(required by "), *at;
    failure->file = required ? str_until(arena, required, ")") : NULL;
    for (size_t i = 0; !failure->file && i < COUNT_OF(after_file); i++)
        if ((at = strstr(line, after_file[i])))
            failure->file = name_before(arena, line, at);
    if ((at = strstr(line, ": cannot open shared object")) || (at = strstr(line, " => not found")))
        failure->missing = name_before(arena, line, at);
    /* "Failed to load library X with error: Y: cannot open" names the opener first. */
    if (!failure->file && (at = strstr(line, ".so")))
        failure->file = name_before(arena, line, at + 3 + strspn(at + 3, ".0123456789"));
    if (failure->file && str_ends(failure->file, "."))
        failure->file = str_slice(arena, failure->file, strlen(failure->file) - 1);
    if (str_equal(failure->file, failure->missing))
        failure->file = NULL;
}

static bool contains_any(const char *line, const struct strings *parts) {
    vec_each (part, parts)
        if (strstr(line, *part))
            return true;
    return false;
}

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '+';
}

/* The "n" of a line break that is escaped, as in JSON, belongs to no word. */
static bool stands_alone(const char *text, const char *start, const char *end) {
    bool escaped = start - text > 1 && start[-2] == '\\';
    return (start == text || !is_name_byte(start[-1]) || escaped) && !is_name_byte(*end);
}

bool log_has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strstr(at, word)); at++)
        if (stands_alone(text, at, at + strlen(word)))
            return true;
    return false;
}

/* Where the row's text is in the line, or NULL. `end` is that of the name which it ends in. */
static const char *find_signature(const struct record *row, const char *line, const char **end) {
    const char *text = record_text(row, "text");
    for (const char *at = line; text && *text && (at = strstr(at, text)); at++) {
        const struct strings *also = record_list(row, "also"), *then = record_list(row, "then");
        const char *after = *end = at + strlen(text);
        char rest[LONGEST_QUOTED] = "";
        for (size_t i = 0; i + 1 < sizeof rest && is_name_byte(**end); i++)
            rest[i] = *(*end)++;
        if (also->count && !contains_any(line, also))
            return NULL;
        if ((!record_flag(row, "word") || stands_alone(line, at, after)) &&
            (!then->count || strings_match(then, rest)))
            return at;
    }
    return NULL;
}

/* Python prints a frame's source on the line after it. */
static void follow_traceback(struct scanner *scanner, const char *line, bool anchored) {
    struct excerpt *current = &scanner->current;
    const char *frame = anchored ? str_after(strstr(line, TRACEBACK_FRAME), TRACEBACK_FRAME) : NULL;
    if (frame) {
        scanner->after_frame =
            *frame != '<' && !strstr(frame, "/importlib/") && !strstr(frame, "/ctypes/");
        if (scanner->after_frame)
            *current->statement = '\0';
        if (scanner->after_frame && *frame == '/')
            snprintf(current->script, sizeof current->script, "%.*s", (int)strcspn(frame, "\""),
                     frame);
    } else if (scanner->after_frame && *line) {
        const char *statement =
            strstr(line, " from ") ? strstr(line, " from ") : strstr(line, " import ");
        if (statement)
            snprintf(current->statement, sizeof current->statement, "%.*s",
                     (int)strcspn(statement, "#;"), statement);
        scanner->after_frame = false;
    }
}

static void add_anchor(struct scanner *scanner, const char *text) {
    struct anchor *anchor = ARENA_NEW(scanner->arena, struct anchor);
    struct anchor **slot = &scanner->anchors[filter_slot(text)];
    *anchor = (struct anchor){text, *slot};
    *slot = anchor;
}

static bool has_anchor(const struct scanner *scanner) {
    for (size_t i = 0; i + ANCHOR <= scanner->length; i++)
        for (const struct anchor *anchor = scanner->anchors[filter_slot(scanner->current.line + i)];
             anchor; anchor = anchor->next)
            if (str_starts(scanner->current.line + i, anchor->text))
                return true;
    return false;
}

static void examine_line(struct scanner *scanner) {
    const char *line = scanner->current.line;
    scanner->current.line[scanner->length] = '\0';
    bool anchored = has_anchor(scanner);
    follow_traceback(scanner, line, anchored);
    if (!anchored)
        return;
    vec_each (row, scanner->signatures) {
        const char *end = NULL, *hit = find_signature(*row, line, &end);
        if (!hit)
            continue;
        bool weak = record_flag(*row, "weak");
        if (!record_text(*row, "meaning") || (weak && scanner->failure->signature))
            return;
        const char *flag = strstr(str_slice(scanner->arena, hit, (size_t)(end - hit)), " -l");
        const char *quoted = hit - line > LONGEST_QUOTED ? hit - LONGEST_QUOTED / 2 : line;
        *scanner->failure = (struct log_failure){
            .signature = *row,
            .line = scanner->current.number,
            .text = str_trim(scanner->arena,
                             str_format(scanner->arena, "%.*s", 2 * LONGEST_QUOTED, quoted)),
            .script =
                *scanner->current.script ? str_copy(scanner->arena, scanner->current.script) : NULL,
            .statement = str_copy(scanner->arena, scanner->current.statement),

            .link_flag = flag ? flag + 1 : NULL};
        find_names(scanner->arena, scanner->failure, line);
        scanner->chosen = scanner->current;
        scanner->settled = !weak;
        return;
    }
}

/* Colour sequences are dropped, and so are NULs, which also makes UTF-16 readable. */
static void feed(struct scanner *scanner, char byte) {
    if (byte == '\n' || byte == '\r') {
        examine_line(scanner);
        scanner->current.number += byte == '\n';
        scanner->length = 0;
        scanner->state = PLAIN;
    } else if (byte == '\033') {
        scanner->state = AFTER_ESCAPE;
    } else if (byte && scanner->state != PLAIN) {
        bool goes_on = scanner->state == AFTER_ESCAPE ? byte == '[' || byte == '(' : byte < '@';
        scanner->state = goes_on ? IN_SEQUENCE : PLAIN;
    } else if (byte == '\xa0' && scanner->length &&
               scanner->current.line[scanner->length - 1] == '\xc2') {
        scanner->current.line[scanner->length - 1] = ' '; /* a no-break space, from a web page */
    } else if (byte) {
        scanner->current.line[scanner->length++] = byte;
    }
    if (scanner->length == LONGEST_LINE) {
        examine_line(scanner);
        memmove(scanner->current.line, scanner->current.line + LONGEST_LINE - OVERLAP,
                scanner->length = OVERLAP);
    }
}

/* The common case, without feed's tests for each byte. */
static size_t copy_plain_run(struct scanner *scanner, const char *bytes, size_t count) {
    size_t room = scanner->state == PLAIN ? LONGEST_LINE - 1 - scanner->length : 0, run = 0;
    while (run < count && run < room && (signed char)bytes[run] >= ' ')
        run++;
    memcpy(scanner->current.line + scanner->length, bytes, run);
    scanner->length += run;
    return run;
}

/* 0 or errno. */
static int scan_stream(struct scanner *scanner, const char *path) {
    int descriptor = fs_open_stream(path);
    if (descriptor < 0)
        return -descriptor;
    ssize_t got = 0;
    char chunk[65536];
    while (!scanner->settled && (got = fs_read_stream(descriptor, chunk, sizeof chunk)) > 0)
        for (size_t i = 0; i < (size_t)got && !scanner->settled;) {
            i += copy_plain_run(scanner, chunk + i, (size_t)got - i);
            if (i < (size_t)got)
                feed(scanner, chunk[i++]);
        }
    fs_close(descriptor);
    if (!scanner->settled)
        examine_line(scanner);
    return got < 0 ? (int)-got : 0;
}

bool log_scan(struct arena *arena, const struct tables *tables, const char *path,
              struct log_failure *failure, struct error *error) {
    struct scanner *scanner = ARENA_NEW(arena, struct scanner);
    scanner->arena = arena;
    scanner->signatures = table_rows(tables, "log_signatures");
    scanner->failure = failure;
    scanner->current.number = 1;
    add_anchor(scanner, TRACEBACK_FRAME);
    vec_each (row, scanner->signatures) {
        const char *text = record_text(*row, "text");
        if (text && strlen(text) >= ANCHOR)
            add_anchor(scanner, text);
    }
    const char *name = str_format(arena, "the log %s", path);
    if (bytes_read(watch_kept(arena, name), 0, &scanner->chosen, sizeof scanner->chosen)) {
        scanner->current = scanner->chosen;
        scanner->length = strlen(scanner->current.line);
        examine_line(scanner);
        return true;
    }
    int problem = scan_stream(scanner, path);
    if (problem)
        return error_set(error, "--log %s: %s", path, strerror(problem));
    watch_keep(name, (struct bytes){(const void *)&scanner->chosen, sizeof scanner->chosen});
    return true;
}
