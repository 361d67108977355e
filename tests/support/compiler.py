"""Compiles small fixtures, once for each distinct input."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

HOST_SOURCE = (Path(__file__).parent / "host.c").read_text()
_cache = None


def use_cache(directory):
    global _cache
    _cache = directory


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def cached_path(*key):
    return _cache / hashlib.sha1(repr(key).encode(errors="replace")).hexdigest()[:16]


def gcc(src, *args, cc="gcc", language="c"):
    args = [str(arg) for arg in args]
    output = cached_path(src, args, cc, language)
    if not output.exists():
        source = ["-x", language, "-", "-x", "none"] if src else [gcc("\n", "-c", cc=cc)]
        command = [shutil.which(cc), "-pipe", "-w", "-o", output, *source, *args]
        environment = {"PATH": "/usr/bin:/bin", "TMPDIR": str(_cache)}
        done = subprocess.run(command, input=src, text=True, capture_output=True, env=environment)
        assert done.returncode == 0, done.stderr
    return output


def link_flags(needs=(), rpath=None, runpath=None, flags="", cc="gcc"):
    """A need is a built library, or a bare name that is linked against an empty stand-in."""
    args = ["-Wl,--no-as-needed,--allow-shlib-undefined,-z,lazy", *flags.split()]
    args += [name if isinstance(name, Path) else so(name, cc=cc) for name in needs]
    for path, tags in (rpath, "disable"), (runpath, "enable"):
        if path is not None:
            args += [f"-Wl,--{tags}-new-dtags", "-Xlinker", f"-rpath={path}"]
    return args


def so(soname, src="", vers=None, cc="gcc", **linking):
    args = ["-shared", "-fPIC", "-nostdlib", *(["-Xlinker", f"-soname={soname}"] if soname else [])]
    if vers:
        script = cached_path(vers)
        script.write_text(vers)
        args.append(f"-Wl,--version-script={script}")
    return gcc(src, *args, *link_flags(cc=cc, **linking), cc=cc)


def program(src="", cc="gcc", **linking):
    """A program whose main is the oracle's."""
    return gcc(src, gcc(HOST_SOURCE, "-c", "-fPIC", cc=cc), *link_flags(cc=cc, **linking), cc=cc)


def defines(*symbols):
    return "".join(
        f'int d{i}(void) __asm__("{s}"); int d{i}(void){{return 0;}}' for i, s in enumerate(symbols)
    )


def calls(*symbols):
    return "".join(
        f'int c{i}(void) __asm__("{s}"); static __attribute__((used)) int use{i}(void){{return c{i}();}}'
        for i, s in enumerate(symbols)
    )


def exports(version, *symbols):
    """Keyword arguments for a library that exports `symbols` under one version."""
    return {"src": defines(*symbols), "vers": version + "{" + "".join(s + ";" for s in symbols) + "};"}


def tls(name, size, model="initial-exec", align=1):
    return (
        f'__thread char {name}[{size}] __attribute__((tls_model("{model}"), aligned({align})));'
        f"char *get_{name}(void){{return {name};}}"
    )
