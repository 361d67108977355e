"""Verdicts on embedded GPU code, from containers written by hand."""

import os
import random
import resource
import struct

import pytest

from support import doctor
from support.compiler import calls, defines, gcc
from support.containers import (
    bundle,
    compressed,
    cuda_source,
    fatbin,
    intel_archive,
    offload_binary,
    offload_binary_v2,
    sections,
    unreadable,
    verdicts,
    zebin,
)
from support.doctor import verified
from support.gpus import Node, mock
from support.names import ORIGIN

H200 = ["--gpu-arch", "sm_90", "--cuda-driver", "580.178.04"]
SYCL = "__CLANG_OFFLOAD_BUNDLE__sycl-spir64"


def judge(tree, source, *args, **options):
    tree.plugin(source, **options)
    return tree.explain(*args)


@pytest.mark.parametrize(
    ("targets", "gpu", "result"),
    [
        ("sm_90", "sm_90", "native"), ("sm_90a", "sm_90", "native"), ("sm_80", "sm_86", "native"), ("sm_86", "sm_80", "none"),
        ("sm_80", "sm_90", "none"), ("sm_100", "sm_90", "none"), ("sm_50 compute_50", "sm_90", "jit"), ("compute_90a", "sm_90", "jit"),
        ("compute_90a", "sm_100", "none"), ("sm_80 compute_100", "sm_90", "none"), ("sm_100a", "sm_103", "none"),
        ("sm_100f", "sm_103", "native"), ("compute_100f", "sm_120", "none"), ("sm_120 compute_120", "sm_130", "jit"),
        ("sm_87", "sm_89", "none"), ("sm_87 compute_87", "sm_89", "jit"), ("sm_87", "sm_87", "native"), ("sm_72", "sm_75", "none"),
        ("sm_70", "sm_72", "none"), ("sm_52", "sm_53", "none"), ("sm_100", "sm_101", "none"), ("sm_101", "sm_103", "none"),
        ("sm_101", "sm_110", "native"), ("sm_80 compute_80", "sm_87", "jit"), ("sm_120", "sm_121", "native"), ("sm_100f", "sm_107", "native"),
    ],
)  # fmt: skip
def test_what_runs_where(tree, targets, gpu, result):
    report = judge(tree, cuda_source(fatbin(*targets.split())), "--gpu-arch", gpu, "--cuda-driver", "580")
    assert verdicts(report) == {gpu: result} and report.target["device_code"][0]["targets"] == targets.split()
    assert report.rules("error", "warning", "note") == {
        "none": ["device-code/no-code"],
        "jit": ["device-code/jit-only"],
    }.get(result, [])


@pytest.mark.parametrize(("driver", "result"), [("12.6", "none"), ("13.2", "native"), (None, "unknown")])
def test_orin_runs_the_cubins_of_its_major_with_a_recent_driver(tree, driver, result):
    stated = ["--cuda-driver", driver] if driver else []
    report = judge(tree, cuda_source(fatbin("sm_86")), "--gpu-arch", "Orin", *stated)
    assert verdicts(report) == {"sm_87": result}
    assert ("--cuda-driver gives it" in str(report["not_checked"])) == (not driver)


def test_the_flags_to_rebuild_with(tree):
    flags = (
        "-gencode arch=compute_90,code=sm_90",
        "-DCMAKE_CUDA_ARCHITECTURES=90",
        "TORCH_CUDA_ARCH_LIST=9.0",
        "-DKokkos_ARCH_HOPPER90=ON",
    )
    judge(tree, cuda_source(fatbin("sm_80")), *H200).only("device-code/no-code", *flags)


