"""Commands for conda and pixi environments, given to the real solvers."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from stacks import commands, first

from support import doctor

A100 = "--gpu-arch", "A100", "--cuda-driver", "580.65.06"
IS_CUDA_BUILD = "import torch; assert torch.version.cuda == '12.9'"


@pytest.fixture
def stack(stacks):
    """As most users make it: its history asks for pytorch, and for no build of it."""
    with stacks["conda-cuda"].clone() as clone:
        history = clone.prefix / "conda-meta/history"
        history.write_text(re.sub(r"pytorch\[[^]]*\]", "pytorch", history.read_text()))
        yield clone


def fix_for(stack, library):
    assert library in stack.import_all().stderr
    finding = first(doctor.report("check", env=stack.env))
    assert finding["rule"] == "python/missing-library" and library in finding["message"]
    return commands(finding)[0]


def test_a_deleted_library(stack):
    next(stack.prefix.glob("lib/libsleef.so.3.*")).unlink()
    stack.succeeds(fix_for(stack, "libsleef.so.3"))
    assert stack.run(IS_CUDA_BUILD).returncode == 0


def test_a_removed_dependency(stack):
    stack.succeeds("micromamba remove --force sleef libcudnn")
    stack.succeeds(fix_for(stack, "libsleef.so.3"))
    assert stack.run(IS_CUDA_BUILD).returncode == 0


def test_the_holds_keep_the_solver_from_the_cpu_build(stack):
    stack.succeeds("micromamba remove --force sleef libcudnn")
    holds = fix_for(stack, "libsleef.so.3").partition(" 'pytorch=")[2]
    install = "micromamba install --dry-run -c conda-forge 'cudnn=9.*'"
    assert re.search(r"\+ pytorch .* cpu_", stack.succeeds(install))
    assert not re.search(r"\+ pytorch", stack.succeeds(f"{install} 'pytorch={holds}"))


def test_a_damaged_package(stack):
    (stack.site / "torch/utils/_pytree.py").unlink()
    log = doctor.report("explain", "--log", "-", env=stack.env, input=stack.import_all().stderr)
    assert first(log)["rule"] == "python/log-damaged-package"
    stack.succeeds(commands(first(log))[0])
    assert stack.run(IS_CUDA_BUILD).returncode == 0


def test_pixis_cpu_build_and_then_a_deleted_library(downloads):
    tool = downloads.conda("pixi", "pixi")
    env = {
        **os.environ,
        "PATH": f"{tool}/bin:{os.environ['PATH']}",
        "PIXI_CACHE_DIR": str(downloads.root / "pixi-cache"),
        "CONDA_OVERRIDE_CUDA": "13.0",
    }

    def works(command):
        return subprocess.run(command, shell=True, env=env, cwd="/").returncode == 0

    # Beside the cache, so that its files are linked and not copied.
    with tempfile.TemporaryDirectory(dir=downloads.root) as project:
        prefix = Path(project, ".pixi/envs/default")

        def fixes():
            return commands(first(doctor.report("check", project, *A100)))

        assert works(f"pixi init {project} && pixi add -m {project} python=3.13 pytorch")
        assert any(works(command) for command in fixes())
        is_cuda_build = f"{prefix}/bin/python -c 'import torch; assert torch.version.cuda'"
        assert works(is_cuda_build)
        next(prefix.glob("lib/libsleef.so.3.*")).unlink()
        assert not works(is_cuda_build)
        assert works(fixes()[0]) and works(is_cuda_build)
