"""What the real Open MPI 5 makes of its environment."""

import pytest

from support import toolkits
from support.toolkits import shell


@pytest.fixture
def open_mpi(downloads, tree):
    prefix = downloads.conda("openmpi", "openmpi=5 ucx")
    tree.setenv(PATH=f"{prefix}/bin:/usr/bin:/bin", OMPI_CC="gcc")
    tree.text("a.c", "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n")


def test_it_needs_a_home(tree, open_mpi):
    tree.setenv(CC="mpicc")
    assert shell(tree, "mpicc a.c").returncode
    tree.check().only("mpi/home-unset")
    assert not shell(tree, "mpicc a.c", tree.mended_env("check")).returncode


@pytest.mark.parametrize("selection", ["null", "^cuda"])
def test_a_selection_keeps_the_cuda_component_out(tree, open_mpi, selection):
    tree.link("stub/libcuda.so.1", toolkits.real_cuda() / "lib64/stubs/libcuda.so")
    tree.text(".openmpi/mca-params.conf", f"accelerator = {selection}\nopal_cuda_support = 1\n")
    tree.setenv(HOME="%")
    run = "OMPI_MCA_accelerator_base_verbose=100 LD_LIBRARY_PATH=stub ./a.out"
    assert "loaded component cuda" not in shell(tree, f"mpicc a.c && {run}").stderr
    tree.check("--gpu-arch", "H100").only("mpi/gpu-support-off", "mca-params.conf:1")
    mended = tree.mended_env("check", "--gpu-arch", "H100")
    assert "loaded component cuda" in shell(tree, run, mended).stderr
    assert not shell(tree, "./a.out", mended).returncode
