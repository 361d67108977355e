"""A directory of fixtures, with the environment to load them in and the real loader's answer."""

import re
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

from . import compiler, doctor

Truth = namedtuple("Truth", "loads libraries complaint")


def identities(paths, cwd):
    """Device and inode of each file, in order."""
    return [(seen.st_dev, seen.st_ino) for seen in ((cwd / path).stat() for path in paths)]


class Tree:
    """In the strings that its methods take, `%` stands for the directory and a slash."""

    def __init__(self, root):
        self.dir, self.env, self.after = root, {}, []
        self.target, self.host, self.is_program = None, None, False

    def at(self, rel):
        path = self.dir / rel
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def dirs(self, text):
        return text.replace("%", f"{self.dir}/")

    def copy(self, source, rel):
        self.at(rel).unlink(missing_ok=True)
        return Path(shutil.copy(source, self.at(rel)))

    def lib(self, rel, src="", soname=True, **options):
        return self.copy(compiler.so(Path(rel).name if soname is True else soname, src, **options), rel)

    def libs(self, *rels):
        for rel in rels:
            self.lib(rel)

    def binary(self, rel, needs=(), src="", **options):
        return self.copy(compiler.program(src, needs=needs, **options), rel)

    def exe(self, needs=(), src="", rel="app", **options):
        self.target, self.is_program = self.binary(rel, needs, src, **options), True
        return self.target

    def plugin(self, src="", rel="plugin.so", **options):
        self.target = self.lib(rel, src, **options)
        return self.target

    def hosted(self, needs=(), src="", **options):
        self.host = self.binary("host", needs, src, **options)

    def link(self, rel, to):
        self.at(rel).symlink_to(to)
        return self.dir / rel

    def text(self, rel, content="", mode=0o644):
        self.at(rel).write_text(self.dirs(content))
        self.at(rel).chmod(mode)
        return self.dir / rel

    def setenv(self, **values):
        self.env.update({name: self.dirs(value) for name, value in values.items()})

    def llp(self, text):
        self.setenv(LD_LIBRARY_PATH=text)

    def run(self, *args, **options):
        return doctor.run([doctor.DOCTOR, *args], cwd=self.dir, env=self.env, **options)

    def report(self, *args, **options):
        return doctor.report(*args, cwd=self.dir, env=self.env, **options)

    def explain_args(self):
        host = ["--host", self.host] if self.host else []
        return [
            "explain",
            self.target,
            *host,
            *(word for library in self.after for word in ("--after", library)),
        ]

    def explain(self, *args, **options):
        return self.report(*self.explain_args(), *args, **options)

    def check(self, *args, **options):
        return self.report("check", *args, **options)

    def real_load(self, env=None, timeout=3, **options):
        """A real execve or dlopen. `ldd` is no oracle: it misses whole kinds of refusal."""
        env = self.env if env is None else env
        argv = (
            [self.target] if self.is_program else [self.host or compiler.program(), self.target, *self.after]
        )
        try:
            done = doctor.run(
                argv,
                self.dir,
                {**env, "LD_BIND_NOW": "1"} if self.is_program else env,
                timeout=timeout,
                **options,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return Truth(False, [], str(error))
        libraries = re.findall(r"^LOADED (?!linux-vdso)(.+)$", done.stdout, re.M)
        return Truth(done.returncode == 0, libraries, f"{done.stderr} (status {done.returncode})")

    def assert_agrees(self, **options):
        """The model gives the real loader's verdict and libraries. Returns the report."""
        truth, report = self.real_load(**options), self.explain(**options)
        assert report.target["loads"] == truth.loads, (truth.complaint, report["findings"])
        assert bool(report.rules("error")) != truth.loads
        if truth.loads:
            said = [library["path"] for library in report.target["libraries"] if library["via"] != "dlopen"]
            target = set(identities([self.target], self.dir))
            assert (
                set(identities(said, self.dir)) - target
                == set(identities(truth.libraries, self.dir)) - target
            )
        return report

    def mended_env(self, *args, shell="/bin/sh"):
        return doctor.mended_env(args or self.explain_args(), self.dir, self.env, shell)

    def assert_cured(self):
        assert not self.real_load().loads
        truth = self.real_load(self.mended_env())
        assert truth.loads, truth.complaint
