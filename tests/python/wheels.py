"""Small stand-ins for GPU wheels, laid out as the real ones are, in a real virtual environment."""

import platform
import subprocess
import sys

import pytest

from support import compiler, containers

PYTHON = f"python3.{sys.version_info.minor}"
SUFFIX = f".cpython-3{sys.version_info.minor}-x86_64-linux-gnu.so"
OLD_GPUS = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
NEW_GPUS = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"
KNOWN_WHEELS = pytest.mark.skipif(
    platform.machine() != "x86_64" or sys.version_info[:2] not in ((3, 11), (3, 12)),
    reason="the expected commands name wheels for Python 3.11 and 3.12 on x86-64",
)


def strings(*texts):
    return "".join(f'const char text{i}[] = "{text}";' for i, text in enumerate(texts))


def gpu_code(*targets):
    data = ",".join(map(str, containers.fatbin(*targets)))
    return f'__attribute__((section(".nv_fatbin"), aligned(8), used)) static const char code[] = {{{data}}};'


class Venv:
    def __init__(self, tree, prefix="env", installer="pip"):
        self.tree, self.installer = tree, installer
        self.prefix = tree.dir / prefix
        self.site = f"{prefix}/lib/{PYTHON}/site-packages"
        subprocess.run([sys.executable, "-I", "-m", "venv", "--without-pip", self.prefix], check=True)
        tree.text(f"{prefix}/bin/pip", "#!/bin/sh\n", 0o755)
        tree.setenv(VIRTUAL_ENV=str(self.prefix), PATH=f"{self.prefix}/bin")

    def text(self, path, content=""):
        return self.tree.text(f"{self.site}/{path}", content)

    def lib(self, path, src="", **options):
        return self.tree.lib(f"{self.site}/{path}", src, **options)

    def extension(self, path, src="", **options):
        name = path.rpartition("/")[2].partition(".")[0]
        return self.lib(path, compiler.defines(f"PyInit_{name}") + src, soname=None, **options)

    def install(self, name, version, *requirements, module=None, files=(), platform="linux_x86_64"):
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        headers = "".join(f"Requires-Dist: {each}\n" for each in requirements)
        self.text(f"{info}/METADATA", f"Name: {name}\nVersion: {version}\n{headers}")
        self.text(f"{info}/INSTALLER", self.installer)
        self.text(f"{info}/WHEEL", f"Tag: py3-none-{platform}\n")
        sizes = {path: (self.tree.dir / self.site / path).stat().st_size for path in files}
        if module:
            self.text(f"{module}/__init__.py")
            sizes[f"{module}/__init__.py"] = 0
        self.text(f"{info}/RECORD", "".join(f"{path},,{size}\n" for path, size in sizes.items()))

    def torch(self, version, cuda=None, targets=OLD_GPUS, hip=None, nvshmem=False):
        needs = [self.lib("torch/lib/libc10.so", compiler.defines("aoti_torch_old"))]
        pins = []
        if nvshmem:
            needs.append(compiler.so("libnvshmem_host.so.3"))
            pins.append("nvidia-nvshmem-cu13==3.8.0")
        rpath = "$ORIGIN:$ORIGIN/../../nvidia/nvshmem/lib"
        python = self.lib("torch/lib/libtorch_python.so", strings(targets), needs=needs, rpath=rpath)
        self.extension(f"torch/_C{SUFFIX}", needs=[python], rpath="$ORIGIN/lib")
        self.install("torch", version, *pins, module="torch")
        self.text(
            "torch/__init__.py", "import ctypes, glob\nctypes.CDLL(*glob.glob(__path__[0] + '/_C.*'))\n"
        )
        self.text("torch/version.py", f"cuda: str = {cuda!r}\nhip = {hip!r}\n")

    def torchvision(self, version, torch, symbol="aoti_torch_old", label="cu124"):
        self.lib("torchvision/_C.so", compiler.calls(symbol), needs=[compiler.so("libc10.so")])
        self.install("torchvision", version, f"torch{torch}", module="torchvision")
        self.text("torchvision/version.py", f"__version__ = '{version}+{label}'\n")
        self.text("torchvision/__init__.py", "import torch, ctypes\nctypes.CDLL(__path__[0] + '/_C.so')\n")

    def imports(self, module, env=None):
        command = [self.prefix / "bin/python", "-B", "-c", f"import {module}"]
        return subprocess.run(command, env=env or self.tree.env, capture_output=True).returncode == 0

    def check(self, *args, gpu="A100", driver="580.65.06"):
        return self.tree.check("--no-probes", "--gpu-arch", gpu, "--cuda-driver", driver, *args)


def verdicts(report):
    """For each framework, whether it imports, and then what keeps it from each GPU."""
    return {
        each["name"]: [each["imports"], *(gpu["reason"] or gpu["result"] for gpu in each["gpus"])]
        for each in report["frameworks"]
    }


def commands(finding):
    return [fix["command"] for fix in finding["fixes"] if fix["command"]]
