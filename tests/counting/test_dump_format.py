"""A reader made from docs/dump-format.md alone agrees with mtrack-report."""

import io
import re
import struct

from scenarios import by_name, play
from support import ROOT, dumps

MANUAL = (ROOT / "docs/dump-format.md").read_text()
TABLE_LINE = r"^\| (\d+) \| (\w+).*?\|(.*)\|(.*)\|$"
TABLES = {
    int(number): (name, re.findall(r"`(\w+)`", numbers), re.findall(r"`(\w+)`", texts))
    for number, name, numbers, texts in re.findall(TABLE_LINE, MANUAL, re.M)
}


def varint(stream):
    (byte,) = stream.read(1)
    return byte if byte < 128 else byte - 128 + 128 * varint(stream)


def read(path):
    checksum = {}
    exec(re.search(r"```python(.*?)```", MANUAL, re.S)[1], checksum)
    file = io.BytesIO(path.read_bytes())
    head = file.read(12)
    assert head == b"\x89MTRACK\n\1\0\0\0"
    total = checksum["add"](0, head)
    tables = {name: [] for name, _, _ in TABLES.values()}
    while (head := file.read(8))[:2] != b"\0\0":
        kind, text_count, length = struct.unpack("<HHI", head)
        name, numbers, texts = TABLES[kind]
        body = io.BytesIO(file.read(length))
        total = checksum["add"](total, head + body.getvalue())
        while body.tell() < length:
            present = varint(body)
            assert present < 2 ** len(numbers) and text_count == len(texts)
            row = {key: varint(body) if present >> i & 1 else 0 for i, key in enumerate(numbers)}
            tables[name].append(row | {key: body.read(varint(body)) for key in texts})
    assert head + file.read() == struct.pack("<HHIQ", 0, 0, 8, total)
    return tables


def test_the_manual_is_enough_to_read_a_dump(tmp_path):
    result = play(tmp_path, "threads", "named", MTRACK_RUN=77)
    tables = read(dumps(result["folder"])[0])
    heap = [row for row in tables["rows"] if row["kind"] == 0]
    (process,) = tables["process"]

    assert (process["name"], process["run"]) == (b"threads", 77)
    assert process["peak_bytes"] == result["totals"]["peak_bytes"]
    assert sum(row["bytes"] for row in heap) == result["totals"]["alloc_bytes"]
    assert sum(row["temporary"] for row in heap) == result["totals"]["temporary"]
    assert by_name(tables["threads"])[b"writer"]["copy_bytes"] == 20000
