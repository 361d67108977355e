"""Intel's OpenXLA plugin, without and with Intel's runtime wheels, against a real dlopen."""

from support import compiler
from support.tree import identities


def aim_at_plugin(tree, venv):
    tree.target = next(venv.glob("lib/*/site-packages/jax_plugins/*/pjrt_plugin_xpu.so"))
    tree.host = compiler.program()


def test_without_the_runtime(tree, openxla_alone):
    aim_at_plugin(tree, openxla_alone)
    tree.assert_agrees().only("loader/missing-library", "libsycl.so.8", "libmkl_sycl_blas.so.5")


def test_with_the_runtime_off_the_path(tree, openxla_with_runtime):
    aim_at_plugin(tree, openxla_with_runtime)
    assert not tree.assert_agrees().target["loads"]


def test_a_host_without_libm_crashes_in_libimf(tree, openxla_with_runtime):
    aim_at_plugin(tree, openxla_with_runtime)
    tree.llp(str(openxla_with_runtime / "lib"))
    tree.assert_agrees().only("loader/resolver-not-ready", "libimf.so")


def test_with_the_runtime_on_the_path(tree, openxla_with_runtime):
    aim_at_plugin(tree, openxla_with_runtime)
    tree.hosted(flags="-lm")
    tree.llp(str(openxla_with_runtime / "lib"))
    truth, report = tree.real_load(timeout=60), tree.explain()
    assert truth.loads and report.target["loads"] and not report.rules(), truth.complaint
    # Its constructors open more, so the real list is the longer one.
    said = [library["path"] for library in report.target["libraries"] if library["via"] != "dlopen"]
    assert set(identities(said, tree.dir)) <= set(identities(truth.libraries, tree.dir))
