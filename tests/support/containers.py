"""GPU code containers, written by hand so that the tests need no toolkit."""

import json
import re
import struct
import subprocess
import zlib

from . import compiler, doctor


def fatbin(*targets, isa=(8, 0), cubin_format=7, payload=b"payload!"):
    """One translation unit, for targets such as sm_90a and compute_80."""
    entries = b""
    for target in targets:
        kind, number, suffix = re.fullmatch(r"([a-z]+)_(\d+)([af]?)", target).groups()
        major, minor = isa if kind == "compute" else (1, cubin_format)
        flags = {"": 0, "a": 0x100000, "f": 0x200000}[suffix]
        entries += (
            struct.pack(
                "<HHIQ8xHHI8xQ16x",
                {"compute": 1, "sm": 2}[kind],
                0x101,
                64,
                len(payload),
                minor,
                major,
                int(number),
                flags,
            )
            + payload
        )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def bundle(*targets):
    ids = [
        b"host-x86_64-unknown-linux--",
        *(
            f"hip-spirv64-amd-amdhsa--{t}".encode()
            if "spirv" in t
            else f"hipv4-amdgcn-amd-amdhsa--{t}".encode()
            for t in targets
        ),
    ]
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids))
    head += b"".join(struct.pack("<QQQ", 4096, 8, len(name)) + name for name in ids)
    return head.ljust(4096, b"\0") + b"payload!"


def compressed(plain, version, method):
    compiler.need(*["zstd"] * method)
    packed = subprocess.check_output(["zstd", "-qc"], input=plain) if method else zlib.compress(plain)
    sizes = {
        1: struct.pack("<I", len(plain)),
        2: struct.pack("<II", 24 + len(packed), len(plain)),
        3: struct.pack("<QQ", 32 + len(packed), len(plain)),
    }
    return b"CCOB" + struct.pack("<HH", version, method) + sizes[version] + bytes(8) + packed


def offload_binary(triple, arch):
    strings = f"triple\0{triple}\0arch\0{arch}\0".encode()
    starts = [104, 111, 112 + len(triple), 117 + len(triple)]
    body = struct.pack("<HHIQQQQ4Q", 1, 1, 0, 72, 2, 0, 0, *starts) + strings
    body += bytes(-len(body) % 8)
    return b"\x10\xff\x10\xad" + struct.pack("<IQQQ", 1, 32 + len(body), 32, 40) + body


def offload_binary_v2(*entries):
    """Each entry is (producer, triple, arch); without a triple it is one of metadata alone."""
    pairs_at = 32 + 40 * len(entries)
    strings_at = pairs_at + 48 * len(entries)
    heads, pairs, strings = b"", b"", b""
    for producer, triple, arch in entries:
        heads += struct.pack("<HHIQQQQ", 1, producer, not triple, pairs_at + len(pairs), 2, 0, 0)
        for key, value in ("arch", arch), ("triple", triple):
            start = strings_at + len(strings)
            pairs += struct.pack("<QQQ", start, start + len(key) + 1, len(value))
            # Only its size ends a value.
            strings += f"{key}\0{value}".encode()
    body = heads + pairs + strings + bytes(-len(strings) % 8)
    return b"\x10\xff\x10\xad" + struct.pack("<IQQQ", 2, 32 + len(body), 32, len(entries)) + body


def msgpack(value):
    if isinstance(value, int):
        return struct.pack(">BI", 0xCE, value)
    if isinstance(value, str):
        head = bytes([0xA0 + len(value)]) if len(value) < 32 else struct.pack(">BH", 0xDA, len(value))
        return head + value.encode()
    if isinstance(value, list):
        return bytes([0x90 + len(value)]) + b"".join(map(msgpack, value))
    return struct.pack(">BH", 0xDE, len(value)) + b"".join(msgpack(k) + msgpack(v) for k, v in value.items())


def kpack_reference(name, *paths):
    return msgpack({"kpack_search_paths": list(paths), "kernel_name": name})


def kpack(units):
    """An archive with the targets of each unit, as in {"lib/libk.so#0": ["gfx942"]}."""
    toc = {unit: {t: {"type": "hsaco", "ordinal": 0} for t in targets} for unit, targets in units.items()}
    arches = sorted({target for targets in units.values() for target in targets})
    index = msgpack({"format_version": 1, "gfx_arches": arches, "toc": toc, "compression_scheme": "none"})
    return struct.pack("<4sIQ", b"KPAK", 1, 64).ljust(64, b"\0") + index


def zebin(version, spirv):
    """An Intel image for one device, such as (12, 60, 7)."""
    packed = version[0] << 22 | version[1] << 14 | version[2]
    header = struct.pack("<16s24xQ12xHH", b"\x7fELF\x02\x01\x01", 64, 1, 0)
    section = struct.pack("<II56x", 0, 0xFF000009 if spirv else 1)
    return header + section + struct.pack("<III8sI", 8, 4, 6, b"IntelGT", packed)


def intel_archive(*names):
    return b"!<arch>\n" + b"".join(
        f"{name + '/':<16}{0:<12}{0:<6}{0:<6}{644:<8}{2:<10}`\nxx".encode() for name in names
    )


def sections(contents):
    """C source that puts bytes in named sections."""
    source = ""
    for name, data in contents.items():
        path = compiler.cached_path(data)
        path.write_bytes(data)
        source += f'__asm__(".section \\"{name}\\",\\"a\\"\\n.balign 8\\n.incbin \\"{path}\\"\\n.text");'
    return source


def cuda_source(*units):
    return sections({".nv_fatbin": b"".join(units)})


def verdicts(report, index=0):
    return {verdict["gpu"]: verdict["result"] for verdict in report.target["device_code"][index]["verdicts"]}


def unreadable(tree, *args, **options):
    """The report on operands whose GPU code cannot be read, which fails the run."""
    done = tree.run("explain", *args, "--json", **options)
    report = doctor.Report(json.loads(done.stdout.encode()))
    assert done.returncode == 2 and report["summary"]["verdict"] == "incomplete"
    return report
