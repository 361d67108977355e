"""Mounts whose server is slow, or stops answering."""

import contextlib

import pytest

from benchmarks.measure import Unavailable
from benchmarks.remote_mount import remote_mount, unserved_mount


@contextlib.contextmanager
def mounted(mount, directory, *args, **options):
    directory.mkdir()
    try:
        with mount(directory, *args, **options):
            yield directory
    except Unavailable as reason:
        pytest.skip(str(reason))


def dead_mount(directory):
    return mounted(unserved_mount, directory)


def dying_mount(directory, source, hangs):
    return mounted(remote_mount, directory, source, hangs=hangs)


def slow_mount(directory, source):
    return mounted(remote_mount, directory, source, delay=0.001)
