"""Compilers, their headers and their libraries. Real compilers are the oracle."""

import json
from pathlib import Path

import pytest

from support import compiler, toolkits
from support.doctor import verified
from support.gpus import mock
from support.toolkits import script, shell

VECTOR = "#include <vector>\nint main(int n, char **) { std::vector<long> v(n); v.push_back(1); }\n"


def gcc_major(tree):
    return int(shell(tree, "gcc -dumpversion").stdout.split(".")[0])


def old_libstdcxx(tree, newest):
    tree.lib("old/libstdc++.so.6", **compiler.exports(newest, "unused"))
    tree.link("old/libstdc++.so", "libstdc++.so.6")


def test_the_usual_compilers_are_listed(tree):
    found = {each["role"]: each for each in tree.check()["compilers"]}
    assert found["C"]["state"] == "ok" and found["C"]["family"] == "gcc"
    assert int(found["C++"]["version"].split(".")[0]) == gcc_major(tree)


@pytest.mark.parametrize("variable", ["CC", "CXX", "FC", "MPICC", "CUDACXX"])
def test_a_compiler_that_is_not_there(tree, variable):
    tree.setenv(**{variable: "gcc-99 -m64"})
    assert verified(tree.check().only("toolchain/compiler-missing", "gcc-99")) == [f"unset {variable}"]


@pytest.mark.parametrize("command", ["%my tools/cc", "'%my tools/cc' -m64", "env gcc"])
def test_commands_as_people_write_them(tree, command):
    script(tree, "my tools/cc", 'exec gcc "$@"')
    tree.setenv(CC=command)
    report = tree.check()
    assert not report.rules() and report["compilers"][0]["state"] == "ok"


def test_flags_that_the_compiler_refuses(tree):
    tree.setenv(CFLAGS="-O2 -march=nonesuch")
    tree.check().only("toolchain/default-compiler-fails", "nonesuch", "CFLAGS")
    tree.setenv(CC="gcc")
    tree.check().only("toolchain/compiler-fails", "CC chooses")


def test_asking_writes_no_file(tree):
    flags = "-MD -MF deps.d -save-temps -o out -Wp,-MD,more.d --coverage"
    tree.setenv(CFLAGS=flags, CXXFLAGS=flags, DEPENDENCIES_OUTPUT="%by-variable.d")
    assert not tree.check().rules()
    assert not list(tree.dir.iterdir())


def test_compilers_that_hang_share_one_time_limit(tree):
    for name in "cc", "c++":
        script(tree, f"bin/{name}", "sleep 600")
    toolkits.on_path(tree, "bin")
    assert tree.check("--timeout", "2").rules() == ["toolchain/compiler-hangs"] * 2


def test_no_probes_runs_no_compiler(tree):
    tree.setenv(CC=str(script(tree, "cc", "touch %ran")))
    report = tree.check("--no-probes", "--require", "openmp-offload")
    report.only("toolchain/requirement-unmet", "--no-probes")
    assert not (tree.dir / "ran").exists()


def test_a_compiler_that_cannot_load_is_explained(tree):
    tree.lib("lib/libgone.so")
    tree.setenv(CC=str(tree.binary("bin/mycc", ["libgone.so"])))
    assert tree.check().rules() == ["loader/library-off-path"]


@pytest.mark.parametrize(
    "cxx, variable, value, breaks",
    [
        ("clang++", "LDFLAGS", "-O1 -L%old", True),
        ("g++", "LDFLAGS", "-L %old", True),
        ("g++", "LIBRARY_PATH", "%lib", True),
        ("clang++", "LIBRARY_PATH", "%lib", False),
    ],
)
def test_new_headers_with_an_old_libstdcxx(tree, cxx, variable, value, breaks):
    compiler.need(cxx)
    old_libstdcxx(tree, "GLIBCXX_3.4.27")
    (tree.dir / "old").rename(tree.dir / "lib")
    tree.link("old", "lib")
    tree.text("v.cpp", VECTOR)
    tree.setenv(CXX=cxx, **{variable: value})
    assert bool(shell(tree, "$CXX v.cpp $LDFLAGS").returncode) == breaks
    if not breaks:
        assert not tree.check().rules()
        return
    tree.check().only("toolchain/libstdcxx-link-fails", variable, "GLIBCXX_3.4.27")
    assert not shell(tree, "$CXX v.cpp $LDFLAGS", tree.mended_env("check")).returncode


