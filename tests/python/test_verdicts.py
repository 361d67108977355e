"""The verdicts on frameworks, with small wheels. tests/real has the same for real ones."""

import json
import shutil
import sys

import pytest
from wheels import KNOWN_WHEELS, NEW_GPUS, PYTHON, SUFFIX, Venv, commands, gpu_code, strings, verdicts

from support import compiler, toolkits
from support.doctor import verified
from support.gpus import Node

pytestmark = KNOWN_WHEELS
INDEX = "--index-url https://download.pytorch.org/whl"


@pytest.fixture
def venv(tree):
    return Venv(tree)


def test_a_working_stack(venv):
    venv.torch("2.5.1", "12.4")
    venv.torchvision("0.20.1", "==2.5.1")
    report = venv.check()
    assert venv.imports("torchvision") and not report.rules()
    assert verdicts(report)["torch"] == ["yes", "usable"] and verdicts(report)["torchvision"][0] == "yes"
    assert report["frameworks"][0]["build"] == "CUDA 12.4"


def test_a_driver_too_old_moves_torch_with_its_companions(venv):
    venv.torch("2.16.0", "13.2", NEW_GPUS)
    venv.torchvision("0.29.2", ">=2.14", label="cu132")
    report = venv.check(driver="550.54.14")
    nearest, default = commands(report.says("python/driver-too-old", "CUDA 13.2", "12.4", "580.65.06"))
    assert nearest == f"pip install torch==2.14.1+cu126 torchvision==0.29.2+cu126 {INDEX}/cu126"
    assert default == "pip install torch==2.10.0 torchvision==0.25.0"
    assert verdicts(report) == {"torch": ["yes", "driver"], "torchvision": ["yes", "framework"]}


def test_a_pin_holds_torch(venv):
    venv.torch("2.16.0", "13.2", NEW_GPUS)
    venv.install("server", "1.0", "torch==2.16.0")
    assert not commands(venv.check(driver="550.54.14").says("python/driver-too-old", "server requires"))


def test_no_code_for_the_gpu_and_another_vendor(venv):
    venv.torch("2.5.1", "12.4")
    finding = venv.check(gpu="sm_120").only("python/no-code-for-gpu", "sm_120", "12.8")
    assert commands(finding)[0] == f"pip install torch==2.7.0+cu128 {INDEX}/cu128"
    finding = venv.check(gpu="gfx942").only("python/other-vendor", "AMD")
    assert commands(finding)[0] == f"pip install torch==2.5.1+rocm6.2 {INDEX}/rocm6.2"


def test_cpu_builds(tree):
    venv = Venv(tree, installer="uv")
    venv.torch("2.5.1+cpu")
    venv.install("jax", "0.9.0", module="jax")
    venv.install("jaxlib", "0.9.0")
    found = [commands(each)[0] for each in venv.check()["findings"] if each["rule"] == "python/cpu-build"]
    assert found == [
        f"uv pip install torch==2.5.1+cu124 {INDEX}/cu124",
        "uv pip install 'jax[cuda13]==0.9.0'",
    ]
    venv.torch("2.5.1+cpu", "12.4")
    report = venv.check()
    assert not report.rules() and report.says("python/spare-cpu-build", "jax[cuda12]==0.9.0")


def test_an_absent_wheel(venv):
    venv.torch("2.16.0", "13.2", NEW_GPUS, nvshmem=True)
    finding = venv.check().only("python/missing-library", "libnvshmem_host.so.3")
    assert commands(finding) == ["pip install nvidia-nvshmem-cu13==3.8.0"] and not venv.imports("torch")
    venv.install("nvidia-nvshmem-cu13", "3.8.0")
    finding = venv.check().only("python/missing-library")
    assert commands(finding) == ["pip install --force-reinstall --no-deps nvidia-nvshmem-cu13==3.8.0"]
    venv.lib("nvidia/other/lib/libnvshmem_host.so.3")
    assert verified(venv.check().only("python/import-off-path"))
    assert venv.imports("torch", venv.tree.mended_env("check", "--no-probes"))
    venv.lib("nvidia/cu13/lib/libnvshmem_host.so.3")
    assert not venv.check().rules(), "torch preloads it from there"


