/* Open MPI 5 starts none of its programs without HOME, which a batch job or a service may lack. */
#include "collect/toolchain/mpi.h"
#include "sys/self.h"

/* The name service could hang. A user whom the file lacks gets the root, as in a container. */
static const char *home_of_user(const struct collector *c) {
    struct strings lines = str_words(c->arena, fs_read_text(c->fs, c->arena, "/etc/passwd"), "\n");
    const char *id = str_format(c->arena, "%ju", (uintmax_t)self_user());
    vec_each (line, &lines) {
        struct strings fields = str_split(c->arena, *line, ":");
        if (fields.count > 5 && str_equal(fields.items[2], id) && *fields.items[5] == '/')
            return fields.items[5];
    }
    return "/";
}

static void note_refusal(const struct collector *c, const char *path, const struct run *run) {
    if (run_ended(run) && run->child.status &&
        str_contains(run_output(run), "Unable to get the user home directory"))
        FACT_ADD(c->facts, mpi_without_home, .path = path, .home = home_of_user(c));
}

void mpi_examine_home(const struct toolchain *toolchain, const char *mpicc) {
    const struct collector *c = toolchain->collector;
    if (env_get(c->env, "HOME"))
        return;
    vec_each (compiler, &toolchain->all)
        note_refusal(c, (*compiler)->fact->path, (*compiler)->description);
    if (env_get_nonempty(c->env, "MPICC") || toolchain_requires(toolchain, "gpu-aware-mpi") ||
        strings_contain(&toolchain->build_compilers, mpicc))
        note_refusal(c, mpicc, toolchain->mpi_command);
}