@pytest.mark.parametrize(
    ("minor", "driver", "result"),
    [
        (2, "580.178.04", "none"), (2, "13.1", "none"), (2, "13.2", "jit"), (3, "595.45.04", "none"), (3, "13.3", "jit"),
        (4, "610.57.04", "none"), (4, "R615", "jit"), (5, "13.4.1", "none"), (5, "13.5", "jit"), (6, "620.70.06", "none"),
        (5, "700.1", "jit"), (6, "700.1", "unknown"), (5, "13.9", "jit"), (6, "14.0", "unknown"),
    ],
)  # fmt: skip
def test_ptx_against_the_driver(tree, minor, driver, result):
    source = cuda_source(fatbin("compute_80", isa=(9, minor)))
    report = judge(tree, source, "--gpu-arch", "H200", "--cuda-driver", driver)
    assert verdicts(report) == {"sm_90": result}
    assert report.rules() == (["device-code/ptx-too-new"] if result == "none" else [])
    assert (report["summary"]["verdict"] == "incomplete") == (result == "unknown")
    assert ("cuda_releases as of 20" in str(report["not_checked"])) == (result == "unknown")


@pytest.mark.parametrize("how", [{"needs": ["libcudart.so.13"], "runpath": ORIGIN}, {}])
def test_a_runtime_that_the_driver_is_too_old_for(tree, how):
    tree.lib("libcudart.so.13")
    source = cuda_source(fatbin("sm_90", cubin_format=7 if how else 8))
    judge(tree, source, "--gpu-arch", "90", "--cuda-driver", "570.124.06", **how).only(
        "device-code/runtime-too-new", "CUDA 13", "580.65.06"
    )
    assert not tree.explain(*H200)["findings"]


@pytest.mark.parametrize(
    ("name", "targets", "rule"),
    [
        ("CUDA_DISABLE_PTX_JIT", "compute_80", "device-code/jit-disabled"),
        ("CUDA_FORCE_PTX_JIT", "sm_90", "device-code/jit-forced"),
    ],
)
def test_the_jit_switches(tree, name, targets, rule):
    tree.setenv(**{name: "1"})
    assert verified(judge(tree, cuda_source(fatbin(targets)), *H200).only(rule)) == [f"unset {name}"]
    assert not judge(tree, cuda_source(fatbin("sm_90", "compute_90")), *H200).rules()


@pytest.mark.parametrize(
    ("name", "other", "warns"),
    [("libk.so", "sm_80", True), ("libk.so", "sm_100a", False), ("libcublasLt.so.13", "sm_80", False)],
)
def test_some_modules(tree, name, other, warns):
    report = judge(
        tree,
        cuda_source(fatbin("sm_90"), fatbin(), bytes(24), fatbin(other), fatbin("sm_90")),
        *H200,
        rel=name,
    )
    assert verdicts(report) == {"sm_90": "partial"} and bool(report.rules()) == warns
    assert not warns or report.only("device-code/some-modules", "1 of the 3")
    assert ("partial" in tree.run("explain", f"./{name}", *H200).stdout) == warns


def test_relocatable_code_falls_back_on_its_ptx_but_not_the_device_runtimes(tree):
    runtime = fatbin("sm_80", "sm_90", "compute_75")
    for ptx, result in (["compute_80"], "jit"), ([], "none"):
        source = sections({".nv_fatbin": fatbin("sm_80"), "__nv_relfatbin": runtime + fatbin("sm_80", *ptx)})
        assert verdicts(judge(tree, source, *H200)) == {"sm_90": result}


def test_dependencies_are_read_only_with_a_gpu_to_judge_for(tree):
    tree.lib("libk.so", cuda_source(fatbin("sm_80")))
    assert not judge(tree, "", "--no-probes", needs=["libk.so"], runpath=ORIGIN).target["device_code"]
    tree.explain(*H200).only("device-code/no-code", "libk.so")


def test_a_vendor_library_that_may_go_unused(tree):
    tree.lib("libcusparseLt.so.0", cuda_source(fatbin("sm_100")))
    judge(tree, cuda_source(fatbin("sm_90")), *H200, needs=["libcusparseLt.so.0"], runpath=ORIGIN).only(
        "device-code/no-code-for-some"
    )


