"""How time and memory grow with ten times the input."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from .measure import DOCTOR, ROOT, Command, medians, peak_megabytes, program


def tenfold(prepare: Callable[[Path, int], Command], size: int, unit: str, rounds: int = 3) -> str:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        commands = prepare(Path(small), size), prepare(Path(large), size * 10)
        before, after = medians(rounds, *([command] for command in commands))
        memory = [peak_megabytes(command) for command in commands]
    return (
        f"{size * 10} {unit} take {after / before:.1f} times as long as {size} ({after * 1000:.0f} ms against "
        f"{before * 1000:.0f} ms), in {memory[1]:.0f} MB against {memory[0]:.0f} MB"
    )


def library(path: Path, source: str, *more: str | Path) -> Path:
    compiler = [program("gcc"), "-shared", "-x", "assembler", "-", "-x", "none", "-Wl,-z,noexecstack"]
    subprocess.run([*compiler, "-o", path, *more], input=source, text=True, check=True)
    return path


def compile_commands() -> str:
    def prepare(directory: Path, megabytes: int) -> Command:
        flags = " ".join(f"-isystem deps/{n}/include -DOPTION_{n}=1" for n in range(40))
        entry = json.dumps({"directory": str(directory), "file": "a.cpp", "command": f"c++ {flags} -c a.cpp"})
        (directory / "compile_commands.json").write_text(
            f"[{','.join([entry] * (megabytes * 10**6 // len(entry)))}]"
        )
        return ["env", "CPATH=/usr/local/include", DOCTOR, "check", "--no-probes", str(directory)]

    return tenfold(prepare, 20, "MB", 2)


def diff() -> str:
    recorded = subprocess.check_output([DOCTOR, "snapshot"])
    sample = json.loads((ROOT / "tests/data/snapshot-1.json").read_text())["facts"]

    def prepare(directory: Path, count: int) -> Command:
        odd = {117: ("cuda_driver", "version"), count // 2: ("machine", "kernel"), count - 1: ("gpu", "arch")}
        for number in range(count):
            snapshot = json.loads(recorded)
            facts = snapshot["facts"]
            facts["cuda_driver"] = [dict(sample["cuda_driver"][0])]
            facts["gpu"] = [
                {**sample["gpu"][1], "address": f"0000:{n:02x}:00.0", "uuid": f"GPU-{number:x}-{n}"}
                for n in range(8)
            ]
            facts["node"][0]["host"] = f"gpu{number:05}"
            if number in odd:
                facts[odd[number][0]][0][odd[number][1]] = "odd"
            (directory / f"{number}.json").write_text(json.dumps(snapshot, indent=2))
        command = [DOCTOR, "diff", str(directory)]
        groups = json.loads(subprocess.check_output([*command, "--json"]))["groups"]
        if sorted(group["names"] for group in groups[1:]) != sorted(f"gpu{number:05}" for number in odd):
            raise RuntimeError("the odd nodes were not found")
        return command

    return tenfold(prepare, 1000, "snapshots", 2)


def tree_files() -> str:
    def prepare(directory: Path, count: int) -> Command:
        model = library(directory / "model.so", "")
        for number in range(count):
            package = directory / f"package{number // 10}"
            package.mkdir(exist_ok=True)
            shutil.copy(model, package / f"lib{number}.so")
            for source in range(9):
                (package / f"source{number}_{source}.py").touch()
        return [DOCTOR, "scan", str(directory)]

    return tenfold(prepare, 1000, "libraries, each with nine other files,")


def path_entries() -> str:
    def prepare(directory: Path, count: int) -> Command:
        for number in range(count):
            (directory / str(number)).mkdir()
        path = ":".join(f"{directory}/{number}" for number in range(count))
        return ["env", f"LD_LIBRARY_PATH={path}", DOCTOR, "explain", "--no-probes", program("cmake")]

    return tenfold(prepare, 100, "entries", 7)


def symbols() -> str:
    def prepare(directory: Path, count: int) -> Command:
        provider = library(
            directory / "liba.so",
            "".join(f".globl f{n}\n.type f{n}, %function\nf{n}: .byte 0\n" for n in range(count)),
        )
        user = library(
            directory / "libb.so", ".data\n" + "".join(f".quad f{n}\n" for n in range(count)), provider
        )
        return [DOCTOR, "explain", "--no-probes", str(user)]

    return tenfold(prepare, 50000, "symbols", 7)


def rules() -> str:
    def prepare(directory: Path, count: int) -> Command:
        rule = json.loads((ROOT / "rules/env/dead-entries.json").read_text())
        for number in range(count):
            (directory / f"{number}.json").write_text(json.dumps({**rule, "id": f"site/rule-{number}"}))
        return [DOCTOR, "check", "--no-probes", "--rules", str(directory), "--no-config", "/"]

    return tenfold(prepare, 200, "site rules", 7)
