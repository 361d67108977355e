"""Each way of installing, outside the checkout."""

import os
import shutil
import subprocess

import pytest

from support import doctor
from support.compiler import need
from support.doctor import REPOSITORY
from support.privileges import in_root


def built(script):
    return subprocess.check_output([REPOSITORY / "scripts" / script], text=True).strip()


def assert_works(*command):
    assert "Checked:" in doctor.run([*command, "check"], "/").stdout
    done = doctor.run([*command, "explain", "libm.so.6"], "/")
    assert done.returncode == 0 and "loads " in done.stdout, done.stderr


def fresh_root(downloads, tree):
    if os.getuid():
        pytest.skip("debootstrap needs root")
    sources = subprocess.check_output(
        "apt-get indextargets --format '$(REPO_URI)'", shell=True, text=True
    ).split()
    mirror = next(source for source in sources if "security" not in source)
    base = downloads.once("bookworm", ["debootstrap", "--variant=minbase", "bookworm", "bookworm", mirror])
    subprocess.run(["cp", "-a", base, tree.dir / "root"], check=True)
    for setting in "etc/apt/apt.conf.d", "etc/ssl/certs":
        shutil.copytree(
            f"/{setting}", tree.dir / "root" / setting, dirs_exist_ok=True, ignore_dangling_symlinks=True
        )
    return tree.dir / "root"


def test_the_deb(downloads, tree):
    root = fresh_root(downloads, tree)
    shutil.copy(built("build-deb"), root / "doctor.deb")
    install = "apt-get update -qq && apt-get install -qq -y --no-install-recommends /doctor.deb"
    subprocess.run([*in_root(root), "/bin/sh", "-c", install], check=True)
    assert_works(*in_root(root), "/usr/bin/accel-doctor")


def test_the_readme_in_a_fresh_root(downloads, tree):
    root = fresh_root(downloads, tree)
    subprocess.run(["git", "clone", "-q", f"file://{REPOSITORY}", root / "clone"], check=True)
    subprocess.run(
        [*in_root(root), "/clone/scripts/run", "--version"], check=True, env={"PATH": "/usr/sbin:/usr/bin"}
    )
    assert_works(*in_root(root), "/clone/scripts/run")


def test_a_clone_installs_and_can_be_moved(tree):
    for command in (
        f"git clone -q file://{REPOSITORY} clone",
        "cmake -S clone -B build && cmake --build build -j2 && cmake --install build --prefix first",
        "rm -rf clone build && mv first moved",
    ):
        subprocess.run(command, shell=True, cwd=tree.dir, check=True, stdout=subprocess.DEVNULL)
    assert_works(tree.dir / "moved/bin/accel-doctor")


def test_the_tarball_needs_only_glibc_2_28(downloads, tree):
    need("micromamba")
    sysroot = next(downloads.conda("sysroot-2.28", "sysroot_linux-64=2.28").glob("*/sysroot"))
    shutil.copytree(
        sysroot / "lib64", tree.dir / "lib64", ignore=shutil.ignore_patterns("*.a", "gconv", "locale")
    )
    subprocess.run(["tar", "-xf", built("build-tarball"), "-C", tree.at("home/me/x").parent], check=True)
    [installed] = tree.dir.glob("home/me/accel-doctor-*")
    program = f"/{installed.relative_to(tree.dir)}/bin/accel-doctor"
    (tree.dir / "proc").mkdir()
    assert_works(*in_root(tree.dir), "--mount-proc", program)
    assert not doctor.report("scan", installed, "--fail-on", "warning").rules()
    carried = {path.name for path in installed.glob("share/doc/accel-doctor/licenses/*")}
    assert {"cjson", "elfutils", "libhwloc", "zstd"} <= carried
