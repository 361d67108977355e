#include "base/demangle.h"

#include "base/str.h"

#include <setjmp.h>

/* The allocation-free core of __cxa_demangle, from libsupc++.a. Unlike that function it can be
 * abandoned, which matters because a short symbol can expand exponentially. */
int libsupcxx_demangle(const char *symbol, void (*sink)(const char *, size_t, void *),
                       void *context) __asm__("__gcclibcxx_demangle_callback");

struct output {
    char text[8192];
    size_t length;
    jmp_buf too_long;
};

static void collect(const char *part, size_t length, void *context) {
    struct output *output = context;
    if (length > sizeof output->text - output->length)
        longjmp(output->too_long, 1);
    memcpy(output->text + output->length, part, length);
    output->length += length;
}

static bool expand(const char *symbol, struct output *output) {
    output->length = 0;
    if (setjmp(output->too_long))
        return false;
    return libsupcxx_demangle(symbol, collect, output) == 0;
}

const char *demangle(struct arena *arena, const char *symbol) {
    struct output output;
    if (!str_starts(symbol, "_Z") || !expand(symbol, &output))
        return symbol;
    return str_slice(arena, output.text, output.length);
}
