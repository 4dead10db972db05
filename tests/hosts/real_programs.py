"""Short runs of Debian's programs, and a check that mtrack does not change what they do."""

from lifecycle.processes import only_dumps
from support import JEMALLOC, environment, preloaded, report, run

SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin"

SQL = """
create table t(n integer primary key, word text);
with recursive s(n) as (values(1) union all select n + 1 from s where n < 3000)
insert into t select n, hex(n * 7919) from s;
create index by_word on t(word);
select count(distinct substr(word, 1, 4)), length(group_concat(word)) from t;
"""
LUA = """
local parts = {}
for n = 1, 5000 do
    parts[n] = coroutine.wrap(function() return ("%x"):format(n):rep(n % 9) end)()
end
print(#table.concat(parts), pcall(error, "caught"))
"""
JQ = "[range(2000) | {key: tostring, value: [., . * 2]}] | from_entries | tojson | length"
PERL = """
my %seen; $seen{join '', sort split //, $_ * 7919}++ for 1 .. 5000;
print scalar(keys %seen), eval { die "caught\\n" } // " $@";
"""
PYTHON = """
import decimal, json, re
text = json.dumps([{"n": n, "root": str(decimal.Decimal(n).sqrt())} for n in range(1000)])
print(len(re.findall(r"\\d+", text)), len(json.loads(text)))
"""
AWK = 'BEGIN { for (n = 0; n < 5000; n++) all[n % 97] = all[n % 97] n; print length(all[5]) }'

# One process each.
SINGLE = {
    "sqlite": ["sqlite3", ":memory:", SQL],
    "lua": ["lua5.4", "-e", LUA],
    "jq": ["jq", "-n", JQ],
    "perl": ["perl", "-e", PERL],
    "python": ["python3", "-S", "-B", "-c", PYTHON],
    "awk": ["awk", AWK],
}
SETTINGS = {
    "PATH": SYSTEM_PATH,
    "LC_ALL": "C",
    "PYTHONMALLOC": "malloc",
    "PYTHONHASHSEED": 0,
    "PERL_HASH_SEED": 0,
}


def assert_same_as_native(scratch, command, status=0, allocator="glibc", **variables):
    """Runs a command twice, each time in a new folder. Returns the report and the output."""
    folder, outputs = scratch / "dumps", []
    settings = SETTINGS | {"HOME": scratch} | variables
    native = environment(LD_PRELOAD=JEMALLOC if allocator == "jemalloc" else "", **settings)
    for name, env in (("native", native), ("profiled", preloaded(folder, allocator, **settings))):
        (scratch / name).mkdir()
        result = run(*command, env=env, status=status, cwd=scratch / name, timeout=300)
        outputs.append((result.stdout, result.stderr))
    assert outputs[1] == outputs[0]
    result = report(*only_dumps(folder))
    assert result["totals"]["allocs"] > 0
    assert [result["gaps"].get(kind, 0) for kind in ("unknown_free", "missed_free")] == [0, 0]
    return result, outputs[0][0]
