#pragma once

#include <signal.h>

/* Blocks SIGCHLD and the signals that ask a program to stop, for a signalfd to read. */
void signals_take(sigset_t *handled, sigset_t *before);