@pytest.mark.parametrize(
    "version, torch, options, rule",
    [
        ("0.21.0", "==2.6.0", {"symbol": "aoti_torch_new"}, "python/extension-for-other-release"),
        ("0.21.0", "==2.6.0", {}, "python/import-refuses-release"),
        ("0.20.0", "==2.5.0", {}, "python/versions-disagree"),
        ("0.20.0", ">=2.5", {"label": "cu118"}, "python/extension-for-other-build"),
    ],
)
def test_torchvision_for_another_torch(venv, version, torch, options, rule):
    venv.torch("2.5.1", "12.4")
    venv.torchvision(version, torch, **options)
    for report in venv.check(), venv.tree.report("scan", venv.prefix):
        assert commands(report.only(rule)) == ["pip install torchvision==0.20.1 torch==2.5.1"]
    assert venv.imports("torchvision") == ("symbol" not in options)


def test_a_copy_on_pythonpath_wins(venv):
    venv.torch("2.5.1", "12.4")
    venv.torchvision("0.20.1", "==2.5.1")
    venv.site = "elsewhere"
    venv.torchvision("0.21.0", "==2.6.0", "aoti_torch_new")
    venv.tree.setenv(PYTHONPATH="%elsewhere")
    finding = venv.check().only("python/extension-for-other-release", "outside the environment")
    assert commands(finding) == verified(finding) == ["unset PYTHONPATH"] and not venv.imports("torchvision")


def test_a_copy_in_the_user_site_wins(venv):
    venv.torch("2.5.1", "12.4")
    config = venv.prefix / "pyvenv.cfg"
    config.write_text(config.read_text().replace("site-packages = false", "site-packages = true"))
    venv.site = f"home/.local/lib/{PYTHON}/site-packages"
    venv.torchvision("0.21.0", "==2.6.0", "aoti_torch_new")
    venv.tree.setenv(HOME="%home")
    finding = venv.check().says("python/extension-for-other-release", "the user's own site")
    assert verified(finding) == ["export PYTHONNOUSERSITE=1"]


@pytest.mark.parametrize("linked", [["libc10.so"], []])
def test_an_editable_extension_is_followed(venv, linked):
    venv.torch("2.5.1", "12.4")
    venv.install("myext", "0.1")
    source = venv.tree.dir / "myext"
    origin = {"url": source.as_uri(), "dir_info": {"editable": True}}
    venv.text("myext-0.1.dist-info/direct_url.json", json.dumps(origin))
    venv.site = "myext"
    needs = [compiler.so(name) for name in linked]
    venv.extension(f"myext{SUFFIX}", compiler.calls("aoti_torch_new"), needs=needs)
    assert commands(venv.check().only("python/extension-for-other-release", "myext")) == [
        f"pip install --no-build-isolation --no-deps --force-reinstall -e {source}"
    ]


def test_the_driver_is_opened_in_the_frameworks_process(venv):
    """The import has loaded an older library of the name that the driver needs."""
    venv.torch("2.5.1", "12.4")
    old = venv.lib("torch/lib/libcxx.so.6", **compiler.exports("CXX_1", "old"))
    venv.lib("torch/lib/libtorch_global_deps.so", needs=[old], rpath="$ORIGIN")
    new = venv.tree.lib("driver/libcxx.so.6", **compiler.exports("CXX_2", "new"))
    venv.tree.lib("driver/libcuda.so.1", compiler.calls("new"), needs=[new], runpath="$ORIGIN")
    venv.tree.llp("%driver")
    assert not venv.imports(
        "torch, ctypes; ctypes.CDLL(torch.__path__[0] + '/lib/libtorch_global_deps.so'); ctypes.CDLL('libcuda.so.1')"
    )
    report = venv.check()
    assert verdicts(report) == {"torch": ["yes", "library"]} and "CXX_2" in json.dumps(report["findings"])


def test_which_python(tree):
    venv = Venv(tree, "project/.venv")
    venv.torch("2.5.1+cpu")
    tree.env = {"PATH": "/usr/bin"}
    for args in ["project"], ["--python", venv.prefix], ["--python", venv.prefix / "bin/python"]:
        assert commands(venv.check(*args).says("python/cpu-build"))[0].startswith(f"{venv.prefix}/bin/python")
    done = tree.run("check", "--python", "/no/python")
    assert done.returncode == 2 and "--python" in done.stderr


