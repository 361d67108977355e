"""Commands for a damaged conda environment, given to the real solver."""

import re

import pytest
from stacks import commands, first

from support import doctor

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
