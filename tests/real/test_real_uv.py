"""Fixes in a real uv project, which must outlast the next `uv run`."""

import os
import subprocess
import sys

from stacks import RESOLVED_ON, commands, first

from support import doctor


def test_a_fix_outlasts_uv_run(stacks, tmp_path):
    path = f"{stacks.uv_program.parent}:{os.environ['PATH']}"
    env = {**stacks.installer_env, "PATH": path, "UV_LINK_MODE": "copy", "UV_EXCLUDE_NEWER": RESOLVED_ON}

    def shell(command):
        return subprocess.run(command, shell=True, env=env, cwd=tmp_path, text=True, capture_output=True)

    assert shell(f"uv init --bare --name demo -p {sys.executable} && uv add pandas==2.0.3").returncode == 0
    program = "uv run python -c 'import pandas'"
    log = doctor.report("explain", "--log", "-", cwd=tmp_path, input=shell(program).stderr)
    assert first(log)["rule"] == "python/numpy-abi"
    assert shell(commands(first(log))[0]).returncode == 0 and shell(program).returncode == 0
