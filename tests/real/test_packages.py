"""`scan PACKAGE` on published packages, against cuobjdump, auditwheel and real installs; and the doctor's wheel."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from stacks import RESOLVED_ON

from support import doctor
from support.compiler import need
from support.doctor import REPOSITORY

WHEELS = """bitsandbytes==0.51.0 ctranslate2==4.9.5 cupy-cuda12x==14.3.0 faiss-gpu-cu12==1.14.1.post1
    jax-cuda12-plugin==0.10.2 nvidia-curand-cu12==10.3.10.19 pennylane-lightning-gpu==0.45.0 torchaudio==2.5.1
    torchvision==0.20.1 xformers==0.0.28.post3"""
CONDA = ["ucx-1.22.0-h0b9aa6c_1", "cupy-core-14.0.1-py311h1228293_0", "libcurand-10.4.2.51-h676940d_0"]


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def cuobjdump(downloads):
    """CUDA 13's refuses some files that CUDA 12 built, such as xformers's."""

    def listing(option, path):
        newest = downloads.conda("cuobjdump", "cuda-cuobjdump") / "bin/cuobjdump"
        try:
            return output(newest, option, path)
        except subprocess.CalledProcessError:
            return output(
                downloads.conda("cuobjdump-12", "cuda-cuobjdump=12.8") / "bin/cuobjdump", option, path
            )

    return listing


def assert_files_agree(report, root, cuobjdump):
    """The table against the installed files."""
    assert report["package_files"] and "package/undeclared-library" not in report.rules()
    for row in report["package_files"]:
        path = root / row["member"]
        versions = output("readelf", "-VW", path).partition("Version needs")[2]
        glibc = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions)), default=None)
        assert glibc == (row["glibc"] and int(row["glibc"].split(".")[1])), path
        cubins = {target.rstrip("af") for target in row["targets"] if target.startswith("sm_")}
        if cubins:
            assert cubins <= set(re.findall(r"\.(sm_\d+)", cuobjdump("-lelf", path))), path
            assert not row["lacks_ptx"] or not re.search(r"sm_\d+\.ptx", cuobjdump("-lptx", path))
        for verdict in report["package_verdicts"]:
            if verdict["file"] == row["file"] and verdict["result"] in ("native", "none"):
                assert ("sm_90" in cubins) == (verdict["result"] == "native"), path


def assert_needs_agree(report, prefix):
    """What is said to come with the package or its dependencies, against an install with those."""
    # A library that is already loaded answers to its soname, so torch's libgomp-HASH.so.1 counts.
    installed = {re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in prefix.rglob("*.so*")}
    installed |= {path.name for path in prefix.rglob("*.so*")}
    for row in report["package_files"]:
        needs = {n["name"]: n["provider"] for n in report["package_needs"] if n["file"] == row["file"]}
        path = prefix / row["member"]
        dynamic = output("readelf", "-dW", path)
        assert set(needs) == set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)), path
        promised = {name for name in needs if needs[name] not in ("system", "host", "user", "optional")}
        assert not promised - installed, path


@pytest.mark.parametrize("requirement", WHEELS.split())
def test_published_wheel(requirement, downloads, stacks, packaging_tools, cuobjdump, tmp_path):
    name = "wheel-" + requirement.replace("==", "-")
    (wheel,) = downloads.once(
        name, [packaging_tools / "pip", "download", "-q", "--no-deps", "-d", name, requirement]
    ).iterdir()
    report = doctor.report("scan", wheel, "--gpu-arch", "H100")
    stacks.uv(
        "pip",
        "install",
        "-p",
        sys.executable,
        "--exclude-newer",
        RESOLVED_ON,
        "--target",
        tmp_path / "site",
        wheel,
    )
    assert_needs_agree(report, tmp_path / "site")
    assert_files_agree(report, tmp_path / "site", cuobjdump)

    # auditwheel also counts this machine's copies of what the wheel needs, so its policies are the oracle.
    (policies,) = packaging_tools.parent.glob("lib/*/site-packages/auditwheel/policy/manylinux-policy.json")
    tag = report["packages"][0]["platforms"][0].removesuffix("_x86_64")
    policy = next(p for p in json.loads(policies.read_text()) if tag in (p["name"], *p["aliases"]))
    allowed = policy["symbol_versions"]["x86_64"]
    needs = "".join(
        output("readelf", "-VW", tmp_path / "site" / row["member"]).partition("Version needs")[2]
        for row in report["package_files"]
    )
    used = re.findall(r"Name: (GLIBC|GLIBCXX|CXXABI|GCC)_([\d.]+) ", needs)
    is_belied = any(version not in allowed[family] for family, version in used)
    assert ("package/platform-tag-belied" in report.rules()) == is_belied
    shutil.rmtree(tmp_path / "site")


@pytest.mark.parametrize("build", CONDA)
def test_published_conda_package(build, downloads, stacks, cuobjdump, tmp_path):
    url = f"https://conda.anaconda.org/conda-forge/linux-64/{build}.conda"
    (package,) = downloads.once(
        build, ["curl", "-sSfLO", "--create-dirs", "--output-dir", build, url]
    ).iterdir()
    report = doctor.report("scan", package, "--gpu-arch", "H100")
    create = ["micromamba", "create", "-y", "-q", "--override-channels", "-c", "conda-forge"]
    env = {**stacks.installer_env, "CONDA_OVERRIDE_CUDA": "13.2"}
    output(*create, "-p", tmp_path / "env", "=".join(build.rsplit("-", 2)), env=env)
    assert_needs_agree(report, tmp_path / "env")
    assert report.rules("error") == []
    assert_files_agree(report, tmp_path / "env", cuobjdump)
    shutil.rmtree(tmp_path / "env")


def assert_works(*command, env):
    for arguments in ["check"], ["explain", "libm.so.6"], ["run", "--", "true"]:
        done = doctor.run([*command, *arguments], "/", env, timeout=600)
        assert done.returncode == 0 and not done.stderr, done.stdout + done.stderr
    failed = doctor.run([*command, "run", "--", "sh", "-c", "echo 'OMP: Error #15' >&2; exit 7"], "/", env)
    assert failed.returncode == 7 and "OpenMP" in failed.stderr, failed.stderr


def test_the_doctors_wheel(downloads, packaging_tools, tmp_path):
    need("micromamba")
    # It is made from the tarball, whose own test builds in the same directory.
    with downloads.lock("build-tarball"):
        wheel = output(REPOSITORY / "scripts/build-wheel").strip()
    assert re.search(
        r'"manylinux_2_(17|2[0-8])_x86_64"', output(packaging_tools / "auditwheel", "show", wheel)
    )
    user = tmp_path / "user"
    output(sys.executable, "-m", "venv", "--without-pip", user)
    env = {"HOME": str(tmp_path), "PATH": f"{user}/bin:/usr/bin:/bin", "VIRTUAL_ENV": str(user)}
    for runner in (
        [packaging_tools / "uvx", "--offline", "--from"],
        [packaging_tools / "pipx", "run", "--spec"],
    ):
        report = json.loads(doctor.run([*runner, wheel, "accel-doctor", "check", "--json"], "/", env).stdout)
        assert str(user) in json.dumps(report["pythons"])
    output(packaging_tools / "pip", "--python", user / "bin/python", "install", wheel)
    (user / "bin/python3").unlink()
    assert "has lost its Python" in " ".join(doctor.run([user / "bin/accel-doctor"], "/", env).stdout.split())
    del env["VIRTUAL_ENV"]
    assert_works(user / "bin/accel-doctor", env=env)
    scan = doctor.run([user / "bin/accel-doctor", "scan", wheel, "--glibc", "2.28"], "/", env)
    assert scan.returncode == 0 and "needs at least glibc" in scan.stdout, scan.stdout


def test_installing_from_git(packaging_tools, tmp_path):
    output(sys.executable, "-m", "venv", "--without-pip", tmp_path / "v")
    output(
        packaging_tools / "pip", "--python", tmp_path / "v/bin/python", "install", f"git+file://{REPOSITORY}"
    )
    assert_works(tmp_path / "v/bin/accel-doctor", env={})
