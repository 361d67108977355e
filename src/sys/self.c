#include "sys/self.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct terminal self_terminal(int descriptor) {
    struct winsize size;
    if (!isatty(descriptor))
        return (struct terminal){0};
    return (struct terminal){true, ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0};
}

uid_t self_user(void) {
    return getuid();
}

gid_t self_group(void) {
    return getgid();
}

int self_print(const char *text) {
    signal(SIGPIPE, SIG_IGN);
    return fputs(text, stdout) == EOF || fflush(stdout) == EOF ? errno : 0;
}