def test_explain_takes_modules_distributions_and_directories(venv):
    venv.torch("2.5.1", "12.4")
    venv.extension(f"fast/_ops{SUFFIX}", compiler.calls("absent"))
    venv.install("fast-ops", "1.0", module="fast", files=[f"fast/_ops{SUFFIX}"])
    for operand in "fast", "fast._ops", "fast-ops", f"{venv.site}/fast":
        finding = venv.tree.report("explain", operand).only("loader/undefined-symbol", "absent")
        assert "-z,defs" not in json.dumps(finding)
    report = venv.tree.report("explain", "torch", "--gpu-arch", "sm_120")
    assert report.rules() == ["python/no-code-for-gpu"] and report.library("libc10.so")["path"]


def test_a_package_in_no_table(venv):
    venv.torch("2.5.1", "12.4")
    needs = [compiler.so("libc10.so"), compiler.so("libcudart.so.11.0")]
    venv.extension("kernels/_C.so", needs=needs)
    venv.install("kernels", "1.0", "torch", module="kernels", files=["kernels/_C.so"])
    venv.check().only("python/extension-for-other-build", "kernels 1.0 is built for CUDA 11")
    venv.extension("whisper/_ext.so", strings("libcublas.so.11") + compiler.calls("dlopen"))
    venv.install("whisper", "1.0", module="whisper", files=["whisper/_ext.so"])
    report = venv.tree.report("explain", "whisper", "--gpu-arch", "A100")
    report.only("python/missing-optional-library", "nvidia-cublas-cu11")


@pytest.mark.parametrize("platform", ["manylinux_2_28_x86_64", "linux_x86_64"])
def test_only_what_was_built_here_is_to_be_rebuilt(venv, platform):
    venv.extension("kernels/_C.so", gpu_code("sm_80"))
    venv.install("kernels", "1.0", module="kernels", files=["kernels/_C.so"], platform=platform)
    finding = venv.tree.report("explain", "kernels", "--gpu-arch", "sm_120").only("device-code/no-code")
    advice = json.dumps(finding["fixes"])
    assert ("rebuild" in advice) == (platform == "linux_x86_64")
    assert ("replace the pip package kernels 1.0" in advice) != ("rebuild" in advice)


def test_variants(venv):
    venv.torch("2.5.1", "12.4")
    venv.install("bitsandbytes", "0.45.5", "torch", module="bitsandbytes")
    venv.lib("bitsandbytes/libbitsandbytes_cuda118.so", needs=[compiler.so("libcudart.so.11.0")])
    assert commands(venv.check().only("python/variant-absent", "cuda124")) == [
        "pip install 'bitsandbytes>0.45.5' torch==2.5.1"
    ]
    venv.lib("bitsandbytes/libbitsandbytes_cuda124.so", gpu_code("sm_80"))
    assert verdicts(venv.check())["bitsandbytes"] == ["yes", "usable"]
    assert not venv.tree.report("scan", venv.prefix).rules()
    venv.tree.setenv(BNB_CUDA_VERSION="118")
    assert verified(venv.check().only("python/variant-overridden")) == ["unset BNB_CUDA_VERSION"]


def test_the_variant_whose_libraries_are_here(venv):
    venv.torch("2.11.0", "13.0", NEW_GPUS)
    venv.install("torchcodec", "1.0.0", module="torchcodec")
    for number in 7, 8, 9:
        needs = [compiler.so(f"libavnone.so.{number}")]
        venv.lib(f"torchcodec/libtorchcodec_core{number}.so", needs=needs)
    venv.check().only("python/missing-optional-library", "FFmpeg")
    venv.tree.lib("conda/lib/libavnone.so.8")
    venv.tree.text("conda/conda-meta/history")
    venv.tree.setenv(CONDA_PREFIX="%conda")
    assert verified(venv.check().only("python/library-off-path", "libavnone.so.8"))


def test_an_earlier_release_loads_its_variant_at_import(venv):
    venv.torch("2.11.0", "13.0", NEW_GPUS)
    venv.install("torchcodec", "0.15.0", module="torchcodec")
    venv.lib("torchcodec/libtorchcodec_core7.so", needs=[compiler.so("libavnone.so.7")])
    venv.check().only("python/missing-library", "cannot be imported", "install FFmpeg")


