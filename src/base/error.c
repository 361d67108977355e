#include "base/error.h"

#include "base/str.h"

void error_record(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->message = str_vformat(error->arena, format, arguments);
    error->past_limit = false;
    va_end(arguments);
}
