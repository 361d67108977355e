"""What changed between releases of glibc, against those releases' own loaders."""

import os

import pytest

from support import compiler
from support.compiler import so, tls
from support.elf import Elf
from support.image import Image
from support.names import CALL_F, DEFINE_F, LIB_A, ORIGIN

LIB64 = {"cc": "gcc", "lib": "lib64", "loader": "lib64/ld-linux-x86-64.so.2"}


@pytest.fixture(params=["2.17", "2.28", "2.39", "2.41"])
def image(request, downloads, tree):
    def sysroot(version):
        return (
            downloads.conda(f"sysroot-{version}", f"sysroot_linux-64={version}")
            / "x86_64-conda-linux-gnu/sysroot"
        )

    if request.param != "2.41":
        machine = {**LIB64, "source": sysroot(request.param) / "lib64"}
    elif os.getuid() == 0:
        root = downloads.once("trixie", ["debootstrap", "--variant=minbase", "trixie", "trixie"])
        machine = {**LIB64, "lib": "lib/x86_64-linux-gnu", "source": root / "usr/lib/x86_64-linux-gnu"}
    else:
        pytest.skip("debootstrap needs root")
    # A host linked against the oldest release runs on all of them.
    oldest = sysroot("2.17")
    host = compiler.gcc(
        compiler.HOST_SOURCE, f"--sysroot={oldest}", f"-B{oldest}/usr/lib64", f"-L{oldest}/usr/lib64", "-ldl"
    )
    image = Image(tree, machine, host)
    tree.plugin()
    assert image.assert_agrees("/plugin.so").target["glibc"] == request.param
    return image


def test_tokens_and_subdirectories(tree, image):
    tree.libs("d/lib64/liba.so", "d/lib/x86_64-linux-gnu/liba.so")
    tree.libs("e/libb.so", "e/tls/libb.so", "e/libc2.so", "e/glibc-hwcaps/x86-64-v2/libc2.so")
    tree.plugin(needs=[LIB_A, "libb.so", "libc2.so"], runpath="/d/$LIB:/e")
    assert image.assert_agrees("/plugin.so").target["loads"]


def test_executable_stack(tree, image):
    tree.plugin(flags="-Wl,-z,execstack")
    image.assert_agrees("/plugin.so")


def test_provider_without_versions(tree, image):
    tree.lib(LIB_A, DEFINE_F)
    tree.plugin(CALL_F, needs=[so(LIB_A, DEFINE_F, vers="V2{f;};")], runpath=ORIGIN)
    image.assert_agrees("/plugin.so")


def test_symbol_that_moved(tree, image):
    tree.lib("libb.so", DEFINE_F, vers="V2{f;};")
    tree.lib(LIB_A, "int g;", vers="V2{g;};", needs=["libb.so"], runpath=ORIGIN)
    tree.plugin(CALL_F, needs=[so(LIB_A, DEFINE_F, vers="V2{f;};")], runpath=ORIGIN)
    image.assert_agrees("/plugin.so")


def test_relative_entry_that_is_a_file(tree, image):
    tree.text("plain")
    tree.lib("good/liba.so")
    tree.plugin(needs=[LIB_A])
    tree.llp("plain:/good")
    image.assert_agrees("/plugin.so")


def test_big_endian_candidate(tree, image):
    Elf(tree.lib("bad/liba.so")).put("B", 5, 2).put("H", 18, 22 << 8)
    tree.lib("good/liba.so")
    tree.plugin(needs=[LIB_A], runpath="/bad:/good")
    image.assert_agrees("/plugin.so")


@pytest.mark.parametrize("size", [1600, 1712, 1720])
def test_static_tls(tree, image, size):
    tree.plugin(tls("block", size))
    image.assert_agrees("/plugin.so")