def test_objects_and_archives(tree):
    objects = [
        tree.copy(gcc(cuda_source(fatbin(target)), "-c"), f"{target}.o") for target in ("sm_90", "sm_80")
    ]
    assert doctor.run(["ar", "rc", "libk.a", *objects], tree.dir).returncode == 0
    assert verdicts(tree.report("explain", objects[0], *H200)) == {"sm_90": "native"}
    report = tree.report("explain", "libk.a", *H200)
    assert verdicts(report) == {"sm_90": "partial"} and report.target["loads"] is None
    os.truncate(tree.at("libk.a"), tree.at("libk.a").stat().st_size - 300)
    unreadable(tree, "libk.a", *H200).says("device-code/unreadable")


def test_an_archive_cut_inside_a_member_that_is_no_object(tree):
    tree.text("notes.txt", "x" * 1000)
    assert doctor.run(["ar", "rc", "libk.a", "notes.txt"], tree.dir).returncode == 0
    os.truncate(tree.at("libk.a"), 500)
    unreadable(tree, "libk.a", *H200).says("device-code/unreadable", "cut short")


def test_an_archive_in_bsds_format_is_not_taken_for_one_without_code(tree):
    body = b"k.o\0" + gcc(cuda_source(fatbin("sm_80")), "-c").read_bytes()
    header = f"{'#1/4':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(body):<10}`\n"
    tree.at("libk.a").write_bytes(b"!<arch>\n" + header.encode() + body + b"\n" * (len(body) % 2))
    assert doctor.run(["ar", "t", "libk.a"], tree.dir).stdout == "k.o\n"
    unreadable(tree, "libk.a", *H200).says("device-code/unreadable", "BSD")


def test_visible_gpus_are_judged_and_other_vendors_left_alone(tree):
    mock(tree, "cuda", "hsa", "level_zero")
    tree.setenv(MOCK_FAULT="crash", MOCK_CALL="hsa_init")
    report = judge(tree, cuda_source(fatbin("sm_90")))
    assert verdicts(report) == {"sm_90": "native"} and not report["findings"]
    assert [entry["runtime"] for entry in report["runtimes"]] == ["cuda"]
    assert "plugin.so  native  sm_90" in tree.run(*tree.explain_args()).stdout


@pytest.mark.parametrize("seed", range(12))
def test_a_large_file_that_is_read_on_a_thread_gets_the_same_report(tree, seed):
    rng = random.Random(seed)

    def units():
        payloads = [b"payload!", b"\x7fELF".ljust(1024), b"kernels!" * 1100]
        targets = [["sm_80"], ["sm_90"], ["sm_80", "compute_80"], ["sm_75", "sm_90"]]
        return b"".join(
            fatbin(*rng.choice(targets), payload=rng.choice(payloads)) for _ in range(rng.randrange(4))
        )

    contents = {".nv_fatbin": units(), "__nv_relfatbin": units(), SYCL: rng.choice([b"", b"spirv"])}
    assert_same_on_a_thread(tree, {name: data for name, data in contents.items() if data})


def test_a_large_files_vendor_may_show_only_in_its_last_relocatable_unit(tree):
    empty = fatbin("sm_80", payload=b"\x7fELF".ljust(1024))
    relocatable = fatbin("sm_75", payload=b"runtime!" * 1100) + fatbin("sm_80", "compute_80")
    report = assert_same_on_a_thread(tree, {".nv_fatbin": empty, "__nv_relfatbin": relocatable})
    assert verdicts(report) == {"sm_90": "jit"}


def assert_same_on_a_thread(tree, contents):
    mock(tree, "cuda", "hsa", "level_zero")
    tree.plugin(sections(contents) + "int padded;")
    os.truncate(tree.dir / "plugin.so", 32 << 20)
    threaded, alone = tree.explain("--jobs", "4"), tree.explain("--jobs", "1")
    for part in "targets", "findings", "runtimes", "not_checked":
        assert threaded[part] == alone[part]
    return threaded


