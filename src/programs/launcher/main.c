/* A static program that starts the core in an environment where it cannot fail to load: it renames
 * the variables that steer ld.so, and the core reads them back as data. */
#include "sys/launcher_variables.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool steers_loader(const char *entry) {
    return strncmp(entry, "LD_", 3) == 0 || strncmp(entry, "GLIBC_TUNABLES=", 15) == 0;
}

/* A container may have no /proc, but the kernel also tells us the path that it executed. */
static bool find_self(char self[PATH_MAX]) {
    ssize_t length = readlink("/proc/self/exe", self, PATH_MAX - 1);
    if (length > 0) {
        self[length] = '\0';
        return true;
    }
    const char *executed = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    return executed && realpath(executed, self);
}

static int fail(const char *what, const char *path) {
    fprintf(stderr, "accel-doctor: %s %s: %s\n", what, path, strerror(errno));
    return 2;
}

static bool prepare_environment(const char *core) {
    for (char **entry = environ; *entry; entry++)
        if (steers_loader(*entry) && asprintf(entry, ASIDE_PREFIX "%s", *entry) < 0)
            return false;
    char *origin;
    return asprintf(&origin, ORIGIN_ENTRY "%.*s", (int)(strrchr(core, '/') - core), core) >= 0 &&
           putenv(origin) == 0;
}

int main(int argc, char **argv) {
    (void)argc;
    char self[PATH_MAX], core[PATH_MAX + sizeof CORE_FROM_BIN];
    if (!find_self(self))
        return fail("cannot find", "its own file");
    *strrchr(self, '/') = '\0';
    snprintf(core, sizeof core, "%s/%s", self, CORE_FROM_BIN);

    if (!prepare_environment(core))
        return fail("cannot copy", "the environment");
    execv(core, argv);
    return fail("cannot start", core);
}
