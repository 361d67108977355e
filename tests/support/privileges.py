"""Other users, private mounts and terminals, where the machine allows them."""

import contextlib
import os
import shutil

import pytest

from . import doctor

NOBODY = 65534


@contextlib.contextmanager
def as_nobody(tree):
    """Options that run a program without privileges. The checkout may be closed to that user."""
    if os.getuid() != 0:
        yield {}
        return
    for part in "bin", "libexec":
        shutil.copytree(doctor.BUILD / part, tree.dir / "doctor" / part)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(doctor, "DOCTOR", tree.dir / "doctor/bin/accel-doctor")
        yield {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def _unshare():
    command = ["/usr/bin/unshare", "--mount", *(["--map-root-user"] if os.getuid() else [])]
    if doctor.run([*command, "true"]).returncode:
        pytest.skip("mount namespaces are not permitted")
    return command


def in_mount_namespace(setup):
    """A command prefix that first runs `setup` in a private mount namespace."""
    return [*_unshare(), "/bin/sh", "-c", f'{setup} && exec "$@"', "sh"]


def in_root(directory):
    """A command prefix that runs a program with `directory` as its root."""
    return [*_unshare(), f"--root={directory}"]


def open_terminal():
    try:
        return os.openpty()
    except OSError as error:
        pytest.skip(f"no pseudo-terminal: {error}")