def test_another_vendor_counts_only_when_nothing_else_was_asked_for(tree):
    assert not judge(tree, cuda_source(fatbin("sm_90")), "--gpu-arch", "sm_90,gfx942,pvc").rules()
    tree.explain("--gpu-arch", "MI300X").only("device-code/no-code", "hipcc --offload-arch=gfx942")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sm_90 9.0;90,H100", ["sm_90"]),
        ("7.5;8.6+PTX 90a-real", ["sm_75", "sm_86", "sm_90"]),
        ("NVIDIA GeForce RTX 4090, NVIDIA A100-SXM4-80GB", ["sm_89", "sm_80"]),
        ("mi300x gfx90a:xnack+ PVC", ["gfx942", "gfx90a:xnack+", "pvc"]),
    ],
)
def test_what_people_type(tree, typed, meant):
    source = sections(
        {".nv_fatbin": fatbin("sm_90"), ".hip_fatbin": bundle("gfx942"), SYCL: b"\x03\x02\x23\x07"}
    )
    assert list(verdicts(judge(tree, source, "--gpu-arch", typed))) == meant


@pytest.mark.parametrize(
    "args",
    [["--gpu-arch", word] for word in ("sm_9", "H1000", "gfx", "9.00", "nvidia", "gfx90a:fast+")]
    + [["--cuda-driver", word] for word in ("latest", "8.0", "12.10", "13")],
)
def test_the_rest_is_refused_by_name(tree, args):
    done = tree.run("explain", tree.plugin(), *args)
    assert done.returncode == 2 and f"'{args[1]}'" in done.stderr


@pytest.mark.parametrize(
    ("target", "gpu", "result"),
    [
        ("gfx90a", "gfx90a:xnack+", "native"), ("gfx90a:xnack+", "gfx90a:xnack-", "none"), ("gfx90a:sramecc+:xnack-", "gfx90a", "native"),
        ("gfx90a", "gfx942", "none"), ("gfx11-generic", "gfx1151", "native"), ("gfx9-generic", "gfx90a", "none"),
        ("gfx12-generic", "gfx1299", "unknown"), ("gfx14-generic", "gfx1201", "unknown"), ("amdgcnspirv", "gfx942", "jit"),
        ("gfx11-generic", "gfx1154", "native"), ("gfx11-generic", "gfx1170", "none"), ("gfx11-7-generic", "gfx1172", "native"),
        ("gfx12-generic", "gfx1250", "none"), ("gfx12-5-generic", "gfx1251", "native"), ("gfx13-generic", "gfx1310", "native"),
    ],
)  # fmt: skip
def test_amd_targets(tree, target, gpu, result):
    assert verdicts(judge(tree, sections({".hip_fatbin": bundle(target)}), "--gpu-arch", gpu)) == {
        gpu: result
    }


@pytest.mark.parametrize("method", [0, 1])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_compressed_and_concatenated_bundles(tree, version, method):
    parts = [
        compressed(bundle("gfx942", "gfx1030"), version, method),
        compressed(bundle("gfx1030"), version, method),
    ]
    report = judge(
        tree,
        sections({".hip_fatbin": bundle("gfx942") + bytes(99) + parts[0] + bytes(5) + parts[1]}),
        "--gpu-arch",
        "gfx942",
    )
    report.only("device-code/some-modules", "1 of the 3")


@pytest.mark.parametrize(
    ("gpu", "built", "fixes"),
    [
        ("gfx1032", "gfx1030", ["export HSA_OVERRIDE_GFX_VERSION=10.3.0"]),
        ("gfx1103", "gfx1100", []),
        ("gfx1032", "gfx900", []),
    ],
)
def test_an_override_is_advised_only_where_it_is_safe(tree, gpu, built, fixes):
    finding = judge(tree, sections({".hip_fatbin": bundle(built)}), "--gpu-arch", gpu).only(
        "device-code/no-code"
    )
    assert verified(finding) == fixes and ("HSA_OVERRIDE" in str(finding)) == bool(fixes)