def test_a_slightly_older_libstdcxx(tree):
    if gcc_major(tree) < 12:
        pytest.skip("this GCC's headers need no more than GLIBCXX_3.4.29")
    old_libstdcxx(tree, "GLIBCXX_3.4.29")
    tree.setenv(LDFLAGS="-L%old")
    tree.check().only("toolchain/libstdcxx-older-at-link")
    tree.env = {}
    tree.llp("%old")
    assert verified(tree.check().says("toolchain/libstdcxx-older-at-run", "LD_LIBRARY_PATH, entry 1"))


def test_a_toolset_that_links_a_script_is_fine(tree):
    old_libstdcxx(tree, "GLIBCXX_3.4.25")
    (tree.dir / "old/libstdc++.so").unlink()
    tree.text("old/libstdc++.so", "INPUT ( libstdc++.so.6 -lstdc++_nonshared )\n")
    tree.setenv(LDFLAGS="-L%old")
    assert not tree.check().rules()


def test_clang_chooses_a_gcc_without_headers(tree):
    compiler.need("clang++")
    start = Path(shell(tree, "g++ -print-file-name=crtbegin.o").stdout.strip())
    tree.copy(start, f"usr/lib/gcc/{start.parts[-3]}/99/crtbegin.o")
    tree.text("v.cpp", VECTOR)
    tree.setenv(CXX="clang++", CXXFLAGS="--gcc-toolchain=%usr")
    assert "'vector' file not found" in shell(tree, "$CXX $CXXFLAGS -c v.cpp").stderr
    tree.check().only("toolchain/headerless-gcc", "libstdc++-99-dev")


def test_libraries_that_do_not_link(tree):
    tree.setenv(LDFLAGS="-lm -lnonesuch")
    tree.check().only("toolchain/library-not-linkable", "-lnonesuch")


def test_the_driver_without_its_link_name(tree):
    if not shell(tree, "echo 'int main(){}' | gcc -x c - -lcuda").returncode:
        pytest.skip("this machine's linker finds a libcuda.so")
    toolkits.cuda(tree)
    tree.lib("cuda/lib64/stubs/libcuda.so", soname="libcuda.so.1")
    mock(tree, "cuda")
    assert "cuda/driver-link-name-absent" in tree.check().rules("note")
    tree.text("site/triton/__init__.py")
    tree.setenv(PYTHONPATH="%site")
    tree.check().says("cuda/driver-not-linkable", "libcuda.so.1", "Triton")
    assert not shell(tree, "echo 'int main(){}' | gcc -x c - -lcuda", tree.mended_env("check")).returncode


def onednn(tree, root, version):
    numbers = zip(("MAJOR", "MINOR", "PATCH"), version.split("."), strict=True)
    header = "".join(f"#define DNNL_VERSION_{part} {number}\n" for part, number in numbers)
    tree.text(f"{root}/include/oneapi/dnnl/dnnl_version.h", header)
    toolkits.versioned_library(tree, f"{root}/lib", "dnnl", version)


def test_which_header_wins(tree):
    onednn(tree, "a", "3.4.0")
    onednn(tree, "b", "3.5.0")
    tree.setenv(CPLUS_INCLUDE_PATH="%a/include", CPATH="/nonesuch:%b/include")
    report = tree.check()
    report.says("toolchain/header-versions", "3.5.0 hide those of 3.4.0", "CPATH, entry 2")
    real = shell(tree, "echo '#include <oneapi/dnnl/dnnl_version.h>' | g++ -x c++ -H -E -").stderr
    winner = next(copy for copy in report["headers"] if copy["product"] == "oneDNN" and copy["wins"])
    assert winner["path"] in real


