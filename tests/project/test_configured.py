"""A build is judged as it is configured. Real CMake is the oracle where the build is CMake's."""

import json

import pytest

from support import compiler, toolkits

UNKNOWN = "toolchain/unknown-architecture"
HEAD = "cmake_minimum_required(VERSION 3.18)\n"
PLAIN = HEAD + "project(p NONE)\n"
CHECKER = """named_arches = collections.OrderedDict([('Ampere', '8.0;8.6+PTX')])
supported_arches = ['8.0', '8.6',
                    '9.0', '9.0a']
"""


def place(tree, *args):
    results = json.loads(tree.run("check", *args, "--format", "sarif").stdout)["runs"][0]["results"]
    location = results[0]["locations"][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location["region"]["startLine"]


def commands(flags):
    return "[\n" + json.dumps({"directory": "/", "file": "k.cu", "command": f"{flags} -c k.cu"}) + "]"


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("compile_commands.json", commands("nvcc -DOLDEST=sm_35 -gencode arch=compute_NN,code=sm_NN"), 2),
        ("build.ninja", "build k.o: CUDA k.cu\n  FLAGS = -O2 -arch=sm_NN\n", 2),
        ("k.dir/flags.make", "\n\nCXX_FLAGS = -arch=sm_NN\n", 3),
        ("CMakeCache.txt", "Kokkos_ENABLE_CUDA:BOOL=ON\nKokkos_ARCH_NAME:BOOL=ON\n", 2),
        ("CMakeLists.txt", HEAD + "set(CMAKE_CUDA_ARCHITECTURES NN)\nproject(p CUDA)\n", 2),
    ],
    ids=["commands", "ninja", "make", "kokkos", "project"],
)
def test_the_architecture_is_read_wherever_it_is_kept(tree, file, text, line):
    toolkits.cuda(tree, "13.0", "80 90")
    tree.text("p/CMakeLists.txt", PLAIN)
    tree.text("p/CMakeFiles/TargetDirectories.txt", "%p/k.dir\n")
    tree.text(f"p/{file}", text.replace("NN", "80").replace("NAME", "AMPERE80"))
    assert tree.check("p").rules() == []
    tree.text(f"p/{file}", text.replace("NN", "70").replace("NAME", "VOLTA70"))
    tree.check("p").only(UNKNOWN, "sm_70", f"p/{file}:{line}")
    uri, found = place(tree, "p")
    assert uri.endswith(file) and found == line


def test_options_and_variables(tree):
    toolkits.cuda(tree, "13.0", "80 90")
    tree.text(
        "p/CMakeLists.txt",
        HEAD + 'option(GPU "" OFF)\nif(GPU)\nset(CMAKE_CUDA_ARCHITECTURES 70)\nproject(p CUDA)\nendif()\n',
    )
    assert tree.check("p", "-DGPU=OFF").rules() == []
    tree.check("p", "-D", "GPU:BOOL=ON").only(UNKNOWN, "CMakeLists.txt:4")
    tree.check("p", "-DCMAKE_CXX_COMPILER=no-such").only("toolchain/option-names-no-compiler")
    tree.check("p", "-DCMAKE_CUDA_ARCHITECTURES=90", "--gpu-arch", "A100").only(
        "toolchain/built-for-other-gpu"
    )
    assert tree.check("p", "-DCMAKE_CUDA_ARCHITECTURES=80", "--gpu-arch", "H100").rules() == []
    assert tree.run("check", "-DGPU").returncode == 2
    tree.setenv(
        CMAKE_ARGS="-DGGML_CUDA=on -DCMAKE_CUDA_ARCHITECTURES=70",
        NVCC_GENCODE="-gencode=arch=compute_60,code=sm_60",
    )
    tree.check().only(UNKNOWN, "CMAKE_ARGS", "NVCC_GENCODE")
    assert "CMAKE_ARGS" not in str(tree.check("p")["findings"])


def test_kokkos_needs_an_architecture_without_a_gpu(tree):
    toolkits.cuda(tree, "13.0", "80 90")
    tree.text("p/CMakeLists.txt", PLAIN)
    if any(gpu["vendor"] == "nvidia" for gpu in tree.check().get("gpus", [])):
        pytest.skip("this machine has a GPU")
    tree.check("p", "-DKokkos_ENABLE_CUDA=ON").only("cuda/kokkos-without-gpu")
    assert tree.check("p", "-DKokkos_ENABLE_CUDA=ON", "-DKokkos_ARCH_AMPERE80=ON").rules() == []


def test_an_installed_kokkos_gives_its_flags(tree):
    toolkits.cuda(tree, "13.0", "80 90")
    tree.text("k/lib/cmake/Kokkos/KokkosConfig.cmake")
    tree.text(
        "k/lib/cmake/Kokkos/KokkosTargets.cmake",
        '\n  INTERFACE_COMPILE_OPTIONS "\\$<\\$<COMPILE_LANGUAGE:CXX>:-arch=sm_70>"\n',
    )
    tree.text("p/CMakeLists.txt", PLAIN + "find_package(Kokkos REQUIRED)\n")
    tree.setenv(CMAKE_PREFIX_PATH="%k")
    tree.check("p").only(UNKNOWN, "KokkosTargets.cmake:2")


