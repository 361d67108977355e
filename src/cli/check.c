#include "cli/analysis.h"
#include "collect/environment.h"
#include "collect/gpu/devices.h"
#include "collect/gpu/packages.h"
#include "collect/target.h"
#include "collect/toolkits.h"

struct question {
    struct strings dirs;
    bool requires_gpu;
};

static void collect(const struct collector *collector, const struct stated_hardware *hardware,
                    const void *asked) {
    const struct question *question = asked;
    collect_environment(collector);
    collect_toolkits(collector);
    collect_startup(collector);
    collect_devices(collector, NULL);
    collect_opencl(collector);
    struct judged_list gpus = collect_judged_gpus(collector, hardware);
    collect_installed_gpu_packages(collector, &gpus);
    if (question->requires_gpu)
        collect_gpu_requirement(collector);
    facts_not_checked(collector->facts, "compilers, headers and MPI",
                      "this version has no checks for them");
    vec_each (dir, &question->dirs)
        facts_not_checked(collector->facts, str_format(collector->arena, "build files in %s", *dir),
                          "this version does not read them");
}

static enum exit_status run(struct invocation *invocation) {
    struct question question = {0};
    vec_each (list, &invocation->options->require) {
        struct strings names = str_words(invocation->arena, *list, ", ");
        vec_each (name, &names)
            if (!str_equal(*name, "gpu"))
                return invocation_fail(invocation, "--require takes gpu; '%s' cannot be checked",
                                       *name);
        question.requires_gpu |= names.count > 0;
    }
    vec_each (operand, &invocation->options->operands) {
        const char *dir = fs_operand(invocation->fs, *operand);
        if (fs_is_file(invocation->fs, dir))
            return invocation_fail(invocation, "%s is not a directory; did you mean 'explain %s'?",
                                   *operand, *operand);
        if (!fs_is_dir(invocation->fs, dir))
            return invocation_fail(invocation, "%s %s", *operand,
                                   fs_file_problem(invocation->fs, dir));
        vec_push(invocation->arena, &question.dirs, dir);
    }
    struct analysis analysis = {.collect = collect, .question = &question};
    return analysis_prepare(invocation, &analysis) ? analysis_report(invocation, &analysis)
                                                   : EXIT_TROUBLE;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .operands = "[DIR...]",
    .summary = "Is this environment sound?",
    .description =
        "Walks the search paths and toolkit variables, and lists the CUDA, ROCm and oneAPI toolkits with the ones in use. Follows each GPU from the PCI bus through its driver, device nodes, runtime and masks, and says where it drops out. Run it in the shell, job or container that has the problem.",
    .examples = "accel-doctor check\tthis shell's environment\n"
                "accel-doctor check --require gpu\twhy does my program see no GPU?\n"
                "accel-doctor check --json --fail-on warning\tas a CI gate\n"
                "eval \"$(accel-doctor check --format shell)\"\tapply the verified fixes\n"
                "accel-doctor check --sysroot ./rootfs\tan unpacked container image",
    .run = run,
};