def test_headers_and_libraries_of_different_releases(tree):
    onednn(tree, "new", "3.5.0")
    onednn(tree, "old", "2.7.0")
    onednn(tree, "older", "3.1.0")
    tree.setenv(CPATH="%new/include", LIBRARY_PATH="%old/lib")
    assert verified(tree.check().only("toolchain/headers-and-library-differ", "3.5.0", "2.7.0"))
    tree.setenv(LIBRARY_PATH="%new/lib", LD_LIBRARY_PATH="%older/lib")
    assert verified(tree.check().only("toolchain/older-library-at-run", "3.1.0"))


@pytest.mark.parametrize("place, apart", [("libraries/mkl/2024.1", True), ("oneapi/mkl/2024.1", False)])
def test_mkl_beside_the_compiler(tree, place, apart):
    script(tree, "oneapi/compiler/2024.1/bin/icx", 'exec gcc "$@"')
    tree.text(f"{place}/include/mkl.h")
    tree.setenv(CMPLR_ROOT="%oneapi/compiler/2024.1", MKLROOT=f"%{place}")
    assert ("oneapi/mkl-not-beside-compiler" in tree.check().rules("note")) == apart


def test_a_host_compiler_too_new_for_nvcc(tree):
    older = gcc_major(tree) - 1
    toolkits.cuda(tree, "11.8", newest_gcc=older)
    script(tree, f"cuda/bin/g++-{older}", f'exec g++ -U__GNUC__ -D__GNUC__={older} "$@"')
    finding = tree.check().only("cuda/host-compiler-too-new", "11.8", "host_config.h:2")
    assert verified(finding) == [f"export NVCC_APPEND_FLAGS='-ccbin {tree.dir}/cuda/bin/g++-{older}'"]
    tree.check("--require", "cuda").only("cuda/host-compiler-refused", "cuda is required")
    tree.setenv(NVCC_PREPEND_FLAGS="-allow-unsupported-compiler")
    assert tree.check().rules("note", "error") == ["cuda/host-compiler-unsupported"]
    tree.setenv(NVCC_PREPEND_FLAGS="", CUDAHOSTCXX=f"g++-{older}")
    assert not tree.check().rules()


@pytest.mark.parametrize(
    "variable, form", [("NVCC_PREPEND_FLAGS", "-ccbin {}"), ("NVCC_APPEND_FLAGS", "-ccbin={}")]
)
def test_the_real_nvcc_agrees_about_its_host(tree, variable, form):
    future = script(tree, "g++", 'exec /usr/bin/g++ -U__GNUC__ -D__GNUC__=99 "$@"')
    tree.setenv(PATH=f"{toolkits.real_cuda()}/bin:/usr/bin:/bin", **{variable: form.format(future)})
    assert "unsupported GNU version" in shell(tree, "nvcc -x cu -E /dev/null -o out").stderr
    tree.check().only("cuda/host-compiler-too-new", variable)


@pytest.mark.parametrize("minor, rules", [(40, []), (41, ["cuda/glibc-too-new"])])
def test_glibc_too_new_for_the_toolkit(tree, minor, rules):
    toolkits.cuda(tree)
    tree.text("cuda/include/crt/math_functions.h", "extern __device_builtin__ double   cospi(double x);\n")
    tree.text("glibc/features.h", f"#define\t__GLIBC_MINOR__\t{minor}\n")
    tree.setenv(CPATH="%glibc")
    assert tree.check().rules() == rules


def test_nvcc_and_cuda_home_disagree(tree):
    toolkits.cuda(tree, "11.8", root="old")
    toolkits.cuda(tree, "12.4")
    tree.setenv(CUDA_HOME="%old")
    assert len(verified(tree.check().only("cuda/toolkits-disagree", "11.8", "12.4"))) == 2


@pytest.mark.parametrize(
    "built_with, rules", [("'11.7'", ["python/torch-other-cuda"]), ("'12.1'", []), ("None", [])]
)
def test_torch_and_the_toolkit(tree, built_with, rules):
    toolkits.cuda(tree)
    tree.text(
        "site/torch/version.py", f"__version__ = '2.0.1'\ncuda: Optional[str] = {built_with}\nhip = '6.1'\n"
    )
    tree.setenv(PYTHONPATH="%site")
    assert tree.check().rules() == rules