def test_an_nvcc_that_only_the_cache_names_is_judged_by_its_files(tree):
    toolkits.cuda(tree, "13.0", "80 90", root="other")
    toolkits.cuda(tree, "12.4")
    tree.text(
        "p/CMakeCache.txt", "CMAKE_CUDA_COMPILER:STRING=%other/bin/nvcc\nCMAKE_CUDA_ARCHITECTURES:STRING=70\n"
    )
    tree.check("p").only(UNKNOWN, "other/bin/nvcc")


def test_versions_that_a_project_asks_for(tree):
    compiler.need("cmake")
    toolkits.cuda(tree, "12.4")
    tree.text("p/CMakeLists.txt", "cmake_minimum_required(VERSION 99.1...99.2)\nproject(p NONE)\n")
    tree.check("p").only("toolchain/cmake-below-minimum", "99.1 or later")
    assert "99.1 or higher" in toolkits.shell(tree, "cmake -S p -B b").stderr
    tree.text("p/CMakeLists.txt", PLAIN + "find_package(CUDAToolkit 12.8 REQUIRED)\n")
    tree.check("p").only("toolchain/package-too-old", "12.8", "12.4")
    tree.text("p/CMakeLists.txt", PLAIN + "find_package(CUDAToolkit 12.4 REQUIRED)\n")
    assert tree.check("p").rules() == []
    toolkits.script(tree, "cuda/bin/cmake", "echo cmake version 4.1.0")
    tree.text("p/CMakeLists.txt", "cmake_minimum_required(VERSION 2.8)\n")
    assert tree.check("p").only("toolchain/cmake-dropped-policies")["fixes"][0]["verified"]
    tree.text("p/CMakeLists.txt", "cmake_minimum_required(VERSION 2.8...3.20)\n")
    assert tree.check("p").rules() == []


def test_nvcc_is_sought_as_cmake_seeks_it(tree):
    toolkits.cuda(tree)
    tree.text("root/usr/local/cuda/bin/nvcc", mode=0o755)
    tree.text("root/p/CMakeLists.txt", HEAD + "project(p CUDA)\n")
    tree.setenv(PATH="/usr/bin", CUDA_HOME="/usr/local/cuda")
    finding = tree.check("/p", "--sysroot", "root").says("cuda/cmake-finds-no-nvcc", "/usr/local/cuda/bin")
    assert finding["fixes"][0]["actions"]
    tree.text("log", "  No CMAKE_CUDA_COMPILER could be found.\n")
    tree.report("explain", "--log", "log", "--sysroot", "root").says(
        "cuda/log-nvcc-off-path", "/usr/local/cuda/bin"
    )
    tree.setenv(CUDA_PATH="/usr/local/cuda")
    assert "cuda/cmake-finds-no-nvcc" not in tree.check("/p", "--sysroot", "root").rules()


def test_a_library_that_is_not_found_is_followed_up(tree):
    compiler.need("cmake")
    tree.lib("math/lib64/libsolver.so")
    tree.text("p/a.c", "int main(void) { return 0; }\n")
    tree.text(
        "p/CMakeLists.txt",
        HEAD + "project(p C)\nfind_library(X_solver_LIBRARY solver)\nmark_as_advanced(X_solver_LIBRARY)\n"
        "add_executable(a a.c)\ntarget_link_libraries(a ${X_solver_LIBRARY})\n",
    )
    tree.llp("%math/lib64")
    assert toolkits.shell(tree, "cmake -S p -B b >log 2>&1").returncode
    tree.report("explain", "--log", "log").only(
        "toolchain/library-not-found-by-cmake", "math/lib64/libsolver.so"
    )
    tree.check("b").only("toolchain/library-not-found-by-cmake")
    assert toolkits.shell(tree, "cmake b", tree.mended_env("check", "b")).returncode == 0
    assert tree.check("b").rules() == []


def torch_project(tree):
    assert toolkits.shell(tree, "python3 -m venv --without-pip venv").returncode == 0
    site = next(tree.dir.glob("venv/lib/*/site-packages")).relative_to(tree.dir)
    tree.text(f"{site}/torch/version.py", "__version__ = '2.5.1+cu124'\ncuda = '12.4'\n")
    tree.text(f"{site}/torch/utils/cpp_extension.py", CHECKER)
    tree.text(f"{site}/torch-2.5.1.dist-info/METADATA", "Name: torch\nVersion: 2.5.1\n")
    tree.text(
        "p/setup.py", "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('k', ['k.cu'])\n"
    )
    tree.setenv(VIRTUAL_ENV="%venv")


