"""The doctor against the tools that people use in its place."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .measure import DOCTOR, DOWNLOADS, ROOT, Unavailable, compare, cuda_library, medians, program, torch_venv


def cusolver() -> str:
    library = cuda_library("libcusolver.so")
    return compare([DOCTOR, "explain", "--no-probes", library], "ldd -r", [["ldd", "-r", library]], 200)


def system_library_paths() -> list[str]:
    directory = Path("/usr/lib") / f"{os.uname().machine}-linux-gnu"
    paths = [
        str(path) for path in sorted(directory.glob("*.so*")) if path.is_file() and not path.is_symlink()
    ]
    if not paths:
        raise Unavailable(f"no libraries in {directory}")
    return paths


def system_libraries() -> str:
    paths = system_library_paths()
    return f"{len(paths)} files, " + compare(
        [DOCTOR, "explain", "--no-probes", *paths],
        "ldd -r on each",
        [["ldd", "-r", path] for path in paths],
        7,
    )


def verdict() -> str:
    """For a stated GPU, so that the verdict is worked out in full on any machine."""
    python = DOWNLOADS / "stacks/torch-2.16/bin/python"
    if not python.exists():
        raise Unavailable("run scripts/test-real first")
    hardware = ["--gpu-arch", "A100", "--cuda-driver", "580.65.06"]
    # Not from this checkout, whose own CMake project would be examined too.
    ours = ["env", "-C", "/", DOCTOR, "check", "--python", str(python), *hardware]
    return compare(ours, "import torch", [[str(python), "-c", "import torch; torch.cuda.is_available()"]], 15)


def device_code() -> str:
    library = cuda_library("libcublasLt.so")
    peer = [program("cuobjdump"), "-lelf", "-lptx", library]
    return compare([DOCTOR, "explain", library, "--gpu-arch", "sm_90"], "cuobjdump -lelf -lptx", [peer], 7)


def probes() -> str:
    """Four mock runtimes that each take 200 ms to start, against one of them and against none."""
    sonames = {
        "cuda": "libcuda.so.1",
        "nvml": "libnvidia-ml.so.1",
        "hsa": "libhsa-runtime64.so.1",
        "level_zero": "libze_loader.so.1",
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name, soname in sonames.items():
            subprocess.run(
                [
                    program("gcc"),
                    "-shared",
                    "-fPIC",
                    ROOT / f"tests/mocks/{name}.c",
                    "-o",
                    f"{scratch}/{soname}",
                ],
                check=True,
            )
        check = ["env", f"LD_LIBRARY_PATH={scratch}", "MOCK_INIT_MS=200", DOCTOR, "check"]
        host = ROOT / "build/libexec/accel-doctor"
        alone = [
            "sh",
            "-c",
            f'MOCK_INIT_MS=200 exec "{host}/probe-host" "{host}/probes/cuda.so" "{scratch}/libcuda.so.1" 3>/dev/null',
        ]
        together, without, slowest = medians(10, [check], [[*check, "--no-probes"]], [alone])
    cost = together - without
    return f"all cost {cost / slowest:.2f} times the slowest alone ({cost * 1000:.1f} ms against {slowest * 1000:.1f} ms)"


def failing_explain() -> str:
    """An old torchvision on the torch of the opt-in tests, with the search for its cause and the fixes tried."""
    venv, extension = torch_venv(), DOWNLOADS / "old-torchvision/torchvision/_C.so"
    real = [str(venv / "bin/python"), "-c", f"import torch, ctypes; ctypes.CDLL('{extension}')"]
    return compare(
        ["env", f"VIRTUAL_ENV={venv}", DOCTOR, "explain", str(extension)], "the failing import", [real], 5
    )


@contextmanager
def long_log() -> Iterator[str]:
    """A gigabyte of build log whose failure is in the last line."""
    with tempfile.NamedTemporaryFile("w") as file:
        block = "[ 42%] Building CXX object src/CMakeFiles/core.dir/kernels/file.cpp.o\n" * 15000
        file.writelines([block] * (10**9 // len(block)) + ["OMP: Error #15\n"])
        file.flush()
        yield file.name


def log() -> str:
    with long_log() as path:
        peer = ["sh", "-c", f"grep -ci error {path} | cat"]
        return compare([DOCTOR, "explain", "--log", path], "grep -ci error", [peer], 2)


def check() -> str:
    venv = torch_venv()
    active = ["env", "-C", "/", f"PATH={venv}/bin:{os.environ['PATH']}", f"VIRTUAL_ENV={venv}"]
    peer = [*active, "python", "-m", "torch.utils.collect_env"]
    return compare([*active, DOCTOR, "check"], "collect_env", [peer], 5)


def check_children() -> str:
    """`check` against the slowest of the programs that it starts, each run alone."""
    ours = ["env", "-C", "/", DOCTOR, "check"]
    with tempfile.NamedTemporaryFile("r") as trace:
        subprocess.run(
            [program("strace"), "-f", "-s", "999", "-e", "execve", "-o", trace.name, *ours],
            capture_output=True,
            check=False,
        )
        started = [json.loads(words) for words in re.findall(r'execve\("[^"]*", (\[.*?\]), ', trace.read())]
    children = [
        ["sh", "-c", f"exec {shlex.join(argv)} 3>/dev/null"]
        for argv in started
        if argv[0].startswith("/") and argv[0] != DOCTOR
    ]
    if not children:
        raise Unavailable("no child was seen")
    mine, *theirs = medians(15, [ours], *([child] for child in children))
    return f"{mine * 1000:.0f} ms, against a goal of {(1.5 * max(theirs) + 0.05) * 1000:.0f} ms: its slowest child takes {max(theirs) * 1000:.0f} ms"


def scan() -> str:
    venv = torch_venv()
    report = json.loads(
        subprocess.run([DOCTOR, "scan", venv, "--json"], capture_output=True, check=False).stdout
    )
    peer = [["ldd", "-r", target["path"]] for target in report["targets"]]
    return f"{len(peer)} files, " + compare([DOCTOR, "scan", str(venv)], "ldd -r on each", peer, 2)


def wheel() -> str:
    """One large library, many libraries, and many small members."""
    results = []
    for name in "nvidia-curand-cu12", "bitsandbytes", "cupy-cuda12x":
        path = next(DOWNLOADS.glob(f"wheel-{name}-*/*.whl"), None)
        if not path:
            raise Unavailable("run scripts/test-real -k published_wheel first")
        ours = [DOCTOR, "scan", str(path), "--gpu-arch", "A100,H100", "--cuda-driver", "550.54.14"]
        results.append(f"{name} " + compare(ours, "unzip -t", [[program("unzip"), "-tq", str(path)]], 3))
    return "; ".join(results)


def file_calls() -> str:
    """Calls that name a path or list a directory, with 100 entries in LD_LIBRARY_PATH that hold none of the libraries."""
    subject = str(Path(program("cmake")).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        dirs = [Path(scratch, f"module-{number}") for number in range(100)]
        for directory in dirs:
            directory.mkdir()
            (directory / "libother.so").touch()

        def count(*command: str) -> int:
            path = "LD_LIBRARY_PATH=" + ":".join(map(str, dirs))
            tracer = [program("strace"), "-f", "-E", path, "-e", "%file,getdents64", "-o", f"{scratch}/trace"]
            subprocess.run([*tracer, *command], capture_output=True, check=False)
            return len(Path(scratch, "trace").read_text().splitlines())

        mine, theirs = count(DOCTOR, "explain", "--no-probes", subject), count(subject, "--version")
    return f"{mine / theirs:.2f} times the calls of ld.so for cmake ({mine} against {theirs})"


def require_cuda() -> str:
    """`check --require cuda` against the compiles and the link that it runs, done alone."""
    ours = ["env", "-C", "/", DOCTOR, "check", "--require", "cuda"]
    nvcc, cxx = program("nvcc"), program("c++")
    texts = (ROOT / "src/sources/test_build/cuda.c").read_text()
    with tempfile.TemporaryDirectory() as directory:
        for name, literals in re.findall(r'"(accel_doctor_\w+\.\w+)",((?:\s*".*")+)', texts):
            with open(f"{directory}/{name}", "w") as source:
                source.writelines(json.loads(literal) for literal in re.findall(r'".*"', literals))
        runtime = os.path.dirname(cuda_library("libcudart_static.a"))
        libraries = f"-L{runtime} -lcudadevrt -lcudart_static -lrt -lpthread -ldl"
        build = f"cd {directory}; {cxx} -c *.cpp & {nvcc} -c *.cu && wait $! && {cxx} *.o {libraries}"
        subprocess.run(["sh", "-c", build], check=True)
        mine, alone = medians(9, [ours], [["sh", "-c", build]])
    return f"{mine / alone:.2f} times its own compile and link ({mine * 1000:.0f} ms against {alone * 1000:.0f} ms); the bound is 1.3"
