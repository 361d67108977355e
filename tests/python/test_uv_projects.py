"""`uv run` undoes `uv pip install` in a project, so the fix must change its lock file."""

import pytest
from wheels import KNOWN_WHEELS, Venv, commands

pytestmark = KNOWN_WHEELS


def project(tree, locked, prefix=".venv"):
    venv = Venv(tree, prefix, installer="uv")
    entries = "".join(f'\n[[package]]\nname = "{name}"\n' for name in locked)
    tree.text(f"{prefix}/../uv.lock", f"version = 1\n{entries}")
    return venv


@pytest.mark.parametrize(
    ("locked", "prefix", "start"),
    [
        (["jax"], ".venv", "uv add"),
        (["jax"], "work/.venv", "uv add --project {dir}/work"),
        (["jaxtyping"], ".venv", "uv pip install"),
        (["jax"], "scratch", "uv pip install"),
    ],
)
def test_a_locked_package_is_changed_through_its_project(tree, locked, prefix, start):
    venv = project(tree, locked, prefix)
    venv.install("jax", "0.9.0", "jaxlib==0.9.0", module="jax")
    finding = venv.check().says("python/requirement-absent")
    assert commands(finding) == [f"{start.format(dir=tree.dir)} jaxlib==0.9.0"]


def test_another_index_comes_with_the_step_that_makes_it_last(tree):
    venv = project(tree, ["torch"])
    venv.torch("2.5.1")
    own_index, default_index = venv.check().says("python/cpu-build")["fixes"][:2]
    assert own_index["command"].startswith("uv pip install") and "pyproject.toml" in own_index["description"]
    assert default_index["command"] == "uv add torch==2.6.0"
    assert "pyproject.toml" not in default_index["description"]
