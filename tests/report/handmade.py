"""Writes dumps by hand, for what no real program would produce. Shares no code with mtrack."""

import struct

TABLES = (
    "process modules frames nodes rows sites categories rules labels threads gaps reallocs sizes "
    "points levels parts cost symbols"
).split()
NUMBERS = {
    "process": "image sequence pid parent_pid trigger status start_unix_ms elapsed_ms sample_bytes "
    "depth copies timing tick_ms resets own_malloc peak_bytes max_slack_bytes mapped_peak_bytes "
    "rss_bytes rss_peak_bytes rss_file_bytes allocator_used_bytes allocator_resident_bytes "
    "allocator_metadata_bytes",
    "modules": "role file_bytes file_mtime",
    "frames": "module address",
    "nodes": "distance frame cut",
    "rows": "node calls bytes category site thread kind frees live_blocks live_bytes at_peak_bytes "
    "temporary reallocs realloc_moved_bytes realloc_grown_bytes time_ns detail",
    "sites": "max_bytes",
    "categories": "live_bytes max_bytes recent_max_bytes avg_bytes",
    "rules": "matched",
    "labels": "",
    "threads": "tid threads ended allocs alloc_bytes live_bytes copies copy_bytes alloc_time_ns "
    "copy_time_ns",
    "gaps": "count",
    "reallocs": "count",
    "sizes": "kind bucket count",
    "points": "start_ms heap_bytes mapped_bytes rss_bytes",
    "levels": "point category bytes",
    "parts": "live_bytes max_bytes",
    "cost": "time_ns",
    "symbols": "frame line",
}
TEXTS = {
    "process": "name command allocator wrappers",
    "modules": "path build_id",
    "rules": "category glob",
    "symbols": "function file",
} | dict.fromkeys(["categories", "labels", "threads", "gaps", "reallocs", "parts"], "name")


def varint(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def checksum(total, data):
    whole = len(data) // 8 * 8
    for word in [*struct.unpack(f"<{whole // 8}Q", data[:whole]), *data[whole:], len(data)]:
        total = (total ^ word) * 0x9E3779B97F4A7C15 % 2**64
        total ^= total >> 32
    return total


def encode_row(table, row):
    numbers = [row.get(name, 0) for name in NUMBERS[table].split()]
    out = varint(2 ** len(numbers) - 1) + b"".join(map(varint, numbers))
    for name in TEXTS.get(table, "").split():
        text = row.get(name, b"")
        text = text.encode() if isinstance(text, str) else text
        out += varint(len(text)) + text
    return out


class Dump:
    def __init__(self, **process):
        self.tables = {name: [] for name in TABLES}
        usual = dict(image=1, pid=7, name="app", command="app", sample_bytes=1, depth=128, copies=1)
        self.add("process", **usual | process)
        self.module = self.add("modules", role=1, path="/nowhere/app", build_id=b"\1\2\3\4")
        self.frames = {}

    def add(self, table, **row):
        """Returns the reference to the new row."""
        self.tables[table].append(row)
        return len(self.tables[table])

    def frame(self, name):
        """A name is a function, (function, line), a list of inlined ones, or a bare address."""
        key = repr(name)
        if key not in self.frames:
            address = name if isinstance(name, int) else 0x1000 + len(self.frames)
            frame = self.frames[key] = self.add("frames", module=self.module, address=address)
            for one in name if isinstance(name, list) else [name]:
                function, line = one if isinstance(one, tuple) else (one, 1)
                if not isinstance(one, int):
                    self.add("symbols", frame=frame, function=function, file="app.c", line=line)
        return self.frames[key]

    def stack(self, *names, cut=0):
        """Innermost first. Returns the node."""
        node = self.add("nodes", cut=cut)
        for name in reversed(names):
            node = self.add("nodes", distance=1, frame=self.frame(name))
        return node

    def allocate(self, *names, size=100, cut=0, **row):
        usual = dict(calls=1, bytes=size, live_blocks=1, live_bytes=size, at_peak_bytes=size)
        self.add("rows", node=self.stack(*names, cut=cut), **usual | row)
        return self

    def write(self, path):
        records = [b"\x89MTRACK\n" + struct.pack("<I", 1)]
        for number, table in enumerate(TABLES, 1):
            body = b"".join(encode_row(table, row) for row in self.tables[table])
            texts = len(TEXTS.get(table, "").split())
            records.append(struct.pack("<HHI", number, texts, len(body)) + body)
        total = 0
        for record in records:
            total = checksum(total, record)
        path.write_bytes(b"".join(records) + struct.pack("<HHIQ", 0, 0, 8, total))
        return path
