"""The checking build compares each stack, frame for frame, with unw_backtrace."""

import re

from hosts.real_programs import SETTINGS
from support import BUILD, preloaded, report, run


def assert_stacks_agree(folder, command, **variables):
    env = preloaded(folder, LD_PRELOAD=BUILD / "libmtrack-checking.so", **SETTINGS | variables)
    said = run(*command, env=env, timeout=600).stderr
    verdicts = re.findall(r"mtrack: checked (\d+) stacks, (\d+) differ", said)
    assert verdicts and all(differ == "0" for _, differ in verdicts), said[-4000:]
    result = report(folder)
    calls = result["totals"]["allocs"] + result["totals"]["copies"]
    assert sum(int(checked) for checked, _ in verdicts) >= 0.99 * calls > 100
    assert result["gaps"].get("no_unwind_info", 0) == 0