def test_an_integrated_gpu_beside_the_card_only_warns(tree):
    Node(tree).amd(110000, 100306)
    tree.plugin(sections({".hip_fatbin": bundle("gfx1100")}))
    report = tree.explain("--sysroot", tree.dir)
    assert verdicts(report) == {"gfx1100": "native", "gfx1036": "none"}
    report.only("device-code/no-code-for-some")


@pytest.mark.parametrize(
    ("section", "data", "result"),
    [
        ("", b"\x28\xb5\x2f\xfd", "jit"),
        ("_gen", intel_archive("pad_0", "64.12.60.7"), "native"),
        ("_gen", intel_archive("64.12.55.8"), "none"),
        ("_gen", intel_archive("64.12.55.8", "generic_ir"), "jit"),
        ("_gen", intel_archive("64.99.1.0"), "unknown"),
    ],
    ids=range(5),
)
def test_sycl_images(tree, section, data, result):
    assert verdicts(judge(tree, sections({SYCL + section: data}), "--gpu-arch", "pvc")) == {"pvc": result}


@pytest.mark.parametrize(
    ("image", "gpu", "result"),
    [
        ("20.1.0", "LunarLake", "native"), ("bmg", "Arc Pro B70", "native"), ("20.2.0", "B580", "none"), ("20.4.4", "B580", "none"),
        ("12.56.5", "A770", "none"), ("12.56.5", "A380", "native"), ("12.55.8", "A380", "native"), ("12.57.0", "A380", "none"),
        ("12.70.4", "mtl-h", "native"), ("12.71.4", "mtl-u", "none"), ("12.70.4", "arl-h", "none"), ("12.74.4", "arl", "native"),
        ("30.0.4", "wcl", "native"), ("30.1.0", "ptl", "none"), ("30.0.4", "nvl-p", "none"), ("35.11.0", "cri", "native"),
        ("12.61.7", "pvc", "none"), ("12.60.3", "pvc", "unknown"), ("12.60.3", "bmg", "none"),
    ],
)  # fmt: skip
def test_intel_images_run_on_their_chip_and_compatible_ones(tree, image, gpu, result):
    report = judge(tree, sections({f"{SYCL}_gen": intel_archive(f"64.{image}")}), "--gpu-arch", gpu)
    assert list(verdicts(report).values()) == [result]


@pytest.mark.parametrize(("spirv", "elsewhere"), [(False, "none"), (True, "unknown")])
def test_an_intel_image_that_the_driver_may_rebuild(tree, spirv, elsewhere):
    report = judge(tree, sections({f"{SYCL}_gen": zebin((12, 60, 7), spirv)}), "--gpu-arch", "pvc,bmg")
    assert verdicts(report) == {"pvc": "native", "bmg": elsewhere}


@pytest.mark.parametrize("section", [f"{SYCL}_gen", "spir64_gen"])
def test_sycl_images_for_each_device_in_one_section(tree, section):
    first, second = intel_archive("64.12.55.8"), intel_archive("64.12.60.7")
    source = f'__asm__(".section {section},\\"a\\"\\n.balign 8\\nstart:\\n.text");'
    source += sections({section: first + second})
    table = f"start, {len(first)}, start + {len(first)}, {len(second)}"
    source += f'__asm__(".section .tgtimg,\\"aw\\"\\n.quad {table}\\n.text");'
    tree.exe(src=source, flags="-no-pie")
    report = tree.explain("--gpu-arch", "dg2,pvc,dg1")
    assert verdicts(report) == {"dg2": "native", "pvc": "native", "dg1": "none"}


