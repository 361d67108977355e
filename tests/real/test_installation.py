"""Each way of installing, outside the checkout."""

import json
import os
import re
import shutil
import subprocess

from roots import booted, debian_mirror, fresh_root

from support import doctor
from support.compiler import need
from support.doctor import REPOSITORY
from support.gpus import Node, mock
from support.privileges import in_mount_namespace, in_root
from support.tree import Tree


def built(script):
    return subprocess.check_output([REPOSITORY / "scripts" / script], text=True).strip()


def assert_works(*command):
    assert "Checked:" in doctor.run([*command, "check", "--verbose"], "/").stdout
    done = doctor.run([*command, "explain", "libm.so.6"], "/")
    assert done.returncode == 0 and "loads " in done.stdout, done.stderr


def report_of(command, env=None):
    done = doctor.run([*command, "--json"], "/", env)
    assert done.returncode in (0, 1) and not done.stderr, done.stderr
    return doctor.Report(json.loads(done.stdout))


def assert_probes_answer(tree, seen_as, *command):
    """A vendor's probe, on the mock in the tree, and hwloc's, which has libraries of its own to find."""
    if not (tree.dir / "node").exists():
        Node(Tree(tree.dir / "node")).nvidia()
    live = report_of([*command, "check"], {"LD_LIBRARY_PATH": f"{seen_as}/mock"})
    assert [device["name"] for device in live["devices"]] == ["NVIDIA H200"]
    image = report_of([*command, "check", "--sysroot", f"{seen_as}/node"])
    assert [device["numa_nodes"] for device in image["devices"]] == ["0", "1"]


def assert_probe_host_has_no_run_path(prefix):
    dynamic = subprocess.check_output(
        ["readelf", "-d", prefix / "libexec/accel-doctor/probe-host"], text=True
    )
    assert "(NEEDED)" in dynamic and "PATH)" not in dynamic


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
    env = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root"}
    done = subprocess.run([*booted(root), "/clone/scripts/test"], env=env, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    assert done.returncode == 0 and "100% tests passed" in done.stdout
    passed, skipped = (int(re.findall(rf"(\d+) {word}", done.stdout)[-1]) for word in ("passed", "skipped"))
    assert passed > 10 * skipped


def test_a_clone_installs_and_can_be_moved(tree):
    for command in (
        f"git clone -q file://{REPOSITORY} clone",
        "cmake -S clone -B build && cmake --build build -j2 && cmake --install build --prefix first",
        "rm -rf clone build && mv first moved",
    ):
        subprocess.run(command, shell=True, cwd=tree.dir, check=True, stdout=subprocess.DEVNULL)
    assert_works(tree.dir / "moved/bin/accel-doctor")


def test_with_a_package_managers_run_paths(tree):
    """The options that Spack gives CMake, and a run path from the flags, as its compiler wrapper adds."""
    prefix = tree.dir / "prefix"
    options = f"""-DCMAKE_INSTALL_PREFIX={prefix} -DCMAKE_INSTALL_RPATH={prefix}/lib;{prefix}/lib64
        -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON -DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags,-rpath,/dependency
        -DCMAKE_BUILD_TYPE=Release -DCUDA_HEADER_DIR= -DNVML_HEADER_DIR= -DLEVEL_ZERO_HEADER_DIR= -DHSA_HEADER_DIR="""
    subprocess.run(["cmake", "-S", REPOSITORY, "-B", tree.dir / "build", *options.split()], check=True)
    subprocess.run(["cmake", "--build", tree.dir / "build", "-j2", "--target", "install"], check=True)
    assert_works(prefix / "bin/accel-doctor")
    assert_probe_host_has_no_run_path(prefix)
    assert {path.stem for path in prefix.glob("libexec/*/probes/*")} == {"cuda", "nvml", "hwloc"}


def test_the_tarball_needs_only_glibc_2_28(downloads, tree):
    need("micromamba")
    sysroot = next(downloads.conda("sysroot-2.28", "sysroot_linux-64=2.28").glob("*/sysroot"))
    shutil.copytree(
        sysroot / "lib64", tree.dir / "lib64", ignore=shutil.ignore_patterns("*.a", "gconv", "locale")
    )
    with downloads.lock("build-tarball"):
        subprocess.run(["tar", "-xf", built("build-tarball"), "-C", tree.at("home/me/x").parent], check=True)
    [installed] = tree.dir.glob("home/me/accel-doctor-*")
    program = f"/{installed.relative_to(tree.dir)}/bin/accel-doctor"
    mock(tree, "cuda", flags=[f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{sysroot}/usr/lib64"])
    (tree.dir / "proc").mkdir()
    for command in [*in_root(tree.dir), "--mount-proc", program], [*in_root(tree.dir), program]:
        assert_works(*command)
        assert_probes_answer(tree, "", *command)
    assert not doctor.report("scan", installed, "--fail-on", "warning").rules()
    carried = {path.name for path in installed.glob("share/doc/accel-doctor/licenses/*")}
    assert {"cjson", "elfutils", "libhwloc", "zstd"} <= carried


def cjson_archive(downloads):
    """Debian 13's source archive is the one that the recipe names, as the recipe's digest confirms."""
    source = (
        f"deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {debian_mirror()} trixie main"
    )
    apt = (
        'cd cjson && apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=none'
        ' -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD"'
    )
    directory = downloads.once(
        "cjson",
        f"mkdir -p cjson/lists/partial && echo '{source}' >cjson/sources.list",
        f"{apt} update",
        f"{apt} source --download-only cjson",
    )
    return next(directory.glob("cjson_*.orig.tar.gz"))


# Not every mirror of conda-forge has this package, of which the recipe takes only the headers.
LEVEL_ZERO_HEADERS = """
package: {name: level-zero-devel, version: "0"}
build: {script: 'mkdir -p "$PREFIX/include" && cp -r /usr/include/level_zero "$PREFIX/include"'}
"""


def test_the_conda_package(downloads, tree):
    builder = downloads.conda("rattler-build", "rattler-build") / "bin/rattler-build"
    output, prefix = tree.dir / "output", tree.dir / "env"
    for recipe in tree.text("headers/recipe.yaml", LEVEL_ZERO_HEADERS).parent, REPOSITORY / "packaging/conda":
        subprocess.run(
            [builder, "build", "-r", recipe, "-c", "conda-forge", "--output-dir", output],
            env={**os.environ, "CJSON_URL": cjson_archive(downloads).as_uri()},
            check=True,
        )
    create = ["micromamba", "create", "-y", "-q", "-p", prefix]
    subprocess.run([*create, "-c", output.as_uri(), "-c", "conda-forge", "accel-doctor"], check=True)
    shutil.rmtree(output)

    program = prefix / "bin/accel-doctor"
    assert_works(program)
    mock(tree, "cuda")
    assert_probes_answer(tree, tree.dir, *in_mount_namespace("mount -t tmpfs none /proc"), program)
    env = {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert not report_of([program, "check"], env).rules()
    assert not report_of([program, "scan", prefix], env).rules("error")
    core = report_of([program, "explain", prefix / "libexec/accel-doctor/accel-doctor-core"])
    assert core.library("libelf.so.1")["path"].startswith(str(prefix))
    assert_probe_host_has_no_run_path(prefix)
    assert not list(prefix.glob("conda-meta/rocr-runtime-*"))