def test_what_an_import_needs_of_other_packages(venv):
    venv.install("numpy", "2.1.0")
    venv.install("jax", "0.9.0", "jaxlib==0.9.0", module="jax")
    for name, texts in ("old", []), ("new", ["numpy._core._multiarray_umath"]):
        venv.extension(f"{name}/_a.so", strings("numpy.core._multiarray_umath", *texts))
        venv.install(name, "1.0", "numpy>=1.21", module=name, files=[f"{name}/_a.so"])
    report = venv.check()
    assert commands(report.says("python/numpy-abi", "old 1.0"))[0] == "pip install numpy==1.26.4"
    assert commands(report.says("python/requirement-absent")) == ["pip install jaxlib==0.9.0"]


@pytest.mark.parametrize("with_torch", [True, False])
def test_triton_needs_a_compiler(venv, with_torch):
    if with_torch:
        venv.torch("2.5.1", "12.4")
    venv.install("triton", "3.1.0", module="triton")
    assert "a C compiler" in json.dumps(venv.check()["findings"])
    venv.tree.text("env/bin/gcc", "#!/bin/sh\n", 0o755)
    assert "a C compiler" not in json.dumps(venv.check()["findings"])


def cudnn(venv, release, root=None):
    """The wheel, or with `root` a copy outside the environment."""
    if root:
        real = venv.tree.lib(f"{root}/libcudnn.so.{release}", soname="libcudnn.so.9")
        return (real.parent / "libcudnn.so.9").symlink_to(real)
    names = "CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"
    header = "".join(f"#define {name} {n}\n" for name, n in zip(names, release.split("."), strict=True))
    venv.text("nvidia/cudnn/include/cudnn_version.h", header)
    for old in (venv.tree.dir / venv.site).glob("nvidia_cudnn_cu12-*"):
        shutil.rmtree(old)
    venv.install("nvidia-cudnn-cu12", f"{release}.70")
    return venv.lib("nvidia/cudnn/lib/libcudnn.so.9")


def test_torch_gets_an_older_cudnn(venv):
    venv.torch("2.7.0", "12.6")
    venv.install("torch", "2.7.0", "nvidia-cudnn-cu12==9.5.1.70")
    needs = [cudnn(venv, "9.5.1")]
    venv.lib("torch/lib/libtorch_global_deps.so", needs=needs, runpath="$ORIGIN/../../nvidia/cudnn/lib")
    cudnn(venv, "9.5.0", "patch")
    venv.tree.llp("%patch")
    assert not venv.check().rules()
    cudnn(venv, "9.4.0", "minor")
    venv.tree.llp("%minor")
    report = venv.check()
    assert verified(report.only("python/library-too-old-for-part", "cuDNN 9.5 or later, and gets 9.4.0"))
    assert verdicts(report)["torch"] == ["yes", "usable"]
    venv.tree.setenv(PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK="1")
    assert not venv.check().rules()


def test_a_pin_holds_cudnn_below_what_jax_was_built_with(venv):
    venv.install("server", "1.0", "nvidia-cudnn-cu12==9.1.0.70")
    venv.install("jax", "0.9.0", module="jax")
    venv.install("jax-cuda12-plugin", "0.9.0", 'nvidia-cudnn-cu12<10.0,>=9.8; extra == "with-cuda"')
    cudnn(venv, "9.1.0")
    report = venv.check()
    finding = report.only("python/library-too-old", "cuDNN 9.8 or later", "server pins")
    assert commands(finding) == ["pip install --no-deps 'nvidia-cudnn-cu12==9.8.*'"]
    assert verdicts(report) == {"jax": ["yes", "library"]}
    cudnn(venv, "9.10.2")
    assert not venv.check().rules()


def test_an_idle_toolkit_fails_only_a_build(venv):
    venv.torch("2.5.1", "12.4")
    toolkits.cuda(venv.tree, version="13.0")
    venv.tree.setenv(PATH=f"{venv.prefix}/bin", CUDA_HOME="%cuda")
    report = venv.check(driver="550.54.14")
    assert not report.rules("error") and report.says("cuda/idle-toolkit-too-new", "torch")
    assert "cuda/idle-toolkit-too-new" not in json.dumps(venv.check("--require", "cuda", driver="550.54.14"))


