#pragma once

#include "base/arena.h"

/* The C++ name behind a symbol, or the symbol itself when it has none or a huge one. */
const char *demangle(struct arena *arena, const char *symbol);