def test_a_torch_extension(tree):
    toolkits.cuda(tree, "12.4", "80 86 90")
    torch_project(tree)
    report = tree.check("p")
    report.says("python/build-isolation-hides-torch", "--no-build-isolation")
    if not report.get("gpus"):
        report.says("python/torch-arch-list-unset", "setup.py:2")
    for typed in "8.0,9.0", "sm_80 sm_90", "8.0;9.0;":
        tree.setenv(TORCH_CUDA_ARCH_LIST=typed)
        assert (
            tree.check("p").finding("python/torch-arch-list-refused")["fixes"][0]["actions"][0]["value"]
            == "8.0;9.0"
        )
    tree.text("log", "ValueError: Unknown CUDA arch () or GPU not supported\n")
    assert tree.report("explain", "--log", "log").rules() == ["python/torch-arch-list-refused"]
    tree.setenv(TORCH_CUDA_ARCH_LIST="Ampere 9.0a+PTX")
    assert tree.check("p").rules("error") == []
    toolkits.cuda(tree, "13.0", "80 86 90")
    assert tree.check("p").rules("error") == ["python/extension-other-cuda"]


def test_logs_of_isolated_and_spack_builds(tree):
    toolkits.cuda(tree, root="spack/opt/cuda")
    torch_project(tree)
    tree.text(
        "log",
        'Traceback (most recent call last):\n  File "/tmp/pip-build-env-1/overlay/build_meta.py", line 3, in run_setup\n'
        "ModuleNotFoundError: No module named 'torch'\n",
    )
    tree.report("explain", "--log", "log").says("python/log-build-isolation", "2.5.1")
    tree.setenv(SPACK_ROOT="%spack")
    tree.text("log", "/usr/bin/ld: cannot find -lcuda: No such file or directory\n")
    tree.report("explain", "--log", "log").says("cuda/log-spack-without-stubs", "ldflags=-L")


MAKEFILE = """SM ?= 8.0
OLD = -gencode arch=compute_35,code=sm_35
override FLAGS += -O2 \\
    -arch=compute_$(subst .,,${SM}) # -arch=sm_30
k.ptx:
\t@$(NVCC) $(FLAGS) -o $@
NVCC := nvcc
"""


@pytest.mark.parametrize(("value", "rules"), [("", []), ("9.0", []), ("7.0", [UNKNOWN])])
def test_a_makefile_takes_its_architecture_from_the_environment(tree, value, rules):
    toolkits.cuda(tree, "13.0", "80 90")
    tree.text("p/Makefile", MAKEFILE)
    tree.env.update({"SM": value} if value else {})
    assert ("compute_70" in toolkits.shell(tree, "make -n -C p").stdout) == bool(rules)
    assert tree.check("p").rules() == rules
    if rules:
        uri, line = place(tree, "p")
        assert uri.endswith("Makefile") and line == 6


@pytest.mark.parametrize(
    ("more", "counts"),
    [
        ("", True),
        ("-include local.mk\n", False),
        ("ifdef NEW\nSM = 9.0\nendif\n", False),
        ("SM := $(shell detect)\n", False),
        ("k.ptx: SM = 9.0\n", False),
        ("new:\n\tnvcc -arch=sm_90\n", False),
        ("SM = $(SM)$(SM)\n", False),
    ],
)
def test_a_makefiles_default_counts_where_nothing_else_may_choose(tree, more, counts):
    toolkits.cuda(tree, "13.0", "80 90")
    tree.text("p/Makefile", MAKEFILE.replace("8.0", "7.0") + more)
    assert tree.check("p").rules() == []
    assert (UNKNOWN in tree.check("p", "--require", "cuda").rules()) == counts


@pytest.mark.parametrize(
    ("record", "variable", "words"),
    [
        (
            "conda-meta/history",
            "CONDA_PREFIX",
            "conda install -c conda-forge cuda-nvcc=12.9 cuda-version=12.9",
        ),
        (".spack/spec.json", "SPACK_LOADED_HASHES", "spack load cuda@12.9"),
        (".spack/spec.json", "SPACK_ENV", "ask for cuda@12.9 in"),
    ],
)
def test_a_fix_is_worded_for_whatever_installed_the_compiler(tree, record, variable, words):
    toolkits.cuda(tree, "13.0", "80 90")
    tree.text(f"cuda/{record}")
    tree.setenv(CUDAARCHS="70")
    assert len(tree.check().only(UNKNOWN)["fixes"]) == 1
    tree.setenv(**{variable: "%cuda"})
    assert len(tree.check().only(UNKNOWN, words)["fixes"]) == 2


def test_another_cuda_for_a_conda_environment_keeps_its_gpu_builds(tree):
    toolkits.cuda(tree, "13.0", "80 90")
    for stem in "pytorch-2.10.0-cuda130_py313_303", "libtorch-2.10.0-cuda130_303", "numpy-2.3.1-py313h1_0":
        tree.text(f"cuda/conda-meta/{stem}.json", "{}")
    tree.setenv(CUDAARCHS="70", CONDA_PREFIX="%cuda")
    command = tree.check().only(UNKNOWN)["fixes"][0]["command"]
    holds = "'libtorch=*=*cuda*' 'pytorch=*=*cuda*'"
    assert command == f"conda install -c conda-forge cuda-nvcc=12.9 cuda-version=12.9 {holds}"
