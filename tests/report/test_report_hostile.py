"""Any bytes in a name stay text, and no dump that parses crashes or hangs the report."""

import json
import random
import re

import pytest
from handmade import NUMBERS, TEXTS, Dump
from reporting import FORMATS, text
from support import REPORT, report, run

NASTY = b'a\x1b[2J\n\r"\\|`<script>;*x*[l](u)\xff\xc2\x9b\xe2\x80\xae\xc3\xa9\x00z'
REFERENCES = dict(
    module="modules",
    frame="frames",
    node="nodes",
    category="categories",
    site="sites",
    thread="threads",
    point="points",
)


def full_dump(name):
    dump = Dump(name=name, command=name, allocator=name, peak_bytes=100)
    dump.tables["modules"][0]["path"] = name
    dump.allocate(
        name,
        0x10,
        category=dump.add("categories", name=name, max_bytes=100),
        thread=dump.add("threads", name=name, tid=7),
        site=dump.add("sites", max_bytes=100),
    )
    dump.allocate("main", kind=1, detail=dump.add("labels", name=name))
    dump.allocate(name, kind=4).allocate("main", kind=2).allocate("main", kind=3)
    dump.tables["symbols"][0]["file"] = name
    for table in "gaps", "reallocs", "parts":
        dump.add(table, name=name, count=1)
    dump.add("rules", category=name, glob=name)
    for start in range(3):
        dump.add("levels", point=dump.add("points", start_ms=start), category=1, bytes=5)
    dump.add("sizes", bucket=64, count=1)
    dump.add("cost")
    return dump


@pytest.fixture
def nasty(tmp_path):
    return full_dump(NASTY).write(tmp_path / "a.mtrack")


@pytest.mark.parametrize("name", ["text", "markdown", "collapsed", "prometheus"])
def test_no_control_character_gets_out(nasty, name):
    shown = text("--all", "--stacks", "--format", name, nasty, COLUMNS=400)
    assert all(character.isprintable() or character == "\n" for character in shown)
    assert "x1b" in shown and "é" in shown and "xff" in shown


def test_json_keeps_what_is_utf8(nasty):
    expected = NASTY.decode(errors="backslashreplace").replace("\0", "\\x00")
    result = report(nasty)
    assert result["sites"][0]["function"] == result["threads"][0]["name"] == expected


def test_markdown_has_no_markup_from_names(nasty):
    shown = re.sub(r"\\.", "", text("--all", "--stacks", "--format", "markdown", nasty))
    assert not re.search(r"[<>`*\[\]]", shown)
    for table in re.findall(r"(?:^\|.*\n)+", shown, re.MULTILINE):
        assert len({line.count("|") for line in table.splitlines()}) == 1


def test_collapsed_and_prometheus_keep_their_shape(nasty):
    assert text("--format", "collapsed", nasty).count(";") == 1
    run("promtool", "check", "metrics", input=text("--format", "prometheus", nasty))


def test_a_file_name_cannot_steer_the_terminal(tmp_path):
    assert "a\\x1b[2J: No such" in run(REPORT, tmp_path / "a\033[2J", status=2).stderr


def scrambled(chance, sequence):
    dump = full_dump("name")
    for table, rows in dump.tables.items():
        for row in rows:
            for key in NUMBERS[table].split():
                if table == "nodes" and key != "cut" or chance.random() < 0.5:
                    continue
                if key in REFERENCES:
                    row[key] = chance.randint(key == "node", len(dump.tables[REFERENCES[key]]))
                elif key not in ("bucket", "detail"):
                    row[key] = chance.choice([0, 1, 2, 5, 99999, 2**32, 2**63, 2**64 - 1])
            for key in TEXTS.get(table, "").split():
                row[key] = chance.choice([b"", b"*", b"<", b"name", NASTY, "漢".encode() * 9000])
    dump.tables["process"][0].update(image=1, pid=7, start_unix_ms=0, sequence=sequence)
    return dump


@pytest.mark.parametrize("seed", range(25))
def test_any_numbers_and_texts(tmp_path, seed):
    chance = random.Random(seed)
    files = [scrambled(chance, number).write(tmp_path / f"{number}.mtrack") for number in range(3)]
    for name in FORMATS:
        text("--all", "--stacks", "--format", name, "-o", "/dev/null", tmp_path)
    assert json.loads(text("--format", "json", "--stacks", "--diff", *files[:2]))["change"]
    assert "TOTALS" in text("--stacks", "--group", "file", "--diff", *files[:2], COLUMNS=40)


def test_a_very_deep_tree_takes_linear_time(tmp_path):
    dump = Dump(depth=2**60)
    dump.stack("main")
    frame = dump.frame("xmalloc")
    for _ in range(50000):
        dump.add("rows", node=dump.add("nodes", distance=1, frame=frame), calls=1)
    result = report("--exclude", "absent", dump.write(tmp_path / "a.mtrack"))
    assert [(site["function"], site["allocs"]) for site in result["sites"]] == [("main", 50000)]