@pytest.mark.parametrize(
    "variable, value, mended",
    [
        ("CUDAARCHS", "80-real;120", "80-real"),
        ("TORCH_CUDA_ARCH_LIST", "8.0 9.0a 12.0+PTX", "'8.0;9.0a'"),
        ("CUDAFLAGS", "-gencode arch=compute_120,code=sm_120", None),
    ],
)
def test_an_architecture_that_nvcc_does_not_know(tree, variable, value, mended):
    toolkits.cuda(tree)
    tree.setenv(**{variable: value})
    finding = tree.check().only("toolchain/unknown-architecture", "sm_120", "CUDA 12.8", variable)
    assert verified(finding) == ([f"export {variable}={mended}"] if mended else [])


def test_a_gpu_that_nvcc_does_not_know(tree):
    toolkits.cuda(tree, "13.0", "75 80 90")
    tree.check("--gpu-arch", "V100").only("toolchain/gpu-unknown-to-compiler", "dropped in CUDA 13.0")
    tree.check("--gpu-arch", "V100", "--require", "cuda").only("toolchain/unknown-architecture")
    assert not tree.check("--gpu-arch", "H100", "--require", "cuda").rules()


def test_an_incomplete_toolkit(tree):
    toolkits.cuda(tree)
    (tree.dir / "cuda/nvvm/libdevice/libdevice.10.bc").unlink()
    tree.check().only("toolchain/toolkit-incomplete", "libdevice")
    tree.check("--require", "cuda").only("toolchain/part-missing", "cuda is required")


def test_a_tool_of_the_toolkit_that_cannot_load(tree):
    toolkits.cuda(tree)
    tree.binary("cuda/nvvm/bin/cicc", ["libtinfo.so.0"])
    assert "cicc" in json.dumps(tree.check()["findings"][0])


def test_xla_and_its_tools(tree):
    toolkits.cuda(tree)
    tree.text("conda/lib/libdevice.10.bc")
    tree.setenv(XLA_FLAGS="--xla_gpu_cuda_data_dir=%conda")
    assert verified(tree.check().only("toolchain/toolkit-incomplete", "conda/lib/libdevice.10.bc"))


def test_rocm_device_libraries_in_another_place(tree):
    toolkits.rocm(tree, "lib/llvm/amdgcn/bitcode")
    finding = tree.check().only("toolchain/toolkit-incomplete", "device libraries")
    assert verified(finding) == [f"export HIP_DEVICE_LIB_PATH={tree.dir}/rocm/lib/llvm/amdgcn/bitcode"]


def test_the_real_clang_is_asked_about_hip(tree):
    compiler.need("clang++")
    toolkits.rocm(tree, "elsewhere")
    tree.setenv(HIPCXX="clang++")
    tree.check().only("toolchain/toolkit-incomplete", "cannot find ROCm device library")
    tree.setenv(AMDGPU_TARGETS="gfx9999")
    tree.check().only("toolchain/unknown-architecture", "gfx9999", "AMDGPU_TARGETS")


def test_the_old_rocm_layout(tree):
    toolkits.rocm(tree)
    tree.text("rocm/bin/rocminfo")
    toolkits.on_path(tree, "rocm/hip/bin")
    assert "rocm/bin:" in verified(tree.check().only("rocm/old-layout"))[0]


def test_rocm_only_under_its_versioned_name(tree):
    tree.text("opt/rocm-6.3.3/.info/version", "6.3.3\n")
    assert verified(tree.check("--sysroot", tree.dir).only("rocm/no-default-root"))


@pytest.mark.parametrize("feature", ["cuda", "hip", "sycl", "gpu-aware-mpi", "openmp-offload"])
def test_what_is_required_and_absent_fails_the_gate(tree, feature):
    tree.text("empty/bin/x")
    report = tree.check("--require", feature, "--sysroot", tree.dir / "empty")
    report.only("toolchain/requirement-unmet", feature)


def test_a_build_log_is_confirmed_by_the_compilers(tree):
    toolkits.cuda(tree)
    tree.setenv(CUDAARCHS="120")
    log = tree.text("log", "nvcc fatal   : Unsupported gpu architecture 'compute_120'\n")
    tree.report("explain", "--log", log).only("toolchain/unknown-architecture", "log: line 1")