@pytest.mark.parametrize(
    "cuda, driver, line, rule",
    [
        (None, "580.65.06", "AssertionError: Torch not compiled with CUDA enabled", "python/cpu-build"),
        (
            "13.2",
            "550.54.14",
            "RuntimeError: The NVIDIA driver on your system is too old (found version 12040).",
            "python/driver-too-old",
        ),
    ],
)
def test_logs_reach_the_package(venv, cuda, driver, line, rule):
    venv.torch("2.16.0", cuda, NEW_GPUS)
    venv.tree.text("run.log", line + "\n")
    hardware = "--no-probes", "--gpu-arch", "A100", "--cuda-driver", driver
    assert venv.tree.report("explain", "--log", "run.log", *hardware).rules()[0] == rule


def test_an_application_without_its_back_end(tree):
    node = Node(tree).nvidia()
    tree.binary("usr/bin/ollama")
    tree.lib("usr/lib/ollama/libggml-cpu-haswell.so")
    node.check().only("package/no-gpu-backend", "/usr/lib/ollama")
    tree.text("run.log", "load_backend: loaded CPU backend from /usr/lib/ollama/libggml-cpu-haswell.so\n")
    explain = "explain", "--log", "run.log", "--sysroot", tree.dir
    tree.report(*explain).only("package/ran-without-gpu-backend", "ollama-cuda")
    tree.lib("usr/lib/ollama/cuda_v12/libggml-cuda.so", gpu_code("sm_90"))
    assert verdicts(node.check()) == {"ollama": ["unknown", "usable"]} and not tree.report(*explain).rules()


def test_an_applications_back_end_and_its_libraries(tree):
    tree.binary("env/bin/ollama")
    tree.text("env/conda-meta/ollama-0.17.0-cuda_130h1_0.json", "{}")
    tree.setenv(PATH="%env/bin", CONDA_PREFIX="%env")
    back_end = "env/lib/ollama/cuda_v13"
    needs = [tree.lib(f"{back_end}/{name}") for name in ("libcudart.so.13", "libggml-base.so.0")]
    tree.lib(f"{back_end}/libggml-cuda.so", gpu_code("sm_80"), needs=needs)

    def check(driver="580.65.06"):
        return tree.check("--no-probes", "--gpu-arch", "A100", "--cuda-driver", driver)

    assert verdicts(check()) == {"ollama": ["unknown", "usable"]} and not check().rules()
    finding = check("550.54.14").says("python/driver-too-old", "ollama 0.17.0 is built for CUDA 13")
    assert commands(finding) == ["conda install -c conda-forge 'ollama=*=cuda*' cuda-version=12"]
    needs[1].unlink()
    next(tree.dir.glob("env/conda-meta/*")).unlink()
    finding = check().only("python/missing-library", "ollama cannot use the GPU", "libggml-base.so.0")
    assert not commands(finding)


def test_a_card_for_the_display_is_no_fault(tree):
    node = Node(tree).nvidia()
    tree.binary("usr/bin/ollama")
    tree.lib("usr/lib/ollama/cuda_v12/libggml-cuda.so", gpu_code("sm_90"))
    tree.text("proc/driver/nvidia/gpus/0000:1b:00.0/information", "Model: Tesla T4\nDevice Minor: 1\n")
    tree.text("sys/bus/pci/devices/0000:1b:00.0/device", "0x1eb8\n")
    report = node.check()
    assert verdicts(report) == {"ollama": ["unknown", "usable", "no-code"]} and not report.rules()


def test_a_bundled_runtime_under_wsl(tree):
    node = Node(tree)
    venv = Venv(tree)
    tree.copy(sys.executable, f"usr/bin/{PYTHON}")
    tree.text(f"usr/lib/{PYTHON}/os.py")
    tree.text("dev/dxg")
    tree.env = {"PATH": "/usr/bin"}
    venv.site = f"usr/lib/{PYTHON}/site-packages"
    venv.torch("2.5.1+rocm6.2", hip="6.2.41133")
    venv.lib("torch/lib/libhsa-runtime64.so", strings("/dev/kfd"))
    args = "--python", f"/usr/bin/{PYTHON}"
    node.check(*args).says("python/runtime-without-wsl", "libhsa-runtime64.so")
    venv.lib("torch/lib/libhsa-runtime64.so", strings("libdxcore.so"))
    assert "python/runtime-without-wsl" not in node.check(*args).rules()


