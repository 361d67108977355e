"""Just enough little-endian ELF64 to edit fixtures in place."""

import struct
from collections import namedtuple

PT_LOAD, PT_DYNAMIC = 1, 2
DT_NEEDED, DT_STRTAB, DT_SYMTAB, DT_RELA, DT_STRSZ, DT_SONAME, DT_RUNPATH = 1, 5, 6, 7, 10, 14, 29
DT_DEBUG, DT_VERNEED, DT_VERNEEDNUM = 21, 0x6FFFFFFE, 0x6FFFFFFF
Segment = namedtuple("Segment", "at type flags offset address physical size memory_size align")


class Elf:
    def __init__(self, path):
        self.path, self.data = path, bytearray(path.read_bytes())
        starts = [self.get("Q", 32) + 56 * i for i in range(self.get("H", 56))]
        self.segments = [Segment(at, *struct.unpack_from("<IIQQQQQQ", self.data, at)) for at in starts]

    def get(self, form, offset):
        return struct.unpack_from("<" + form, self.data, offset)[0]

    def put(self, form, offset, *values):
        struct.pack_into("<" + form, self.data, offset, *values)
        self.path.write_bytes(self.data)
        return self

    def segment(self, kind):
        return next(segment for segment in self.segments if segment.type == kind)

    def dyn(self, tag):
        """The file offset of the first dynamic entry with this tag."""
        table = self.segment(PT_DYNAMIC)
        return next(
            at for at in range(table.offset, table.offset + table.size, 16) if self.get("Q", at) == tag
        )

    def table(self, tag):
        """The file offset of the table that a dynamic entry points at."""
        address = self.get("Q", self.dyn(tag) + 8)
        loads = [s for s in self.segments if s.type == PT_LOAD and s.address <= address < s.address + s.size]
        return address - loads[0].address + loads[0].offset

    def drop_sections(self):
        self.data = self.data[: max(segment.offset + segment.size for segment in self.segments)]
        self.put("Q", 40, 0).put("HHH", 58, 0, 0, 0)