@pytest.mark.parametrize("name", ["nvcc", "nvcc_wrapper", "renamed"])
def test_a_cxx_that_drives_nvcc_is_not_checked(tree, name):
    nvcc = toolkits.real_cuda() / "bin/nvcc"
    tree.setenv(CXX=str(nvcc if name == "nvcc" else script(tree, name, f'exec {nvcc} "$@"')))
    tree.text("v.cpp", VECTOR)
    assert not shell(tree, "$CXX -c v.cpp").returncode
    report = tree.check()
    assert not report.rules()
    assert any("calls nvcc" in entry["why"] for entry in report["not_checked"])


@pytest.mark.parametrize(
    "variable, entry, good, bad",
    [
        ("CUDAARCHS", "CMAKE_CUDA_ARCHITECTURES", "80", "35"),
        (
            "CUDAFLAGS",
            "CMAKE_CUDA_FLAGS",
            "-arch=sm_80 -maxrregcount 32",
            "-gencode arch=compute_35,code=sm_35",
        ),
    ],
)
def test_the_cache_overrides_what_a_first_configure_reads(tree, variable, entry, good, bad):
    toolkits.cuda(tree)
    tree.setenv(**{variable: bad})
    tree.text("out/CMakeCache.txt", f"{entry}:STRING={good}\n")
    assert not tree.check("out").rules()
    tree.setenv(**{variable: good})
    tree.text("out/CMakeCache.txt", f"{entry}:STRING={bad}\n")
    tree.check("out").only("toolchain/unknown-architecture", "sm_35", entry)


def test_torchs_names_of_generations(tree):
    toolkits.cuda(tree, "13.0", "75 80 86 90")
    tree.setenv(TORCH_CUDA_ARCH_LIST="Volta;Ampere")
    finding = tree.check().only("toolchain/unknown-architecture", "sm_70")
    assert verified(finding) == ["export TORCH_CUDA_ARCH_LIST=Ampere"]


@pytest.mark.parametrize(
    "variable, value, runs",
    [
        ("CUDAARCHS", "90", True),
        ("CUDAARCHS", "90-real", False),
        ("CUDAARCHS", "90a", False),
        ("TORCH_CUDA_ARCH_LIST", "9.0+PTX", True),
        ("TORCH_CUDA_ARCH_LIST", "9.0", False),
        ("CUDAFLAGS", "-arch=sm_90", True),
        ("CUDAFLAGS", "-gencode arch=compute_90,code=[sm_90,compute_90]", True),
        ("CUDAFLAGS", "-gencode arch=compute_90,code=sm_90", False),
    ],
)
def test_ptx_serves_a_gpu_newer_than_nvcc(tree, variable, value, runs):
    toolkits.cuda(tree)
    tree.setenv(**{variable: value})
    report = tree.check("--require", "cuda", "--gpu-arch", "sm_120")
    assert report.rules() == ([] if runs else ["toolchain/unknown-architecture"])


def test_clang_as_the_cuda_compiler(tree):
    compiler.need("clang++")
    tree.setenv(CUDACXX="clang++", CUDA_HOME=str(toolkits.real_cuda()), CUDAARCHS="80")
    tree.text("a.cu")
    assert not tree.check().rules()
    report = tree.check("--require", "cuda")
    if shell(tree, "clang++ --cuda-path=$CUDA_HOME --cuda-gpu-arch=sm_80 -c a.cu").returncode:
        report.only("toolchain/requirement-unmet", "cannot read CUDA's headers")
    else:
        assert not report.rules()
    tree.setenv(CUDAFLAGS="-nocudainc")
    assert not tree.check("--require", "cuda").rules()
    tree.setenv(CUDAARCHS="80;999")
    tree.check().only("toolchain/unknown-architecture", "clang++", "sm_999")


