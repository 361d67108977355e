#include "sys/signals.h"

#include "base/arena.h"

void signals_take(sigset_t *handled, sigset_t *before) {
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(handled);
    sigaddset(handled, SIGCHLD);
    /* Under nohup a hang-up is to be ignored. An ignored SIGCHLD would lose the exit statuses. */
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        struct sigaction action;
        if (sigaction(stopping[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(handled, stopping[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, handled, before);
}
