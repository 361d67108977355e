/* The oracle: dlopens its first argument, if there is one, and lists what the process holds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

static int show(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return printf("LOADED %s\n", object->dlpi_name) < 0;
}

int main(int argc, char **argv) {
    /* Any further arguments are loaded globally first. */
    for (int i = 2; i <= argc && argc > 1; i++) {
        if (!dlopen(argv[i < argc ? i : 1], i < argc ? RTLD_NOW | RTLD_GLOBAL : RTLD_NOW)) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
    }
    return dl_iterate_phdr(show, NULL);
}