@pytest.mark.parametrize(
    "variable, value, arch",
    [
        ("CXXFLAGS", "-x hip --offload-arch=gfx9999 -nogpulib -nogpuinc", "gfx9999"),
        ("CXXFLAGS", "--cuda-gpu-arch=sm_999", "sm_999"),
        ("AMDGPU_TARGETS", "gfx90A", "gfx90A"),
    ],
)
def test_an_architecture_that_cxx_does_not_know(tree, variable, value, arch):
    compiler.need("clang++")
    tree.setenv(CXX="clang++", **{variable: value})
    tree.check().only("toolchain/unknown-architecture", arch, variable)


def test_cxx_as_the_hip_compiler(tree):
    compiler.need("clang++")
    tree.setenv(CXX="clang++", CXXFLAGS="--offload-arch=gfx90a -nogpulib -nogpuinc")
    assert not shell(tree, "$CXX $CXXFLAGS -x hip -fsyntax-only /dev/null").returncode
    assert not tree.check("--require", "hip").rules()


def test_the_device_library_of_one_gpu_is_missing(tree):
    compiler.need("clang++")
    toolkits.rocm(tree)
    switches = "daz_opt", "finite_only", "unsafe_math", "correctly_rounded_sqrt", "wavefrontsize64"
    names = [f"oclc_{switch}_{state}" for switch in switches for state in ("on", "off")]
    for name in "ockl", "hip", "opencl", "oclc_isa_version_90a", *names:
        tree.text(f"rocm/amdgcn/bitcode/{name}.bc")
    tree.setenv(HIPCXX="clang++", HIPFLAGS="-nogpuinc", AMDGPU_TARGETS="gfx908")
    tree.check().only("toolchain/part-missing", "device library for gfx908")


def test_a_toolkit_without_cicc(tree):
    toolkits.cuda(tree)
    for part in "nvcc.profile", "cudafe++", "fatbinary":
        tree.text(f"cuda/bin/{part}")
    tree.check("--require", "cuda").only("toolchain/part-missing", "nvvm/bin/cicc")
    tree.text("cuda/nvvm/bin/cicc")
    assert not tree.check("--require", "cuda").rules()


def test_nvcc_through_a_lone_link(tree):
    tree.link("bin/nvcc", toolkits.real_cuda() / "bin/nvcc")
    toolkits.on_path(tree, "bin")
    tree.text("a.cu")
    assert shell(tree, "nvcc -c a.cu").returncode
    tree.check("--require", "cuda").only("toolchain/part-missing", "nvcc.profile")
    assert not shell(tree, "nvcc -c a.cu", tree.mended_env("check")).returncode


@pytest.mark.parametrize(
    "cxx, variable, value",
    [
        ("clang++", "CXXFLAGS", "-O1 -stdlib=libc++"),
        ("clang++", "CXXFLAGS", "-isystem /usr/include"),
        ("g++", "CXXFLAGS", "-isystem /usr/include"),
        ("g++", "CXXFLAGS", "-I/usr/include"),
        ("g++", "CPATH", "/usr/include"),
        ("g++", "CPLUS_INCLUDE_PATH", "/usr/include"),
    ],
)
def test_flags_that_break_the_cxx_headers(tree, cxx, variable, value):
    compiler.need(cxx)
    tree.text("a.cpp", "#include <cstdlib>\n")
    tree.setenv(CXX=cxx, **{variable: value})
    build = "$CXX $CXXFLAGS -fsyntax-only a.cpp"
    if not shell(tree, build).returncode:
        assert not tree.check().rules()
        return
    tree.check().only("toolchain/cxx-headers-unusable", variable)
    assert not shell(tree, build, tree.mended_env("check")).returncode


@pytest.mark.parametrize("variable, value", [("LD_RUN_PATH", "%old"), ("LDFLAGS", "-O1 -Wl,-rpath,%old")])
def test_a_run_path_to_an_old_libstdcxx(tree, variable, value):
    old_libstdcxx(tree, "GLIBCXX_3.4.19")
    tree.text("v.cpp", VECTOR)
    tree.setenv(**{variable: value})
    build = "g++ v.cpp $LDFLAGS && ./a.out"
    assert "GLIBCXX" in shell(tree, build).stderr
    finding = tree.check().only("toolchain/libstdcxx-older-at-run")
    assert variable in verified(finding)[0]
    assert not shell(tree, build, tree.mended_env("check")).returncode
