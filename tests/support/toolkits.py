"""Stand-ins for toolkits that answer questions and compile nothing."""

import re
import subprocess
from pathlib import Path

from . import compiler, doctor

# A PATH without the machine's own hipcc, which obeys ROCM_PATH and HIP_PATH.
NO_COMPILERS = "/usr/sbin"
VECTOR = "#include <vector>\nint main(int n, char **) { std::vector<long> v(n); v.push_back(1); }\n"


def script(tree, rel, body):
    return tree.text(rel, f"#!/bin/sh\n{body}\n", 0o755)


def on_path(tree, *dirs):
    tree.setenv(PATH=":".join([*(f"%{name}" for name in dirs), "/usr/bin:/bin"]))


def cuda(tree, version="12.4", archs="70 80 90", newest_gcc=99, root="cuda"):
    major, minor = map(int, version.split("."))
    answers = (
        f'case $1 in --version) echo "Cuda compilation tools, release {version}, V{version}.1";;\n'
        f'--list-gpu-code) for n in {archs}; do echo "sm_$n"; done;; esac'
    )
    for tool in "nvcc", "ptxas":
        script(tree, f"{root}/bin/{tool}", answers)
    tree.text(f"{root}/include/cuda.h", f"#define CUDA_VERSION {major * 1000 + minor * 10}\n")
    tree.text(f"{root}/include/cuda_runtime.h")
    tree.text(f"{root}/include/crt/host_config.h", f"\n#if __GNUC__ > {newest_gcc}\n#error\n#endif\n")
    tree.text(f"{root}/nvvm/libdevice/libdevice.10.bc")
    on_path(tree, f"{root}/bin")


def real_cuda():
    """The toolkit's root. nvcc is asked, since the one on PATH may be a script that calls it."""
    compiler.need("nvcc")
    plan = subprocess.run(["nvcc", "--dryrun", "-E", "-x", "cu", "/dev/null"], capture_output=True, text=True)
    here = re.search(r"^#\$ _HERE_=(.+)$", plan.stderr, re.M)
    assert here, plan.stderr
    return Path(here[1]).resolve().parent


def rocm(tree, bitcode="amdgcn/bitcode"):
    tree.text("rocm/.info/version", "6.3.3\n")
    tree.text("rocm/include/hip/hip_version.h", "#define HIP_VERSION_MAJOR 6\n#define HIP_VERSION_MINOR 3\n")
    tree.text(f"rocm/{bitcode}/ocml.bc")
    tree.setenv(ROCM_PATH="%rocm")


def versioned_library(tree, directory, stem, version):
    soname = f"lib{stem}.so.{version.split('.')[0]}"
    tree.lib(f"{directory}/lib{stem}.so.{version}", soname=soname)
    for name in soname, f"lib{stem}.so":
        tree.link(f"{directory}/{name}", f"lib{stem}.so.{version}")


def open_mpi(tree, root="ompi", with_cuda=True, cc="gcc"):
    script(
        tree, f"{root}/bin/opal_wrapper", f'echo "${{OMPI_CC:-{cc}}} -I%{root}/include -L%{root}/lib -lmpi"'
    )
    script(tree, f"{root}/bin/orterun", "")
    tree.link(f"{root}/bin/mpirun", "orterun")
    for name, language, recorded in ("mpicc", "CC", cc), ("mpicxx", "CXX", "g++"):
        tree.link(f"{root}/bin/{name}", "opal_wrapper")
        data = f"project_short=OMPI\nversion=5.0.1\ncompiler_env={language}\ncompiler={recorded}\n"
        tree.text(f"{root}/share/openmpi/{name}-wrapper-data.txt", data)
    tree.link(f"{root}/bin/mpifort", "opal_wrapper")
    header = f"#define MPIX_CUDA_AWARE_SUPPORT {int(with_cuda)}\n"
    tree.text(f"{root}/include/openmpi/mpiext/mpiext_cuda_c.h", header)
    versioned_library(tree, f"{root}/lib", "mpi", "40.1")
    on_path(tree, f"{root}/bin")


def shell(tree, command, env=None):
    """Runs a real build command in the tree's environment."""
    return doctor.run(["/bin/sh", "-c", command], tree.dir, {"TMPDIR": str(tree.dir), **(env or tree.env)})


def gcc_major(tree):
    return int(shell(tree, "gcc -dumpversion").stdout.split(".")[0])
