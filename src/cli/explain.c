#include "cli/analysis.h"
#include "collect/gpu/code.h"
#include "collect/gpu/devices.h"
#include "collect/gpu/packages.h"
#include "collect/target.h"
#include "elf/identify.h"
#include "loader/search.h"

struct question {
    struct strings targets;
    struct hosting hosting;
};

static void collect(const struct collector *collector, const struct stated_hardware *hardware,
                    const void *asked) {
    const struct question *question = asked;
    VEC(struct scope) scopes = {0};
    struct strings vendors = {0};
    vec_each (path, &question->targets)
        vec_push(collector->arena, &scopes, collect_target(collector, *path, &question->hosting));
    vec_each (scope, &scopes)
        code_add_vendors(scope, &vendors);
    if (vendors.count && !hardware->targets.count)
        collect_devices(collector, &vendors);
    struct judged_list gpus = collect_judged_gpus(collector, hardware);
    vec_each (scope, &scopes)
        collect_device_code(scope, &gpus);
    collect_loaded_gpu_packages(collector, &gpus);
    facts_not_checked(collector->facts, "constructors, and what the code opens at run time",
                      "nothing is executed");
}

/* Where dlopen would find a bare name, or NULL. */
static const char *search_for(const struct collector *collector, const char *name) {
    struct ld_process *process = start_plain_process(collector);
    if (!process)
        return NULL;
    struct ld_object request = {.name = name, .requester = process->program};
    ld_search(process, &request);
    return request.path ? fs_operand(collector->fs, request.path) : NULL;
}

static const char *find_target(struct invocation *invocation, const struct collector *collector,
                               const char *operand) {
    struct fs *fs = invocation->fs;
    const char *path = *operand ? fs_operand(fs, operand) : "";
    if (*operand && !strchr(operand, '/') && !fs_exists(fs, path) && !fs_link(fs, path)) {
        path = search_for(collector, operand);
        path = path ? path : fs_which(fs, env_get(invocation->env, "PATH"), operand);
        if (!path) {
            invocation_fail(invocation,
                            "%s does not exist here, on the loader's search path or on PATH",
                            operand);
            return NULL;
        }
    }
    const char *problem = fs_file_problem(fs, path);
    const struct elf_file *file = problem ? NULL : elf_open(collector->loader->files, path);
    if (file && bytes_start(file->head, "#!") && !str_contains(path_base(path), ".so"))
        problem = str_format(invocation->arena,
                             "is a script (%s); name the program or library that it starts",
                             str_until(invocation->arena, (const char *)file->head.data, "\r\n"));
    if (problem)
        invocation_fail(invocation, "%s %s", *operand ? operand : "''", problem);
    return problem ? NULL : path;
}

static bool find_host(struct invocation *invocation, const struct collector *collector,
                      struct hosting *hosting) {
    struct fs *fs = invocation->fs;
    const char *typed = invocation->options->host;
    if (!typed)
        return true;
    hosting->host = fs_operand(fs, typed);
    const char *on_path =
        strchr(typed, '/') ? NULL : fs_which(fs, env_get(invocation->env, "PATH"), typed);
    if (on_path && !fs_is_file(fs, hosting->host))
        hosting->host = on_path;
    const char *problem = fs_file_problem(fs, hosting->host);
    const struct elf_file *file =
        problem ? NULL : elf_open(collector->loader->files, hosting->host);
    if (file && !elf_is_program(file, hosting->host))
        problem = str_format(invocation->arena, "is %s, not a program that can call dlopen",
                             elf_has_magic(file) ? "a library (which --after takes)"
                                                 : elf_describe_other(file));
    if (problem)
        invocation_fail(invocation, "--host %s %s", typed, problem);
    return !problem;
}

static bool find_earlier_libraries(struct invocation *invocation, struct hosting *hosting) {
    vec_each (typed, &invocation->options->after) {
        const char *path = fs_operand(invocation->fs, *typed),
                   *problem = fs_file_problem(invocation->fs, path);
        if (problem && strchr(*typed, '/')) {
            invocation_fail(invocation, "--after %s %s", *typed, problem);
            return false;
        }
        /* A bare name is left for the host's own search. */
        vec_push(invocation->arena, &hosting->after, problem ? *typed : path);
    }
    return true;
}

static enum exit_status run(struct invocation *invocation) {
    struct question question = {0};
    struct analysis analysis = {.collect = collect, .question = &question};
    if (!invocation->options->operands.count)
        return invocation_fail(invocation,
                               "explain needs a file, as in: accel-doctor explain ./plugin.so");
    if (!analysis_prepare(invocation, &analysis) ||
        !find_host(invocation, &analysis.collector, &question.hosting) ||
        !find_earlier_libraries(invocation, &question.hosting))
        return EXIT_TROUBLE;
    struct map named = {.arena = invocation->arena};
    vec_each (operand, &invocation->options->operands) {
        const char *path = find_target(invocation, &analysis.collector, *operand);
        if (path && map_mark(&named, path))
            vec_push(invocation->arena, &question.targets, path);
    }
    return question.targets.count ? analysis_report(invocation, &analysis) : EXIT_TROUBLE;
}

const struct command EXPLAIN_COMMAND = {
    .name = "explain",
    .operands = "FILE...",
    .summary = "Why does this file not load, or not run on this GPU?",
    .description =
        "Predicts what glibc's loader does with each file, without running it, and judges its embedded GPU code. A program is taken to be executed, and a library to be dlopened by a plain C program. A bare name that is not in this directory is looked up on the loader's path, then on PATH.",
    .examples =
        "accel-doctor explain ./pjrt_plugin_xpu.so\twhy does it not load?\n"
        "accel-doctor explain libkernels.so --gpu-arch H100 --cuda-driver 550.54.14\twill it run on that GPU?\n"
        "accel-doctor explain --tree ./app\twhere does each library come from?\n"
        "accel-doctor explain plugin.so --host ./server --after libcore.so\tin the process that really loads it\n"
        "accel-doctor explain --sysroot ./rootfs /usr/lib/libfoo.so\tinside an unpacked image, x86-64 or AArch64",
    .run = run,
};