def test_an_environment_whose_python_is_gone(venv, tree):
    tree.setenv(PATH=f"{venv.prefix}/bin:/usr/bin")
    assert not venv.check().rules()
    for name, target in ("python", "python3"), ("python3", "/gone/python3.9"):
        (venv.prefix / "bin" / name).unlink()
        (venv.prefix / "bin" / name).symlink_to(target)
    venv.check().only("python/environment-dead", "/gone/python3.9")
    assert not venv.check("--python", "/usr/bin/python3").rules()


def test_faiss_preloads_the_wheels_that_it_requires(venv, tree):
    cudart, cublas = "nvidia/cuda_runtime/lib/libcudart.so.12", "nvidia/cublas/lib/libcublas.so.12"
    venv.lib(cudart)
    venv.install("nvidia-cuda-runtime-cu12", "12.9.79", files=[cudart])
    venv.extension("faiss/_swigfaiss.so", needs=["libcudart.so.12", "libcublas.so.12"])
    requirements = "nvidia-cuda-runtime-cu12>=12.1.105", "nvidia-cublas-cu12>=12.1.3.1"
    venv.install("faiss-gpu-cu12", "1.14.1", *requirements, module="faiss", files=["faiss/_swigfaiss.so"])
    finding = tree.check("--no-probes").only("python/requirement-absent", "faiss")
    assert commands(finding) == ["pip install 'nvidia-cublas-cu12>=12.1.3.1'"]
    venv.lib(cublas)
    venv.install("nvidia-cublas-cu12", "12.9.3.13", files=[cublas])
    assert not tree.check("--no-probes").rules()
    assert not tree.report("explain", "--no-probes", "faiss").rules()


def test_a_replacement_is_installed_before_anything_is_removed(venv):
    venv.install("onnxruntime", "1.22.0", module="onnxruntime")
    assert commands(venv.check().says("python/spare-cpu-build")) == [
        "pip install 'onnxruntime-gpu[cuda,cudnn]==1.22.0' && pip uninstall -y onnxruntime"
        " && pip install --force-reinstall --no-deps onnxruntime-gpu==1.22.0"
    ]


def test_rocm_wheels_follow_the_installed_rocm(venv, tree):
    venv.install("jax", "0.10.2", module="jax")
    venv.install("jaxlib", "0.10.2")
    for release, expected in ("7.2.0", ["pip install 'jax[rocm7-local]==0.10.2'"]), ("6.4.1", []):
        toolkits.rocm(tree)
        tree.text("rocm/.info/version", release)
        assert commands(venv.check(gpu="gfx942").says("python/cpu-build")) == expected


@pytest.mark.parametrize(("numpy", "rules"), [("2.0.2", []), ("2.3.1", ["python/import-refuses-release"])])
def test_a_package_that_is_no_framework_may_refuse_a_release_too(venv, numpy, rules):
    venv.install("numpy", numpy, module="numpy")
    venv.install("numba", "0.60.0", "numpy<2.1,>=1.22", module="numba")
    assert venv.check().rules() == rules
    assert venv.tree.report("explain", "numba").rules() == rules


FLOOR = (
    "module was compiled against NumPy C-API version 0x%x (NumPy {}) but the running NumPy" + " has..." * 40
)


@pytest.mark.parametrize(("floor", "refuses"), [("2.0", True), ("1.23", False), (None, False)])
def test_an_extension_refuses_a_numpy_below_its_compiled_floor(venv, floor, refuses):
    venv.install("numpy", "1.26.4", module="numpy")
    venv.install("jaxlib", "0.10.2")
    venv.install("jax", "0.10.2", module="jax")
    path = f"ml_dtypes/_ext{SUFFIX}"
    venv.extension(path, strings(FLOOR.format(floor)) if floor else "")
    venv.install("ml-dtypes", "0.7.0", "numpy>=2.0.0", module="ml_dtypes", files=[path])
    for report in venv.check(), venv.tree.report("explain", "jax"):
        assert ("python/import-refuses-release" in report.rules()) == refuses
    if refuses:
        finding = venv.check().says("python/import-refuses-release", "ml-dtypes 0.7.0 needs numpy>=2.0")
        assert commands(finding) == ["pip install 'numpy>=2.0.0'"]
        assert [each["imports"] for each in venv.check()["frameworks"]] == ["no"]


