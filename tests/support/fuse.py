"""A mount whose server never answers."""

import contextlib
import ctypes
import os

import pytest

MNT_FORCE_AND_DETACH = 3


@contextlib.contextmanager
def dead_mount(directory):
    directory.mkdir()
    libc = ctypes.CDLL(None)
    try:
        device = os.open("/dev/fuse", os.O_RDWR)
    except OSError:
        pytest.skip("/dev/fuse cannot be opened")
    options = f"fd={device},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
    try:
        if libc.mount(b"dead", bytes(directory), b"fuse", 0, options.encode()):
            pytest.skip("FUSE cannot be mounted")
        yield directory
    finally:
        os.close(device)
        libc.umount2(bytes(directory), MNT_FORCE_AND_DETACH)
