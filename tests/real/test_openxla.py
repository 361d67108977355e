"""Intel's OpenXLA plugin, without and with Intel's runtime wheels, against a real dlopen."""

from support import compiler
from support.python import dlopen, explain, mended
from support.tree import identities


def plugin(venv):
    return next(venv.glob("lib/*/site-packages/jax_plugins/*/pjrt_plugin_xpu.so"))


def test_without_the_runtime(openxla_alone):
    assert "cannot open shared object file" in dlopen(openxla_alone, plugin(openxla_alone)).stderr
    explain(plugin(openxla_alone)).only("loader/missing-library", "libsycl.so.8", "oneAPI 2025")


def test_with_the_runtime_off_the_path(openxla_with_runtime):
    path = plugin(openxla_with_runtime)
    assert dlopen(openxla_with_runtime, path).returncode
    explain(path).only("loader/library-off-path", openxla_with_runtime / "lib")
    assert dlopen(openxla_with_runtime, path, mended(path)).returncode == 0


def test_with_the_runtime_on_the_path(openxla_with_runtime, tmp_path):
    path, env = plugin(openxla_with_runtime), {"LD_LIBRARY_PATH": f"{openxla_with_runtime}/lib"}
    truth, report = dlopen(openxla_with_runtime, path, env), explain(path, env)
    assert truth.returncode == 0 and report.target["loads"] and not report.rules()
    # Python and the constructors open more, so the real list is the longer one.
    said = [library["path"] for library in report.target["libraries"] if library["via"] != "dlopen"]
    assert set(identities(said, tmp_path)) <= set(identities(truth.stdout.split(), tmp_path))


def test_a_host_without_libm_crashes_in_libimf(tree, openxla_with_runtime):
    tree.target, tree.host = plugin(openxla_with_runtime), compiler.program()
    tree.llp(str(openxla_with_runtime / "lib"))
    assert "for IFUNC symbol" in tree.real_load().complaint
    tree.explain().says("loader/resolver-not-ready", "libimf.so")


def test_on_the_wrong_oneapi_release(downloads, openxla_alone):
    old = downloads.venv(
        "sycl-2024", "--no-deps intel-sycl-rt==2024.2.1 onemkl-sycl-dft==2024.2.2 onemkl-sycl-blas==2024.2.2"
    )
    path, env = plugin(openxla_alone), {"LD_LIBRARY_PATH": f"{old}/lib"}
    assert dlopen(openxla_alone, path, env).returncode
    report = explain(path, env)
    assert report.rules()[0] == "loader/other-release"
    report.says("loader/other-release", "oneAPI 2025", "oneAPI 2024", "libsycl.so.7")


def test_another_releases_loader_under_the_wheels_libsycl(downloads, openxla_with_runtime):
    old = downloads.venv("ur-2025.0", "--no-deps intel-cmplr-lib-ur==2025.0.5")
    path, env = plugin(openxla_with_runtime), {"LD_LIBRARY_PATH": f"{old}/lib:{openxla_with_runtime}/lib"}
    assert "LIBUR_LOADER" in dlopen(openxla_with_runtime, path, env).stderr
    explain(path, env).only("loader/shadowed-library", "libur_loader.so.0", "intel-cmplr-lib-ur 2025.0.5")
    assert dlopen(openxla_with_runtime, path, mended(path, env)).returncode == 0
