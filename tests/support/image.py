"""A tiny system image around a copy of a real glibc."""

import re
from pathlib import Path

import pytest

from . import compiler, doctor
from .privileges import in_root

X86 = {
    "cc": "gcc",
    "source": "/lib/x86_64-linux-gnu",
    "lib": "lib/x86_64-linux-gnu",
    "loader": "lib64/ld-linux-x86-64.so.2",
}
ARM = {
    "cc": "aarch64-linux-gnu-gcc",
    "source": "/usr/aarch64-linux-gnu/lib",
    "lib": "lib/aarch64-linux-gnu",
    "loader": "lib/ld-linux-aarch64.so.1",
}


class Image:
    def __init__(self, tree, machine=X86, host=None):
        compiler.need(machine["cc"])
        source, self.tree, self.machine = Path(machine["source"]), tree, machine
        if not (source / "libc.so.6").exists():
            pytest.skip(f"no glibc in {source}")
        for name in "libc.so.6", "libdl.so.2":
            tree.copy(source / name, f"{machine['lib']}/{name}")
        self.loader = tree.copy(source / Path(machine["loader"]).name, "glibc/ld.so")
        self.host = host or compiler.program(cc=machine["cc"])
        # An absolute link, which must be followed inside the image.
        tree.link(machine["loader"], "/glibc/ld.so")

    def pretend_release(self, version):
        """Rewrites the loader's banner, for behaviour of releases that are not installed here."""
        banner = b"release version " + version.encode()
        self.loader.write_bytes(re.sub(rb"release version 2\.\d\d", banner, self.loader.read_bytes()))

    def ldconfig(self, *dirs, form="new"):
        self.tree.text("etc/ld.so.conf", "".join(f"{name}\n" for name in dirs))
        done = doctor.run([*in_root("/"), "/sbin/ldconfig", "-X", "-r", self.tree.dir, "-c", form])
        assert done.returncode == 0, done.stderr

    def explain(self, path, *args):
        return doctor.report("explain", "--sysroot", self.tree.dir, path, *args, env=self.tree.env)

    def real_dlopen(self, path):
        """Whether it loads, and the libraries then held."""
        self.tree.copy(self.host, "host")
        if self.machine is ARM:
            compiler.need("qemu-aarch64-static")
            self.tree.copy("/usr/bin/qemu-aarch64-static", "qemu")
        settings = [f"{name}={value}" for name, value in self.tree.env.items()]
        emulator = (
            ["/qemu", *(word for setting in settings for word in ("-E", setting))]
            if self.machine is ARM
            else []
        )
        done = doctor.run(
            [*in_root(self.tree.dir), *emulator, "/host", path], env={} if emulator else self.tree.env
        )
        return done.returncode == 0, re.findall(r"^LOADED (/.+)$", done.stdout, re.M)

    def assert_agrees(self, path):
        loads, libraries = self.real_dlopen(path)
        report = self.explain(path, "--host", "/host")
        assert report.target["loads"] == loads, report["findings"]
        if loads:
            assert {path, *(library["path"] for library in report.target["libraries"])} == set(libraries)
        return report
