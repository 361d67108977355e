"""What threads gain, on the local disk and from a distant file server."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from .measure import DOCTOR, Command, medians, seconds, torch_venv
from .remote_mount import remote_mount

DELAY = 0.001


def gain(alone: float, threaded: float) -> str:
    return f"{alone / threaded:.1f} times as fast as --jobs 1 ({threaded:.2f} s against {alone:.2f} s)"


def remote_seconds(command: Command, source: Path) -> float:
    """On a new mount, of which the kernel has nothing cached."""
    with tempfile.TemporaryDirectory() as mount, remote_mount(Path(mount), source, DELAY):
        return seconds([[*command, mount]])


def locally_and_remotely(name: str, source: Path) -> str:
    commands = [DOCTOR, name, "--jobs", "1"], [DOCTOR, name]
    local = medians(7, *([[*command, str(source)]] for command in commands))
    remote = [[remote_seconds(command, source) for command in commands] for _ in range(3)]
    distant = (statistics.median(column) for column in zip(*remote, strict=True))
    return f"locally {gain(*local)}; with {DELAY * 1000:.0f} ms for each request {gain(*distant)}"


def scan() -> str:
    return locally_and_remotely("scan", torch_venv())


def diff() -> str:
    recorded = subprocess.check_output([DOCTOR, "snapshot"])
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(2000):
            Path(scratch, f"{number}.json").write_bytes(recorded)
        return locally_and_remotely("diff", Path(scratch))