def test_what_is_copied_out_of_conda_is_not_condas(tree):
    venv = Venv(tree, installer="conda")
    venv.install("jax", "0.9.0", "jaxlib==0.9.0", module="jax")
    assert commands(venv.check().says("python/requirement-absent")) == ["pip install jaxlib==0.9.0"]


def test_an_application_takes_one_of_its_back_ends(tree):
    tree.binary("env/bin/ollama")
    tree.setenv(PATH="%env/bin")
    runtimes = {}
    for major, targets in (12, ["sm_70", "sm_80"]), (13, ["sm_80", "sm_120"]):
        runtimes[major] = tree.lib(f"env/lib/ollama/cuda_v{major}/libcudart.so.{major}")
        tree.lib(f"env/lib/ollama/cuda_v{major}/libggml-cuda.so", gpu_code(*targets), needs=[runtimes[major]])

    def judged(gpu, driver="580.65.06"):
        report = tree.check("--no-probes", "--gpu-arch", gpu, "--cuda-driver", driver)
        return report["frameworks"][0]["build"], verdicts(report)["ollama"][1]

    assert judged("A100") == judged("sm_120") == ("CUDA 13", "usable")
    assert judged("V100") == judged("A100", "550.54.14") == ("CUDA 12", "usable")
    assert judged("sm_120", "570.26") == ("CUDA 13", "driver")
    runtimes[13].write_text("not a library")
    assert judged("A100") == ("CUDA 12", "usable") and judged("sm_120") == ("CUDA 13", "library")
    tree.setenv(OLLAMA_LLM_LIBRARY="cuda_v13")
    assert judged("A100") == ("CUDA 13", "library")


def test_a_damaged_library_stops_the_import(venv):
    venv.torch("2.16.0", "13.2", NEW_GPUS, nvshmem=True)
    library = venv.lib("nvidia/nvshmem/lib/libnvshmem_host.so.3")
    venv.install("nvidia-nvshmem-cu13", "3.8.0")
    assert venv.imports("torch") and not venv.check().rules()
    library.write_bytes(library.read_bytes()[:40])
    report = venv.check()
    assert not venv.imports("torch") and verdicts(report)["torch"][0] == "no"
    assert "libnvshmem_host.so.3" in report["findings"][0]["message"]


@pytest.mark.parametrize(
    "gpu, expected", [("sm_90", ["pip install torch==2.11.0"]), ("sm_75", []), ("Orin", [])]
)
def test_torch_on_aarch64(tree, gpu, expected):
    python = tree.binary("usr/bin/python3.11")
    python.write_bytes(python.read_bytes()[:18] + (183).to_bytes(2, "little") + python.read_bytes()[20:])
    tree.text("usr/lib/python3.11/os.py")
    venv = Venv(tree)
    venv.site = "usr/lib/python3.11/site-packages"
    venv.torch("2.10.0")
    found = venv.check("--python", python, gpu=gpu).says("python/cpu-build")
    assert [command.partition(" -m ")[2] for command in commands(found)] == expected


def test_a_variable_keeps_jax_off_the_gpu(venv):
    venv.install("jax", "0.9.0", module="jax")
    venv.install("jax-cuda12-plugin", "0.9.0")
    venv.tree.setenv(JAX_PLATFORMS="cuda,cpu")
    assert not venv.check().rules()
    venv.tree.setenv(JAX_PLATFORMS="cpu")
    report = venv.check()
    assert verified(report.only("python/switched-off", "only its CPU")) == ["unset JAX_PLATFORMS"]
    assert verdicts(report) == {"jax": ["yes", "switch"]}


@pytest.mark.parametrize("separator, rules", [(":", []), ("=", ["python/torch-alloc-conf"])])
def test_the_form_of_torchs_allocator_options(venv, separator, rules):
    venv.torch("2.5.1", "12.4")
    venv.tree.setenv(PYTORCH_CUDA_ALLOC_CONF=f"expandable_segments{separator}True")
    assert venv.check().rules() == rules
