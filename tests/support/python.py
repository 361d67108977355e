"""A real Python as the oracle."""

from . import doctor

MAPPED = "print(*{line.split()[-1] for line in open('/proc/self/maps') if '.so' in line})"


def run(prefix, code, env=None):
    return doctor.run([prefix / "bin/python", "-B", "-c", code], env=env, timeout=300)


def dlopen(prefix, path, env=None):
    return run(prefix, f"import ctypes; ctypes.CDLL({str(path)!r}); {MAPPED}", env)


def imported_extensions(prefix, modules):
    code = f"import sys, {modules}\nfor m in list(sys.modules.values()): print(getattr(m, '__dict__', {{}}).get('__file__'))"
    done = run(prefix, code)
    assert done.returncode == 0, done.stderr
    return sorted({line for line in done.stdout.splitlines() if line.endswith(".so")})


def explain(path, env=None):
    return doctor.report("explain", path, env=env)


def mended(path, env=None):
    return doctor.mended_env(["explain", path], env=env)
