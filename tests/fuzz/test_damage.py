"""Dumps with arbitrary contents: the reader keeps its promises, and the report survives them."""

import json

import pytest
from support import BUILD, PROGRAMS, REPORT, dumps, preloaded, run

DAMAGE = BUILD / "tests" / "fuzz" / "damage"
FORMATS = ("text", "json", "markdown", "html", "pprof", "collapsed", "prometheus")


def test_round_trip_and_damage(tmp_path):
    run(DAMAGE, 1, 300, tmp_path)
    assert len(dumps(tmp_path)) == 300


@pytest.fixture(scope="module", params=["random", "damaged"])
def strange_dumps(request, tmp_path_factory):
    folder, real = tmp_path_factory.mktemp("strange"), tmp_path_factory.mktemp("real")
    if request.param == "damaged":
        run(PROGRAMS / "hosts" / "cxx_plugin", env=preloaded(real))
    run(DAMAGE, 2, 40, folder, *dumps(real))
    assert len(dumps(folder)) == 40
    return dumps(folder)


@pytest.mark.parametrize("form", FORMATS)
def test_report_survives_whatever_parses(tmp_path, strange_dumps, form):
    output = tmp_path / "report"
    first = FORMATS.index(form)
    alone = [[dump] for dump in strange_dumps[first:][:: 1 if form in FORMATS[:2] else 4]]
    for inputs in (*alone, strange_dumps):
        run(REPORT, "--format", form, "-o", output, *inputs, timeout=20)
        if form == "json":
            assert "totals" in json.loads(output.read_text())


def test_diff_survives_whatever_parses(strange_dumps):
    for base, dump in zip(strange_dumps[::2], strange_dumps[1::2]):
        assert run(REPORT, "--diff", base, dump, timeout=20).stdout
