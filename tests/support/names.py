"""Names and snippets that many fixtures share."""

import os

ORIGIN = "$ORIGIN"
LIB_A, LIB_B, LIB_X = "liba.so", "libb.so", "libx.so"
DEFINE_F, DEFINE_G = "int f(void){return 1;}", "int g(void){return 2;}"
CALL_F = "int f(void); int use(void){return f();}"


def odd_name(rng, forbidden=b"/"):
    pieces = [
        b"\x1b[31m",
        b"\xff",
        b"\xc2\x9b",
        b"\xe2\x80\xae",
        b"\\x41",
        b"\n",
        b"'",
        b'"',
        b"$(id)",
        b"`",
        b" ",
        b"{0}",
        b"%s",
        "é".encode(),
    ]
    name = b"".join(rng.choice([rng.choice(pieces), bytes([rng.randrange(1, 256)])]) for _ in range(8))
    return os.fsdecode(b"x" + bytes(byte for byte in name if byte not in forbidden))