def test_offload_that_falls_back_to_the_host(tree):
    source = sections(
        {
            ".llvm.offloading": offload_binary("nvptx64-nvidia-cuda", "sm_80")
            + offload_binary("amdgcn-amd-amdhsa", "gfx90a")
        }
    )
    judge(tree, source, *H200).only("device-code/offload-wrong-gpu", "host CPU", "--offload-arch=sm_90")
    assert not tree.explain("--gpu-arch", "A100 MI250")["findings"]
    Node(tree)
    assert tree.explain("--sysroot", tree.dir).rules("note") == ["device-code/offload-without-gpu"]


AMD, NVPTX = "amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"


def test_offload_binaries_with_several_entries(tree):
    several = offload_binary_v2((1, "", ""), (1, AMD, "gfx942"), (1, NVPTX, "sm_80"))
    source = sections({".llvm.offloading": several + offload_binary(AMD, "gfx90a")})
    report = judge(tree, source, "--gpu-arch", "MI300X,MI250,A100,H100")
    assert verdicts(report) == {"gfx942": "native", "gfx90a": "native", "sm_80": "native", "sm_90": "none"}
    report.only("device-code/offload-wrong-gpu")


@pytest.mark.parametrize(
    ("entry", "model", "gpu"), [((4, AMD, "gfx942"), "hip", "MI250"), ((2, NVPTX, "sm_80"), "cuda", "H100")]
)
def test_relocatable_code_in_an_offload_binary_is_not_openmp(tree, entry, model, gpu):
    report = judge(tree, sections({".llvm.offloading": offload_binary_v2(entry)}), "--gpu-arch", gpu)
    assert report.target["device_code"][0]["models"] == [model]
    report.only("device-code/no-code")


@pytest.mark.parametrize(
    ("machine", "target"), [(0x49, "gfx1250"), (0x58, "gfx1153"), (0x5D, "gfx1170"), (0x63, "gfx13-generic")]
)
def test_bare_amd_images(tree, machine, target):
    image = struct.pack("<16sHH28xIH10x", b"\x7fELF\x02\x01\x01\x40", 3, 224, machine, 64)
    tree.lib("libomptarget.so", defines("__tgt_register_lib"))
    source = calls("__tgt_register_lib") + sections({".rodata": image})
    report = judge(tree, source, "--no-probes", needs=["libomptarget.so"], runpath=ORIGIN)
    assert report.target["device_code"][0]["targets"] == [target]


def test_gcc_target_regions_without_an_image(tree):
    tree.lib("libgomp.so.1", defines("GOMP_target_ext"))
    judge(tree, calls("GOMP_target_ext"), needs=["libgomp.so.1"], runpath=ORIGIN).only(
        "device-code/offload-without-image"
    )


@pytest.mark.parametrize(
    ("gpu", "warns"), [("sm_70", False), ("sm_80", True), ("sm_50", True), ("gfx90a", False)]
)
def test_kokkos(tree, gpu, warns):
    tree.text(
        "k/include/KokkosCore_config.h",
        "#define KOKKOS_VERSION 30701\r\n/* #undef KOKKOS_ARCH_AMPERE80 */\r\n#define KOKKOS_ARCH_VOLTA70\r\n",
    )
    tree.lib("k/lib/libkokkoscore.so.3")
    tree.setenv(CMAKE_PREFIX_PATH="%k")
    for report in (
        tree.check("--gpu-arch", gpu),
        judge(tree, "", "--gpu-arch", gpu, needs=["libkokkoscore.so.3"], runpath="$ORIGIN/k/lib"),
    ):
        assert report.rules() == ["device-code/kokkos-architecture"] * warns


def test_a_site_names_its_own_kokkos_variable(tree):
    tree.text("k/include/KokkosCore_config.h", "#define KOKKOS_ARCH_VOLTA70\n")
    tree.text("site/rows.json", '{"table": "kokkos_variables", "rows": [{"variable": "SITE_KOKKOS"}]}')
    tree.setenv(SITE_KOKKOS="%k")
    assert not tree.check("--gpu-arch", "H100").rules()
    tree.check("--gpu-arch", "H100", "--rules", "site").only("device-code/kokkos-architecture", "VOLTA70")


