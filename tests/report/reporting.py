"""What the report's tests share."""

from support import PROGRAMS, REPORT, ROOT, environment, preloaded, run

SOURCES = ROOT / "tests" / "programs" / "report"
SHOP = PROGRAMS / "report" / "shop"
FORMATS = ["text", "json", "markdown", "html", "pprof", "collapsed", "prometheus", "packed"]


def record(folder, *command, **variables):
    run(*command, env=preloaded(folder, **variables))
    return folder


def build_shop(program, *flags, source=SOURCES / "shop.c", compiler="gcc"):
    program.parent.mkdir(parents=True, exist_ok=True)
    run(compiler, "-O2", "-g", "-fno-builtin", f"-I{ROOT}", *flags, source, "-o", program)
    return program


def text(*arguments, status=0, **variables):
    return run(REPORT, *arguments, env=environment(**variables), status=status).stdout


def error(*arguments):
    result = run(REPORT, *arguments, status=2)
    assert result.stdout == ""
    return result.stderr


def line_of(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if f"line: {mark}" in line)


def only(rows, **wanted):
    found = [row for row in rows if all(row[key] == value for key, value in wanted.items())]
    assert len(found) == 1, found or rows
    return found[0]


def functions(result):
    return {site["function"] for site in result["sites"]}
