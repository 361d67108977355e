"""Commands for conda environments. tests/real/test_real_conda.py gives them to the real solver."""

import json
import os
import sys

import pytest
from wheels import KNOWN_WHEELS, Venv, commands

pytestmark = KNOWN_WHEELS
HOLDS = "'libtorch=*=*cuda*' 'pytorch=*=*cuda*' cuda-version=12.9"
INSTALL = "conda install -c conda-forge"


def record(tree, stem, files=(), depends=()):
    tree.text(f"env/conda-meta/{stem}.json", json.dumps({"depends": depends, "files": files}))


@pytest.fixture
def conda(tree):
    """torch, whose libtorch_python.so does not find libnvshmem_host.so.3."""
    venv = Venv(tree, installer="conda")
    venv.torch("2.10.0", "12.9", nvshmem=True)
    tree.setenv(CONDA_PREFIX="%env")
    record(tree, "pytorch-2.10.0-cuda129_py311_303")
    record(tree, "libtorch-2.10.0-cuda129_303")
    record(tree, "cuda-version-12.9-h4_3")
    return venv


def fixes(conda):
    return commands(conda.check().says("python/missing-library"))


def test_an_installation_keeps_the_gpu_builds_and_their_cuda(conda):
    assert fixes(conda) == [f"{INSTALL} 'libnvshmem3=3.*' {HOLDS}"]


def test_a_library_without_its_python_package_is_held_too(tree, conda):
    next(tree.dir.glob("env/conda-meta/pytorch*")).unlink()
    assert fixes(conda) == [f"{INSTALL} 'libnvshmem3=3.*' 'libtorch=*=*cuda*' cuda-version=12.9"]


def test_nothing_is_held_without_a_gpu_build(tree, conda):
    for path in tree.dir.glob("env/conda-meta/*torch*"):
        path.unlink()
    assert fixes(conda) == [f"{INSTALL} 'libnvshmem3=3.*'"]


@pytest.mark.parametrize("folder", ["lib", "targets/x86_64-linux/lib"])
def test_a_deleted_library_is_written_again_by_its_package(tree, conda, folder):
    tree.text(f"env/{folder}/libother.so.1")
    record(tree, "libnvshmem3-3.4.5-h9_1", [f"{folder}/libnvshmem_host.so.3"])
    record(tree, "bundler-1.0-0", ["share/bundler/lib/libnvshmem_host.so.3"])
    assert fixes(conda) == [f"{INSTALL} --force-reinstall libnvshmem3=3.4.5=h9_1"]


def test_a_removed_dependency_is_installed_as_its_user_asks(tree, conda):
    asker = f"{conda.site}/torch/lib/libtorch_python.so".removeprefix("env/")
    depends = ["__glibc >=2.17", "cuda-version >=12.9,<13", "shmem >=3.4,<4.0a0"]
    record(tree, "libtorch-2.10.0-cuda129_303", [asker], depends)
    assert fixes(conda) == [f"{INSTALL} 'shmem >=3.4,<4.0a0' {HOLDS}"]


@pytest.mark.parametrize("text", ["", "[", '{"depends": [1], "files": ["%s"]}', '["%s"]'])
def test_a_damaged_record_is_passed_over(tree, conda, text):
    asker = f"{conda.site}/torch/lib/libtorch_python.so".removeprefix("env/")
    tree.at("env/conda-meta/libtorch-2.10.0-cuda129_303.json").write_text(text.replace("%s", asker))
    assert fixes(conda) == [f"{INSTALL} 'libnvshmem3=3.*' {HOLDS}"]


@pytest.mark.skipif(
    any(os.path.exists(f"{prefix}/include/cuda.h") for prefix in ("/usr", "/usr/local")),
    reason="the system's own cuda.h would serve",
)
@pytest.mark.parametrize("source", ["environment", "CPATH"])
def test_condas_triton_needs_cudas_header(tree, conda, source):
    conda.torch("2.10.0", "12.9")
    conda.install("triton", "3.6.0", module="triton")
    tree.text("env/bin/gcc", "#!/bin/sh\n", 0o755)
    fixes = [commands(each) for each in conda.check()["findings"] if "cuda.h" in each["message"]]
    assert fixes == [[f"{INSTALL} cuda-cudart-dev=12.9 {HOLDS}"]]
    if source == "CPATH":
        tree.setenv(CPATH="%toolkit/include")
    else:
        conda.text("triton/backends/nvidia/include/cuda.h")
    assert "cuda.h" not in json.dumps(conda.check()["findings"])


def test_a_damaged_package_is_written_again(tree, conda):
    conda.text("tidy/parts.py")
    conda.install("tidy", "1.0", module="tidy", files=["tidy/parts.py"])
    conda.text("tidy-1.0.dist-info/direct_url.json", '{"url": "file:///build/work"}')
    record(tree, "py-tidy-1.0-pyh1_0", [f"{conda.site}/tidy-1.0.dist-info/METADATA".removeprefix("env/")])
    tree.at(f"{conda.site}/tidy/parts.py").unlink()
    tree.text("run.log", "ModuleNotFoundError: No module named 'tidy.parts'\n")
    finding = tree.report("explain", "--log", "run.log").says("python/log-damaged-package")
    assert commands(finding) == [f"{INSTALL} --force-reinstall py-tidy=1.0=pyh1_0"]


def pixi(tree, release="0.69.0", name="default", project="."):
    """torch's CPU build in a pixi environment, whose manifest is in `project`."""
    venv = Venv(tree, installer="conda")
    tree.at("env/pyvenv.cfg").unlink()
    tree.at("env/bin/python3").unlink()
    tree.copy(os.path.realpath(sys.executable), "env/bin/python3")
    tree.text(f"{venv.site}/../os.py")
    del tree.env["VIRTUAL_ENV"]
    manifest = tree.text(f"{project}/pixi.toml")
    state = {"manifest_path": str(manifest), "environment_name": name, "pixi_version": release}
    tree.text("env/conda-meta/pixi", json.dumps(state))
    venv.torch("2.10.0")
    return commands(venv.check().says("python/cpu-build"))


@pytest.mark.parametrize(
    ("release", "declare"),
    [("0.69.0", "system-requirements add cuda 13"), ("0.72.0", "platform edit linux-64 --cuda 13")],
)
def test_pixi_is_told_of_the_driver_first(tree, release, declare):
    add = "pixi add --platform linux-64 'pytorch=2.10.0=cuda*'"
    assert pixi(tree, release)[0] == f"pixi workspace {declare} && {add}"


def test_pixi_is_told_of_a_manifest_elsewhere(tree):
    assert pixi(tree, project="work")[0].count(f"--manifest-path {tree.dir}/work/pixi.toml ") == 2


def test_no_command_changes_pixis_other_environments(tree):
    assert pixi(tree, name="test") == []
