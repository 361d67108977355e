#include "fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void (*choose_target(const char *name))(const struct input *) {
#define TARGET(id)                                                                                 \
    { #id, fuzz_##id }
    static const struct {
        const char *name;
        void (*run)(const struct input *input);
    } targets[] = {TARGET(elf),         TARGET(ld_cache), TARGET(cuda),     TARGET(hip),
                   TARGET(openmp),      TARGET(intel),    TARGET(kpack),    TARGET(cmake),
                   TARGET(settings),    TARGET(bazelrc),  TARGET(commands), TARGET(masks),
                   TARGET(log),         TARGET(ld_debug), TARGET(rules),    TARGET(snapshot),
                   TARGET(policy),      TARGET(ninja),    TARGET(pep440),   TARGET(requirement),
                   TARGET(python_files)};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (str_equal(name, targets[i].name))
            return targets[i].run;
    fputs("ACCEL_DOCTOR_FUZZ names no target\n", stderr);
    _Exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct rulebook *book;
    static int descriptor;
    if (!book) {
        book = rulebook_new(arena_new(), &BUILTINS, RULES_BARE);
        descriptor = memfd_create("input", 0);
    }
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) != (ssize_t)size)
        abort();
    struct arena *arena = arena_new();
    const char *text = str_slice(arena, (const char *)data, size);
    const struct input input = {arena,
                                book,
                                fs_new_sysroot(arena, "empty", &(struct error){.arena = arena}),
                                {(const unsigned char *)text, size},
                                text,
                                descriptor,
                                str_format(arena, "/proc/self/fd/%d", descriptor)};
    choose_target(getenv("ACCEL_DOCTOR_FUZZ"))(&input);
    arena_free(arena);
    return 0;
}