@pytest.mark.parametrize(
    ("option", "fits", "other"), [("BLACKWELL121", "GB10", "5090"), ("INTEL_DG2", "A770 A380", "pvc")]
)
def test_kokkos_options(tree, option, fits, other):
    tree.text("k/include/KokkosCore_config.h", f"#define KOKKOS_ARCH_{option}\n")
    tree.setenv(CMAKE_PREFIX_PATH="%k")
    assert not tree.check("--gpu-arch", fits).rules()
    tree.check("--gpu-arch", other).only("device-code/kokkos-architecture", option)


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("rocblas", "device-code/kernel-data-missing"),
        ("hipblaslt", "device-code/optional-kernel-data-missing"),
    ],
)
def test_kernel_files(tree, name, rule):
    tree.lib(f"lib/lib{name}.so.4")
    tree.text(f"lib/{name}/library/TensileLibrary_lazy_gfx90a.dat")
    judge(tree, "", "--gpu-arch", "gfx906", needs=[f"lib{name}.so.4"], runpath="$ORIGIN/lib").only(
        rule, "gfx90a"
    )
    assert not tree.explain("--gpu-arch", "gfx90a").rules()


BOMB = compressed(bytes(1 << 26), 3, 0)
BROKEN = {
    "cut container": {".nv_fatbin": fatbin("sm_90")[:-9]},
    "huge entry": {".nv_fatbin": fatbin("sm_90")[:24] + struct.pack("<Q", 2**64 - 8) + fatbin("sm_90")[32:]},
    "junk": {".nv_fatbin": fatbin("sm_80") + b"junk" * 8},
    "endless bundle": {
        ".hip_fatbin": bundle("gfx942")[:24] + struct.pack("<Q", 2**63) + bundle("gfx942")[32:]
    },
    "bomb": {".hip_fatbin": BOMB},
    "future version": {".hip_fatbin": b"CCOB\x09\0" + BOMB[6:64]},
    "cut offload binary": {".llvm.offloading": offload_binary("nvptx64-nvidia-cuda", "sm_90")[:60]},
    "endless offload binary": {
        ".llvm.offloading": b"\x10\xff\x10\xad" + struct.pack("<IQQQ", 2, 32, 32, 2**61)
    },
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_container_is_unreadable(tree, name):
    tree.plugin(sections(BROKEN[name]))
    capped = None if doctor.SANITIZED else lambda: resource.setrlimit(resource.RLIMIT_AS, (48 << 20,) * 2)
    unreadable(tree, tree.target, *H200, preexec_fn=capped).only("device-code/unreadable")


@pytest.mark.parametrize("seed", range(4))
def test_random_damage_gets_an_answer(tree, seed):
    rng = random.Random(seed)
    parts = {
        ".nv_fatbin": fatbin("sm_90", "compute_90") * 2,
        ".hip_fatbin": compressed(bundle("gfx90a"), 2, 0) + bundle("gfx942:xnack+"),
        ".llvm.offloading": offload_binary("nvptx64", "sm_90"),
        SYCL + "_gen": intel_archive("64.pvc"),
    }
    whole = tree.plugin(sections(parts)).read_bytes()
    spans = [(whole.index(data), min(len(data), 400)) for data in parts.values()] + [
        (len(whole) - 1200, 1200)
    ]
    for number in range(300):
        data = bytearray(whole)
        for start, length in rng.sample(spans, 2):
            data[start + rng.randrange(length)] = rng.choice([0, 0xFF, 0x3A, rng.randrange(256)])
        tree.at(f"d/{number}.so").write_bytes(data)
    report = unreadable(tree, *sorted(tree.dir.glob("d/*.so")), "--gpu-arch", "sm_90,gfx942,pvc")
    assert len(report["targets"]) == 300 and "device-code/unreadable" in report.rules()
